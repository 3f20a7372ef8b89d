#include <math.h>
#include <string.h>

#include "summary/summary.h"

static const double MOST_TOTALS = 1 << 26; /* doubles, over all workers */

/* A number that its column's largest dwarfs loses digits on the coarse and the fine grid. If it
 * loses more than this share, the rest spills onto ever finer grids. */
static const double MOST_LOST = 0x1p-40;
enum { N_SPILLS = 4, N_GRIDS = 2 + N_SPILLS, COLUMNS_AT_ONCE = 4 };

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

/* One side of a move: a row's weight goes onto a cluster's totals, or comes off them. */
typedef struct {
    const uint8_t *codes;
    double *totals, weight;
} transfer;

/* A few columns at a time keep their places in registers, and touch different totals, so that no
 * addition waits for the last. */
static inline __attribute__((always_inline)) void add_levels(const cc_place *places, int fixed_n,
                                                             bool fixed_wide, int64_t first_slot,
                                                             const transfer *transfers,
                                                             int64_t count) {
    int64_t cells[COLUMNS_AT_ONCE], starts[COLUMNS_AT_ONCE];
    for (int j = 0; j < fixed_n; j++)
        cells[j] = places[j].plane * CC_TILE, starts[j] = first_slot + places[j].slot;
    for (int64_t i = 0; i < count; i++) {
        const transfer row = transfers[i];
        int64_t slots[COLUMNS_AT_ONCE];
        for (int j = 0; j < fixed_n; j++) {
            const uint8_t *cell = row.codes + cells[j];
            slots[j] = starts[j] + (fixed_wide ? cc_read_wide(cell, CC_TILE) : *cell);
        }
        for (int j = 0; j < fixed_n; j++) row.totals[slots[j]] += row.weight;
    }
}

static void move_levels(const cc_tally *tally, double *totals, const cc_moves *moves) {
    const catclust_layout *layout = tally->table->layout;
    transfer transfers[2 * CC_TILE];
    int64_t n = 0, j = 0;
    for (int64_t i = 0; i < moves->count; i++) {
        const uint8_t *codes = cc_row_codes(tally->table, moves->rows[i]);
        const double weight = cc_weight(tally->table->weights, moves->rows[i]);
        if (moves->from[i] >= 0)
            transfers[n++] = (transfer){codes, totals + moves->from[i] * tally->stride, -weight};
        if (moves->to[i] >= 0)
            transfers[n++] = (transfer){codes, totals + moves->to[i] * tally->stride, weight};
    }
    for (int64_t i = 0; i < n; i++) transfers[i].totals[0] += transfers[i].weight;
    const int64_t slots = tally->parts.slots;
    for (; j + COLUMNS_AT_ONCE <= layout->n_narrow; j += COLUMNS_AT_ONCE)
        add_levels(layout->places + j, COLUMNS_AT_ONCE, false, slots, transfers, n);
    for (; j < layout->n_narrow; j++) add_levels(layout->places + j, 1, false, slots, transfers, n);
    for (; j < layout->n_categories; j++)
        add_levels(layout->places + j, 1, true, slots, transfers, n);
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
move_numbers(const cc_tally *shared, int64_t row, double weight, double *from, double *to) {
    const cc_tally tally = *shared;
    const catclust_layout *layout = tally.table->layout;
    const cc_numbers numbers = cc_row_numbers(tally.table, row);
    const int64_t m = layout->n_numbers;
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

void cc_tally_apply(const cc_tally *tally, int worker, const cc_moves *moves) {
    const catclust_table *table = tally->table;
    double *totals = tally->totals[worker];
    move_levels(tally, totals, moves);
    if (!table->layout->n_numbers && !table->entries) return;
    for (int64_t i = 0; i < moves->count; i++) {
        const int64_t row = moves->rows[i];
        const double weight = cc_weight(table->weights, row);
        double *left = moves->from[i] >= 0 ? totals + moves->from[i] * tally->stride : NULL;
        double *joined = moves->to[i] >= 0 ? totals + moves->to[i] * tally->stride : NULL;
        move_numbers(tally, row, weight, left, joined);
        if (table->entries && left) add_entries(tally, left, row, -1);
        if (table->entries && joined) add_entries(tally, joined, row, 1);
    }
}

int cc_tally_move(const cc_tally *tally, int worker, int64_t tile, const int32_t *from,
                  const int32_t *to) {
    const int count = cc_rows_in_tile(tally->table->n_rows, tile);
    if (!memcmp(from, to, (size_t)count * sizeof *to)) return 0;
    cc_moves moves;
    moves.count = 0;
    for (int r = 0; r < count; r++) cc_note_move(&moves, tile * CC_TILE + r, from[r], to[r]);
    cc_tally_apply(tally, worker, &moves);
    return (int)moves.count;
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
