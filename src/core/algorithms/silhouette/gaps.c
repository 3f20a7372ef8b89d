/* Mean distances from level counts, although gaps give each pair of rows its own divisor.
 *
 * Rows with g and h gaps in m columns, t of them shared, are at mismatches * f(m - g - h + t),
 * where f(d) = 1 / d. If t were 0, one table of weighted level counts would serve all the rows with
 * g gaps. And f(d + 1) = f(d) + f'(d), with f' the forward difference. So a column can be left out
 * of t, provided that the rows that lack it are summed again among themselves, with f' for f. That
 * is the same problem on fewer rows and columns. */
#include <math.h>
#include <string.h>

#include "algorithms/silhouette/silhouette.h"

enum {
    MANY_SLOTS = 1 << 14, /* past which a pass takes few clusters, to keep the tables small */
    MOST_GROWTH = 32,     /* of rounding errors, over those of a table with no gaps */
};

typedef struct {
    int64_t tag; /* 1 + its order, or 0 if there is none yet */
    double value;
} known_difference;

typedef struct {
    cc_run *run;
    const catclust_layout *layout;
    const cc_means *means;
    int64_t stride;
    int32_t *places; /* [row][stride]: each cell's slot times `width`, or 0 for a gap */
    bool *is_gap;    /* [column][row] */
    int32_t *n_gaps; /* per row */
    double *shares;  /* per row: its part of its cluster's weight */
    double spare_ns; /* what is left of the budget */
    double growth;   /* differences alternate in sign, so large ones cancel and lose digits */
    int32_t first;   /* this pass has the clusters from `first` to `first + width` */
    int32_t width;   /* a multiple of CC_BATCH */
    int64_t most_tables;
    double *counted;         /* [gaps, from the subset's fewest][slot][width] */
    double *factors;         /* [worker][most_tables] */
    cc_pair_counts *pairs;   /* per row */
    known_difference *known; /* by divisor */
    double *tables;          /* [worker][slot][width] */
    double *sums;            /* [row][width]; null while the work is only being estimated */
} summing;

/* Stands for mismatches * difference(order, base - g - h + t) over all the pairs of its rows, where
 * t counts only the gaps shared from `column` on. */
typedef struct {
    const summing *summing;
    int64_t *rows, n_rows; /* by rising number of gaps, with room after them for subsets */
    int64_t order, base, column;
} subset;

/* The forward difference of 1 / d, of any order. */
static double difference(int64_t order, int64_t d) {
    double value = 1 / (double)d;
    for (int64_t i = 1; i <= order; i++) value *= (double)-i / (double)(d + i);
    return value;
}

static bool is_in_pass(const summing *self, int64_t row) {
    int32_t cluster = self->means->labels[row];
    return cluster >= self->first && cluster - self->first < self->width;
}

static cc_placed_rows placed(const summing *self, const int64_t *rows, int64_t n_rows) {
    return (cc_placed_rows){self->places, self->layout->n_columns, self->stride, rows, n_rows};
}

static void add_pairs(const subset *pairs_of) {
    const subset set = *pairs_of;
    const summing self = *set.summing; /* copies, which the stores below cannot alias */
    const int32_t *labels = self.means->labels;
    for (int64_t i = 1; i < set.n_rows; i++) {
        const int64_t q = set.rows[i], base = set.base - self.n_gaps[q];
        const cc_placed_rows before = placed(&self, set.rows, i);
        self.run->kernels->compare_places(&before, q, set.column, self.pairs);
        const bool q_is_in_pass = is_in_pass(&self, q);
        const double share = self.shares[q];
        for (int64_t j = 0; j < i; j++) {
            const int64_t r = set.rows[j], d = base - self.n_gaps[r] + self.pairs[j].shared_gaps;
            known_difference *known = &self.known[d];
            if (known->tag != set.order + 1)
                *known = (known_difference){set.order + 1, difference(set.order, d)};
            const double term = self.pairs[j].mismatches * known->value;
            if (is_in_pass(&self, r))
                self.sums[q * self.width + labels[r] - self.first] += self.shares[r] * term;
            if (q_is_in_pass) self.sums[r * self.width + labels[q] - self.first] += share * term;
        }
    }
}

/* How many rows have fewer gaps than this. */
static int64_t count_below(const subset *set, int64_t n_gaps) {
    int64_t low = 0;
    for (int64_t high = set->n_rows; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (set->summing->n_gaps[set->rows[middle]] < n_gaps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t fewest_gaps(const subset *set) { return set->summing->n_gaps[set->rows[0]]; }

static int64_t count_tables(const subset *set) {
    return set->summing->n_gaps[set->rows[set->n_rows - 1]] - fewest_gaps(set) + 1;
}

/* A task has the rows with one number of gaps, so no two write to the same place. */
static cc_placed_rows rows_of_task(const subset *set, int64_t task) {
    const int64_t n_gaps = fewest_gaps(set) + task, first = count_below(set, n_gaps);
    return placed(set->summing, set->rows + first, count_below(set, n_gaps + 1) - first);
}

/* Replaces each level's count by that of its column's other levels. A gap mismatches nothing. */
static void count_mismatches(const catclust_layout *layout, int64_t width, double *table) {
    memset(table, 0, (size_t)width * sizeof *table);
    for (int64_t j = 0; j < layout->n_columns; j++) {
        double totals[CC_WIDEST_TERMS] = {0};
        double *first = table + (layout->categories[j].slot + 1) * width;
        double *end = first + layout->categories[j].n_levels * width;
        for (double *level = first; level < end; level += width)
            for (int64_t c = 0; c < width; c++) totals[c] += level[c];
        for (double *level = first; level < end; level += width)
            for (int64_t c = 0; c < width; c++) level[c] = totals[c] - level[c];
    }
}

static void count_levels(cc_worker worker, int64_t task) {
    const summing *self = ((const subset *)worker.context)->summing;
    const cc_placed_rows own = rows_of_task(worker.context, task);
    const int64_t size = self->layout->n_slots * self->width;
    double *table = self->counted + task * size;
    memset(table, 0, (size_t)size * sizeof *table);
    for (const int64_t *row = own.rows; row < own.rows + own.n_rows; row++) {
        if (!is_in_pass(self, *row)) continue;
        const int32_t *places = own.places + *row * own.stride;
        double share = self->shares[*row];
        double *counts = table + (self->means->labels[*row] - self->first);
#pragma GCC unroll 4
        for (int64_t j = 0; j < own.n_columns; j++) counts[places[j]] += share;
    }
    if (own.n_rows) count_mismatches(self->layout, self->width, table);
}

static void add_look_ups(cc_worker worker, int64_t task) {
    const subset *set = worker.context;
    const summing *self = set->summing;
    const cc_placed_rows own = rows_of_task(set, task);
    if (!own.n_rows) return;
    const int64_t size = self->layout->n_slots * self->width, n_tables = count_tables(set);
    double *table = self->tables + worker.id * size;
    double *factors = self->factors + worker.id * self->most_tables;
    for (int64_t t = 0; t < n_tables; t++)
        factors[t] = difference(set->order, set->base - 2 * fewest_gaps(set) - task - t);
    worker.kernels->mix_tables(self->counted, factors, n_tables, size, table);
    worker.kernels->add_terms(&own, table, self->width, self->sums);
}

/* Each row of a subset has as many gaps as its order before `column`, so it needs one more. */
static subset rows_that_lack(const subset *set, int64_t column) {
    const int64_t n = set->n_rows;
    const bool *is_gap = set->summing->is_gap + column * set->summing->means->n_rows;
    int64_t *rows = set->rows, count = 0;
    for (int64_t i = count_below(set, set->order + 1); i < n; i++) {
        const int64_t row = rows[n + count] = rows[i];
        count += is_gap[row];
    }
    return (subset){set->summing, rows + n, count, set->order + 1, set->base, column + 1};
}

static void add_subset(summing *self, subset set) {
    if (set.n_rows < 2 || self->spare_ns < 0 || !cc_continue(self->run)) return;
    const int64_t m = self->layout->n_columns;
    const int64_t n_tables = count_tables(&set), size = self->layout->n_slots * self->width;
    double n = (double)set.n_rows, pairs_ns = n * n * (double)(m + 50) / 16;
    double tables_ns = (double)n_tables * (double)(n_tables + 4) * (double)size / 8 +
                       n * (double)(m * (self->width + 12)) / 12;
    if (!self->sums) self->spare_ns -= fmin(pairs_ns, tables_ns);
    if (pairs_ns < tables_ns) {
        if (self->sums) add_pairs(&set);
        return;
    }
    int64_t usual = set.base - 2 * self->n_gaps[set.rows[set.n_rows / 2]];
    self->growth +=
        fabs(difference(set.order, usual)) * (double)m * n / (double)self->means->n_rows;
    for (; set.column < m; set.column++) {
        subset lacking = rows_that_lack(&set, set.column);
        if (lacking.n_rows == set.n_rows)
            set.base++; /* every pair shares this gap */
        else
            add_subset(self, lacking);
    }
    self->most_tables = cc_max(self->most_tables, n_tables);
    if (!self->sums) return;
    cc_job job = {n_tables, tables_ns / (double)(2 * n_tables), .context = &set};
    cc_parallel_for(self->run, job, count_levels);
    cc_parallel_for(self->run, job, add_look_ups);
}

bool cc_gaps_are_few(const catclust_table *table) {
    const catclust_layout *layout = table->layout;
    if (layout->n_numbers || layout->has_asymmetric) return false;
    for (int64_t row = 0; row < table->n_rows; row++) {
        int64_t lead = 0; /* of its observed cells over its gaps */
        for (const cc_group *group = layout->groups; group < layout->groups + layout->n_groups;
             group++) {
            int observed = cc_row_codes(table, row)[group->observed_plane * CC_TILE];
            if (group->weight > 0) lead += 2 * observed - group->n_narrow - group->n_wide;
        }
        if (lead <= 0) return false;
    }
    return true;
}

/* Few gaps also keep every divisor positive. */
static bool suits(const catclust_table *table) {
    const catclust_layout *layout = table->layout;
    for (int64_t g = 0; g < layout->n_groups; g++)
        if (layout->groups[g].weight != layout->groups[0].weight) return false;
    return layout->n_slots <= INT32_MAX / CC_WIDEST_TERMS && layout->n_columns <= CC_MOST_PLACES &&
           cc_gaps_are_few(table);
}

/* Returns false if a level is unseen, since it would differ from itself. */
static bool read_tile(const summing *self, const catclust_table *table, int64_t tile) {
    const int64_t first = tile * CC_TILE, stride = self->stride;
    const int count = cc_rows_in_tile(table->n_rows, tile);
    const uint8_t *cells = cc_row_codes(table, first);
    int32_t *restrict n_gaps = self->n_gaps + first, signs = 0;
    for (int64_t j = 0; j < self->layout->n_columns; j++) {
        const cc_category column = self->layout->categories[j];
        const int32_t width = self->width;
        int32_t codes[CC_TILE], *places = self->places + first * stride + j;
        bool *restrict is_gap = self->is_gap + j * table->n_rows + first;
        for (int r = 0; r < CC_TILE; r++) codes[r] = cc_read_code(&column, cells + r, CC_TILE);
        for (int r = 0; r < count; r++) {
            signs |= column.n_levels - codes[r];
            n_gaps[r] += is_gap[r] = codes[r] == CC_MISSING;
            codes[r] = codes[r] == CC_MISSING ? 0 : (int32_t)column.slot + codes[r];
        }
#pragma GCC unroll 4
        for (int r = 0; r < count; r++) places[r * stride] = codes[r] * width;
    }
    for (int64_t row = first; row < first + count; row++) {
        const int32_t cluster = self->means->labels[row];
        if (cluster >= 0)
            self->shares[row] = cc_weight(self->means->weights, row) / self->means->sizes[cluster];
    }
    return signs >= 0;
}

/* A row is in at most one nested subset for each of its gaps, which bounds the room they need. */
static subset all_rows(const summing *self) {
    const int64_t n = self->means->n_rows, m = self->layout->n_columns;
    int64_t room = n + 1, *starts = CC_NEW(&self->run->arena, int64_t, m + 1);
    for (int64_t row = 0; row < n; row++) room += self->n_gaps[row];
    int64_t *rows = CC_NEW(&self->run->arena, int64_t, room);
    if (!rows) return (subset){0};
    for (int64_t row = 0; row < n; row++) starts[self->n_gaps[row] + 1]++;
    for (int64_t g = 0; g < m; g++) starts[g + 1] += starts[g];
    for (int64_t row = 0; row < n; row++) rows[starts[self->n_gaps[row]]++] = row;
    return (subset){self, rows, n, .base = m};
}

/* Leaves the sums at 0 for the next pass. */
static void keep_sums(const summing *self) {
    const cc_means *out = self->means;
    int64_t count = cc_min(self->width, out->n_clusters - self->first);
    for (int64_t row = 0; row < out->n_rows; row++) {
        double *sums = self->sums + row * self->width, nearest = out->nearest[row];
        for (int64_t c = 0; c < count; c++) {
            if (self->first + c == out->labels[row])
                out->own[row] = sums[c];
            else if (sums[c] < nearest)
                nearest = sums[c];
            sums[c] = 0;
        }
        out->nearest[row] = nearest;
    }
}

bool cc_means_with_gaps(cc_run *run, const catclust_table *table, double budget_ns,
                        const cc_means *out) {
    const catclust_layout *layout = table->layout;
    const int64_t widest = layout->n_slots > MANY_SLOTS ? (int)CC_BATCH : (int)CC_WIDEST_TERMS;
    const int64_t n = table->n_rows, n_passes = cc_ceil_div(out->n_clusters, widest);
    if (!suits(table)) return false;
    summing self = {run, layout, out, .spare_ns = budget_ns / (double)n_passes};
    self.stride = CC_PLACES_STEP * cc_ceil_div(layout->n_columns, CC_PLACES_STEP);
    self.places = CC_NEW(&run->arena, int32_t, self.stride *n);
    self.n_gaps = CC_NEW(&run->arena, int32_t, n);
    self.shares = CC_NEW(&run->arena, double, n);
    self.width = CC_BATCH * (int32_t)cc_ceil_div(out->n_clusters, n_passes * CC_BATCH);
    self.is_gap = CC_NEW(&run->arena, bool, layout->n_columns *n);
    for (int64_t tile = 0; tile < table->n_tiles; tile++)
        if (!cc_continue(run) || !read_tile(&self, table, tile)) return false;
    subset all = all_rows(&self);
    add_subset(&self, all);
    if (self.spare_ns < 0 || self.growth > MOST_GROWTH) return false;
    self.counted = CC_NEW(&run->arena, double, self.most_tables * layout->n_slots * self.width);
    self.factors = CC_NEW(&run->arena, double, self.most_tables * run->n_threads);
    self.pairs = CC_NEW(&run->arena, cc_pair_counts, n);
    self.known = CC_NEW(&run->arena, known_difference, layout->n_columns + 1);
    self.tables = CC_NEW(&run->arena, double, run->n_threads * layout->n_slots * self.width);
    self.sums = CC_NEW(&run->arena, double, self.width *n);
    for (; self.first < out->n_clusters && cc_ok(run); self.first += self.width) {
        run->progress = (double)self.first / out->n_clusters;
        add_subset(&self, all);
        keep_sums(&self);
    }
    return true;
}
