/* Summaries, and tallies, which follow rows as they move between clusters. */
#pragma once

#include "catclust/summary.h"
#include "runtime/run.h"
#include "table/moments.h"
#include "table/table.h"

/* Adds one row, with its weight, for methods that cannot wait for a whole pass. */
void cc_summary_add_row(const catclust_table *table, int64_t row, double *summary);

/* Running totals in which every addition is exact. So rows can be added and taken out by any
 * thread in any order, for ever, with the same bits as a fresh count. Weights are exact by the
 * table's rounding. A weighted number is split into a coarse and a fine part, each rounded to a
 * grid on which the whole column's sum fits in a double; together they hold about 100 bits. */
typedef struct {
    const catclust_table *table;
    cc_summary_parts parts;
    int32_t n_clusters;
    int n_workers;   /* fewer than the threads if the totals are large */
    double **totals; /* [worker][cluster][stride], with the two parts in `means` and `squares` */
    int64_t stride;  /* of a cluster's totals: its summary, spills, fine parts of sparse sums */
    double entry_rounders[2][2]; /* for the values of blocks, and for their squares */
    double *rounders;            /* [number][grid]: adding and subtracting one rounds to its grid */
} cc_tally;

cc_tally cc_tally_new(cc_run *run, const catclust_table *table, int32_t n_clusters);

/* Rows that change cluster; -1 is no cluster. */
typedef struct {
    int64_t count, rows[CC_TILE];
    int32_t from[CC_TILE], to[CC_TILE];
} cc_moves;

/* Lists a row if its labels differ, without a branch. At most CC_TILE rows may be tried. */
static inline void cc_note_move(cc_moves *moves, int64_t row, int32_t from, int32_t to) {
    const int64_t i = moves->count;
    moves->rows[i] = row, moves->from[i] = from, moves->to[i] = to;
    moves->count = i + (from != to);
}

/* worker < tally->n_workers. */
void cc_tally_apply(const cc_tally *tally, int worker, const cc_moves *moves);

/* Moves each row of the tile whose label differs from `from`. Returns how many moved. */
int cc_tally_move(const cc_tally *tally, int worker, int64_t tile, const int32_t *from,
                  const int32_t *to);

double cc_tally_weight(const cc_tally *tally, int32_t cluster);

/* Writes one cluster's summary, with its squared deviations left at 0. */
void cc_tally_read(const cc_tally *tally, int32_t cluster, double *summary);

void cc_summarise(cc_run *run, const catclust_table *table, const int32_t *labels,
                  int32_t n_clusters, double *summaries);
