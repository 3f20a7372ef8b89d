#include <math.h>
#include <string.h>

#include "summary/summary.h"

static const double MOST_TOTALS = 1 << 26; /* doubles, over all workers */

/* A number that its column's largest dwarfs loses digits on the coarse and the fine grid. If it
 * loses more than this share, the rest spills onto ever finer grids. */
static const double MOST_LOST = 0x1p-40;
enum { N_SPILLS = 4, N_GRIDS = 2 + N_SPILLS };

/* Where these start in a cluster's totals. */
static int64_t spills_of(const cc_tally *tally, int64_t number) {
    return tally->parts.width + N_SPILLS * number;
}

static int64_t fine_slots(const cc_tally *tally) {
    return spills_of(tally, tally->table->layout->n_numbers);
}

/* Rounds anything up to `bound` in size to a grid of about 2^-51 of it. */
static double rounder_for(double bound) { return bound > 0 ? ldexp(1.5, ilogb(bound) + 2) : 0; }

static void set_rounders(const catclust_table *table, double magnitude, int n_grids,
                         double *rounders) {
    rounders[0] = rounder_for(table->total_weight * magnitude);
    for (int grid = 1; grid < n_grids; grid++)
        rounders[grid] = rounder_for(rounders[grid - 1] * 0x1p-52 * (double)table->n_rows);
}

typedef struct {
    double coarse, fine, rest;
} split_term;

/* The parts of weight * x. */
static inline split_term split(const double rounders[2], double weight, double x) {
    double term = weight * x, coarse = (term + rounders[0]) - rounders[0];
    double rest = weight == 1 ? term - coarse : fma(weight, x, -coarse);
    double fine = (rest + rounders[1]) - rounders[1];
    return (split_term){coarse, fine, rest - fine};
}

static inline void add_parts(const double rounders[2], double weight, double x, double sign,
                             double *coarse_sum, double *fine_sum) {
    const split_term term = split(rounders, weight, x);
    *coarse_sum += sign * term.coarse;
    *fine_sum += sign * term.fine;
}

static void spill(const double rounders[N_SPILLS], double rest, double sign, double *sums) {
    for (int grid = 0; grid < N_SPILLS; grid++) {
        double part = (rest + rounders[grid]) - rounders[grid];
        sums[grid] += sign * part;
        rest -= part;
    }
}

cc_tally cc_tally_new(cc_run *run, const catclust_table *table, int32_t n_clusters) {
    const catclust_layout *layout = table->layout;
    cc_tally tally = {table, cc_parts(layout), .n_clusters = n_clusters};
    tally.stride = fine_slots(&tally);
    for (int64_t b = 0; b < layout->n_blocks; b++)
        if (layout->blocks[b].role == CC_SPARSE)
            tally.stride = fine_slots(&tally) + layout->n_slots;
    set_rounders(table, table->largest_entry, 2, tally.entry_rounders[0]);
    set_rounders(table,
                 fmin(table->largest_entry * table->largest_entry, 1e300 / table->total_weight), 2,
                 tally.entry_rounders[1]);
    int64_t size = n_clusters * tally.stride;
    tally.n_workers = (int)cc_min(run->n_threads, 1 + (int64_t)(MOST_TOTALS / (double)size));
    tally.rounders = CC_NEW(&run->arena, double, N_GRIDS * layout->n_numbers);
    tally.totals = CC_NEW(&run->arena, double *, tally.n_workers);
    if (!tally.totals) return tally;
    for (int worker = 0; worker < tally.n_workers; worker++)
        tally.totals[worker] = CC_NEW(&run->arena, double, size);
    for (int64_t j = 0; j < layout->n_numbers; j++)
        set_rounders(table, table->magnitudes[j], N_GRIDS, tally.rounders + N_GRIDS * j);
    return tally;
}

/* Going along a row touches a different total each time, so no addition waits for the last.
 * Finding several slots before the first store spares CPUs that hold loads back behind stores. */
static inline __attribute__((always_inline)) void move_levels(const catclust_layout *layout,
                                                              const uint8_t *codes, double weight,
                                                              double *from, double *to) {
    enum { AHEAD = 4 };
    const cc_place *place = layout->places, *wide = place + layout->n_narrow;
    const cc_place *end = place + layout->n_categories;
    for (; place + AHEAD <= wide; place += AHEAD) {
        int64_t slots[AHEAD];
        for (int j = 0; j < AHEAD; j++) slots[j] = place[j].slot + codes[place[j].plane * CC_TILE];
        for (int j = 0; from && j < AHEAD; j++) from[slots[j]] -= weight;
        for (int j = 0; to && j < AHEAD; j++) to[slots[j]] += weight;
    }
    for (; place < end; place++) {
        const uint8_t *cell = codes + place->plane * CC_TILE;
        const int64_t slot = place->slot + (place < wide ? *cell : cc_read_wide(cell, CC_TILE));
        if (from) from[slot] -= weight;
        if (to) to[slot] += weight;
    }
}

static inline void add_number(const cc_tally *tally, double *totals, int64_t j, double weight,
                              split_term term, double sign) {
    const cc_summary_parts parts = tally->parts;
    totals[parts.observed + j] += sign * weight;
    totals[parts.means + j] += sign * term.coarse;
    totals[parts.squares + j] += sign * term.fine;
    if (term.rest != 0)
        spill(tally->rounders + N_GRIDS * j + 2, term.rest, sign, totals + spills_of(tally, j));
}

static inline __attribute__((always_inline)) void
move_cells(const cc_tally *shared, int64_t row, double weight, double *from, double *to) {
    const cc_tally tally = *shared;
    const catclust_layout *layout = tally.table->layout;
    const cc_numbers numbers = cc_row_numbers(tally.table, row);
    const int64_t slots = tally.parts.slots, m = layout->n_numbers;
    if (from) from[0] -= weight;
    if (to) to[0] += weight;
    move_levels(layout, cc_row_codes(tally.table, row), weight, from ? from + slots : NULL,
                to ? to + slots : NULL);
    for (int64_t j = 0; j < m; j++) {
        const double x = cc_number(numbers, j);
        if (isnan(x)) continue;
        split_term term = split(tally.rounders + N_GRIDS * j, weight, x);
        if (!(fabs(term.rest) > MOST_LOST * fabs(weight * x))) term.rest = 0;
        if (from) add_number(&tally, from, j, weight, term, -1);
        if (to) add_number(&tally, to, j, weight, term, 1);
    }
}

static void add_entries(const cc_tally *tally, double *totals, int64_t row, double sign) {
    const catclust_layout *layout = tally->table->layout;
    const double weight = cc_weight(tally->table->weights, row);
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column block = layout->blocks[b];
        const cc_entries entries = cc_row_entries(tally->table, row)[b];
        double *sums = totals + tally->parts.slots + block.slot;
        if (!entries.values) {
            for (int64_t i = 0; i < entries.count; i++) sums[entries.codes[i]] += sign * weight;
            continue;
        }
        double *fine = totals + fine_slots(tally) + block.slot;
        for (int64_t i = 0; i < entries.count; i++) {
            const int64_t at = entries.codes[i], square_at = at + block.width + 1;
            const double x = entries.values[i];
            add_parts(tally->entry_rounders[0], weight, x, sign, sums + at, fine + at);
            if (block.has_squares)
                add_parts(tally->entry_rounders[1], weight, x * x, sign, sums + square_at,
                          fine + square_at);
        }
    }
}

void cc_tally_move_row(const cc_tally *tally, int worker, int64_t row, int32_t from, int32_t to) {
    double *totals = tally->totals[worker], weight = cc_weight(tally->table->weights, row);
    double *left = from >= 0 ? totals + from * tally->stride : NULL;
    double *joined = to >= 0 ? totals + to * tally->stride : NULL;
    if (left && joined)
        move_cells(tally, row, weight, left, joined);
    else if (joined)
        move_cells(tally, row, weight, NULL, joined);
    else if (left)
        move_cells(tally, row, weight, left, NULL);
    if (!tally->table->entries) return;
    if (left) add_entries(tally, left, row, -1);
    if (joined) add_entries(tally, joined, row, 1);
}

int cc_tally_move(const cc_tally *tally, int worker, int64_t tile, const int32_t *from,
                  const int32_t *to) {
    const catclust_table *table = tally->table;
    int count = cc_rows_in_tile(table->n_rows, tile), n_moved = 0;
    if (!memcmp(from, to, (size_t)count * sizeof *to)) return 0;
    uint8_t moved[CC_TILE];
    for (int r = 0; r < count; r++) {
        moved[n_moved] = (uint8_t)r;
        n_moved += from[r] != to[r];
    }
    for (int i = 0; i < n_moved; i++)
        cc_tally_move_row(tally, worker, tile * CC_TILE + moved[i], from[moved[i]], to[moved[i]]);
    return n_moved;
}

static double total_at(const cc_tally *tally, int32_t cluster, int64_t at) {
    double total = 0;
    for (int worker = 0; worker < tally->n_workers; worker++)
        total += tally->totals[worker][cluster * tally->stride + at];
    return total;
}

double cc_tally_weight(const cc_tally *tally, int32_t cluster) {
    return total_at(tally, cluster, 0);
}

void cc_tally_read(const cc_tally *tally, int32_t cluster, double *summary) {
    const cc_summary_parts parts = tally->parts;
    memcpy(summary, tally->totals[0] + cluster * tally->stride,
           (size_t)parts.width * sizeof(double));
    for (int worker = 1; worker < tally->n_workers; worker++) {
        const double *totals = tally->totals[worker] + cluster * tally->stride;
        for (int64_t i = 0; i < parts.width; i++) summary[i] += totals[i];
    }
    for (int64_t first = fine_slots(tally), i = first; i < tally->stride; i++)
        summary[parts.slots + i - first] += total_at(tally, cluster, i);
    for (int64_t j = 0; j < tally->table->layout->n_numbers; j++) {
        double weight = summary[parts.observed + j];
        double coarse = summary[parts.means + j], fine = summary[parts.squares + j];
        if (weight == 0) continue;
        for (int grid = 0; grid < N_SPILLS; grid++)
            fine += total_at(tally, cluster, spills_of(tally, j) + grid);
        /* One correction makes the mean of equal values exactly that value. */
        double mean = (coarse + fine) / weight;
        summary[parts.means + j] = mean + (fma(-mean, weight, coarse) + fine) / weight;
        summary[parts.squares + j] = 0;
    }
}
