/* The tile kernels: the only code that is compiled per instruction set. One call covers a tile. */
#pragma once

#include "kernels/boxes.h"
#include "kernels/level_sums.h"
#include "kernels/likelihood.h"
#include "kernels/linkage.h"
#include "kernels/online.h"
#include "kernels/probes.h"
#include "table/row_set.h"

typedef struct {
    double sum, largest;
} cc_potential;

/* Rows that add to a tile of candidates' swap costs. A row's distances d to the candidates
 * begin at its offset; it adds min(d, nearest) to `kept`, and min(d, second) less that to `loss`.
 */
typedef struct {
    int count;
    int64_t offsets[CC_BATCH];
    double nearest[CC_BATCH], second[CC_BATCH], weights[CC_BATCH];
} cc_swap_rows;

typedef struct {
    double kept[CC_TILE], loss[CC_TILE];
} cc_swap_sums;

typedef struct {
    uint16_t kept[2][CC_TILE / 2], loss[2][CC_TILE / 2]; /* the even candidates, then the odd */
} cc_swap_counts;

/* Counts, for each row, the chosen bitmaps that have it. A counter lies across strips, one for each
 * of its bits. It starts at the complement of the most that is allowed, so a row passes unless its
 * counter overflows. */
enum { CC_ADDENDS = 8, CC_MOST_COUNTER_BITS = 32, CC_STRIPS_AHEAD = 2 };

typedef struct {
    const cc_strip *strips; /* [strip][bin], and CC_STRIPS_AHEAD more to be prefetched */
    int64_t n_bins;
    int64_t *chosen, n_chosen; /* bins, as offsets in bytes; a multiple of CC_ADDENDS of them */
    int n_bits;                /* at least 3 */
    cc_strip *starts;          /* [strip][bit] */
    int64_t starts_per_strip;  /* 0 if all strips start alike */
} cc_seeker;

typedef struct cc_kernels {
    /* Distances from probes first .. first + n to the tile. n <= CC_BATCH, and if the metric looks
     * up, `first` is a multiple of CC_BATCH. Returns 0 if all are final; otherwise those that are
     * not below the value returned are undefined or may be. */
    double (*measure)(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                      int64_t tile, double out[][CC_TILE]);

    /* Mismatch counts of any number of probes, where cc_sum_is_count holds. */
    void (*count)(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                  int64_t tile, uint8_t out[][CC_TILE]);

    /* The distance that `measure` gives to one row, or NaN where that would not be final. The
     * metric must not look up. */
    double (*measure_row)(const cc_probes *probes, int64_t probe, const catclust_table *table,
                          int64_t row);

    /* The distances that `measure` gives from probe 0 to CC_LEAF rows of one tile. Returns the bits
     * of those within `limit`; the others may be left undefined. Where `measure` would not return
     * 0, all are written, and `doubt` gets its result. The table must suit a tree. */
    uint64_t (*measure_window)(const cc_probes *probes, const catclust_table *table, int64_t row,
                               double limit, double out[CC_LEAF], double *doubt);

    /* A query's floors to box `first` and to the next. */
    void (*floors)(const cc_boxes *boxes, const cc_box_query *query, int64_t first,
                   double floors[2]);

    void (*insert_nearest)(cc_short_list *list, const cc_offers *offers);

    /* Returns the first strip in which some row passes, or else `last`, and gives those rows.
     * `counters` is null, or gets theirs, as a strip for each bit. */
    int64_t (*seek)(const cc_seeker *seeker, int64_t first, int64_t last, cc_strip *passed,
                    cc_strip *counters);

    /* The rows whose value is below their own bound, or below the one bound of all. */
    cc_row_set (*below)(const double values[CC_TILE], const double *bounds, bool per_row);

    /* The rows that a set shares with each of n_others. Each has an entry for n_tiles tiles. */
    void (*count_shared)(const cc_row_set *set, const cc_row_set *others, int64_t n_others,
                         int64_t n_tiles, double *counts);

    /* Each row's nearest probe under CATCLUST_SUM, the lowest on a tie, and its cost. `margins`
     * is null, as it must be where cc_sum_is_count holds, or gets a lower bound on how much
     * further the next nearest probe is, in square roots of cost. `costs` may be null. */
    void (*nearest)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                    int32_t labels[CC_TILE], double *costs, double *margins);

    /* The same for some rows of the tile, where the probes have rounded terms. The picks ascend,
     * and there is at least one. Results are in their order. */
    void (*nearest_rounded)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                            const uint8_t *picks, int n_picks, int32_t labels[CC_TILE],
                            double *costs, double *margins);

    /* Lowers `least` to the least of n rows of distances. Where it falls, `indices` gets that row's
     * number, counted from `first`. */
    void (*keep_least)(double distances[][CC_TILE], int64_t first, int n, double least[CC_TILE],
                       double indices[CC_TILE]);

    /* Adds the rows' terms to the sums. Counts are unweighted, and their sums must fit. */
    void (*swap_costs)(const double *distances, const cc_swap_rows *rows, cc_swap_sums *sums);
    void (*swap_counts)(const uint8_t *counts, const cc_swap_rows *rows, cc_swap_counts *sums);

    /* Writes min(a, b) to `lower`, which may be a or b, and reduces weights * lower. */
    cc_potential (*lower)(const double a[CC_TILE], const double b[CC_TILE],
                          const double weights[CC_TILE], double lower[CC_TILE]);

    /* The costs of n <= CC_BATCH latent classes, laid out as in cc_mixture. `terms` holds their
     * costs per slot again, as [slot][CC_BATCH]. */
    void (*neg_log_likelihood)(const double *classes, const double *terms, int n,
                               const catclust_table *table, int64_t tile, double out[][CC_TILE]);

    /* Turns the costs of n clusters into each row's responsibilities, in place, and writes its
     * overall cost. A fuzziness of 0 gives posterior probabilities; any other gives fuzzy
     * memberships, which are raised to that power if `as_weights`. */
    void (*normalise)(double costs[][CC_TILE], int64_t n, double fuzziness, bool as_weights,
                      double overall[CC_TILE]);

    /* Adds each row, times its weight and its responsibility, to the totals of n <= CC_BATCH
     * clusters, which lie as [entry of a summary][CC_BATCH]. Numbers give the sums of the powers 0,
     * 1 and 2 of their deviations from `pivots`: [cluster][number]. */
    void (*accumulate)(double responsibilities[][CC_TILE], const double weights[CC_TILE],
                       const double *pivots, int n, const catclust_table *table, int64_t tile,
                       double *totals);

    /* Adds x' P x / 2 to each row's cost, where x is its n deviations. */
    void (*mahalanobis)(const double *precision, int64_t n, double deviations[][CC_TILE],
                        double costs[CC_TILE]);

    /* Adds the weighted products of each two of n vectors to the lower triangle of `totals`. */
    void (*scatter)(double vectors[][CC_TILE], int64_t n, const double weights[CC_TILE],
                    double *totals);

    /* The least finite entry of these tiles of a distance row, among the clusters that are not
     * gone. The lowest wins a tie. */
    cc_least (*least)(const void *distances, bool narrow, const uint8_t *gone, int64_t first_tile,
                      int64_t end_tile);

    /* Turns the distance row of one cluster into that of its union with another. */
    void (*update)(const cc_update *update, void *a_row, const void *b_row, int64_t n_tiles);

    /* Moves on to the first tile before `end` with centres that may be nearer to the query than
     * `limit`. Picks those and counts them, or returns 0 if there is no such tile. */
    int (*prune)(const cc_sketch_query *query, const uint8_t *sketches, const double *values,
                 int64_t *tile, int64_t end, double limit, cc_candidates *out);

    /* Log-likelihood distances from one summary to n <= CC_BATCH others. */
    void (*gains)(const cc_likelihood *model, cc_feature one, const cc_feature *others, int n,
                  double out[CC_BATCH]);

    /* Prepares n <= CC_BATCH features for `likeliest`. `written` has the bits of those that the
     * panel was last prepared from, and both start as zeros. */
    void (*prepare_panel)(const cc_likelihood *model, const cc_feature *features, int n,
                          double *panel, uint64_t *written);

    /* Each row's nearest summary in a panel of its own, the lowest on a tie, and its distance. */
    void (*likeliest)(const double *const panels[CC_TILE], const catclust_table *table,
                      int64_t tile, int32_t lanes[CC_TILE], double distances[CC_TILE]);

    /* Sets the store's costs for its loaded row, and returns the nearest prototype, the lowest on a
     * tie. `pull` follows it, and returns whether a scale fell below CC_LEAST_SCALE. */
    int32_t (*search)(const cc_prototypes *store);
    bool (*pull)(const cc_prototypes *store, int32_t first, int32_t end);

    /* The sum of tables that lie end to end, each times its factor. `size` is whole batches. */
    void (*mix_tables)(const double *tables, const double *factors, int64_t n_tables, int64_t size,
                       double *out);

    /* Adds the terms of each row's cells to its sums, [row][width]. `width` is whole batches, up to
     * CC_WIDEST_TERMS. */
    void (*add_terms)(const cc_placed_rows *rows, const double *table, int width, double *sums);

    /* One row against each of some rows. Shared gaps count from `first_column` on. */
    void (*compare_places)(const cc_placed_rows *rows, int64_t query, int64_t first_column,
                           cc_pair_counts *out);
} cc_kernels;
