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
    CLUSTERS_PER_PASS = 4 * CC_BATCH,
    MOST_GROWTH = 32, /* of rounding errors, over those of a table with no gaps */
};

typedef struct {
    cc_run *run;
    const catclust_layout *layout;
    const cc_means *means;
    int32_t *places; /* [row][column]: each cell's slot times `width`, or 0 for a gap */
    int32_t *n_gaps; /* per row */
    double *shares;  /* per row: its part of its cluster's weight */
    double spare_ns; /* what is left of the budget */
    double growth;   /* differences alternate in sign, so large ones cancel and lose digits */
    int32_t first;   /* this pass has the clusters from `first` to `first + width` */
    int32_t width;   /* a multiple of CC_BATCH */
    double *tables;  /* [worker][slot][width] */
    double *sums;    /* [row][width]; null while the work is only being estimated */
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

static void add_to_sum(const summing *self, int64_t row, int64_t member, double term) {
    if (is_in_pass(self, member))
        self->sums[row * self->width + self->means->labels[member] - self->first] +=
            self->shares[member] * term;
}

static void add_pairs(const subset *set) {
    const summing *self = set->summing;
    const int64_t m = self->layout->n_columns;
    for (int64_t i = 1; i < set->n_rows; i++)
        for (int64_t before = 0; before < i; before++) {
            int64_t q = set->rows[i], r = set->rows[before];
            if (!is_in_pass(self, q) && !is_in_pass(self, r)) continue;
            const int32_t *a = self->places + q * m, *b = self->places + r * m;
            int32_t mismatches = 0, shared = 0;
            for (int64_t j = 0; j < m; j++) mismatches += (a[j] != b[j]) & (a[j] > 0) & (b[j] > 0);
            for (int64_t j = set->column; j < m; j++) shared += (a[j] | b[j]) == 0;
            int64_t d = set->base - self->n_gaps[q] - self->n_gaps[r] + shared;
            double term = mismatches * difference(set->order, d);
            add_to_sum(self, q, r, term);
            add_to_sum(self, r, q, term);
        }
}

/* Counts each cluster's levels, with the weights that they have for a row with `n_gaps`. */
static void count_levels(const subset *set, int32_t n_gaps, double *table) {
    const summing *self = set->summing;
    const int64_t m = self->layout->n_columns, width = self->width;
    memset(table, 0, (size_t)(self->layout->n_slots * width) * sizeof *table);
    double factor = 0;
    for (int64_t i = 0, last_gaps = -1; i < set->n_rows; i++) {
        int64_t row = set->rows[i];
        if (!is_in_pass(self, row)) continue;
        if (self->n_gaps[row] != last_gaps) {
            last_gaps = self->n_gaps[row];
            factor = difference(set->order, set->base - n_gaps - last_gaps);
        }
        double weight = self->shares[row] * factor;
        double *counts = table + (self->means->labels[row] - self->first);
#pragma GCC unroll 4
        for (int64_t j = 0; j < m; j++) counts[self->places[row * m + j]] += weight;
    }
}

/* Replaces each level's count by that of its column's other levels. A gap mismatches nothing. */
static void count_mismatches(const catclust_layout *layout, int64_t width, double *table) {
    memset(table, 0, (size_t)width * sizeof *table);
    for (int64_t j = 0; j < layout->n_columns; j++) {
        double totals[CLUSTERS_PER_PASS] = {0};
        double *first = table + (layout->categories[j].slot + 1) * width;
        double *end = first + layout->categories[j].n_levels * width;
        for (double *level = first; level < end; level += width)
            for (int64_t c = 0; c < width; c++) totals[c] += level[c];
        for (double *level = first; level < end; level += width)
            for (int64_t c = 0; c < width; c++) level[c] = totals[c] - level[c];
    }
}

static void add_terms(const double *table, const int32_t *places, int64_t m, double *sums) {
    typedef double two __attribute__((vector_size(16), may_alias));
    two found[CC_BATCH / 2] = {0};
    for (int64_t j = 0; j < m; j++) {
        const two *terms = (const two *)(table + places[j]);
        for (int v = 0; v < CC_BATCH / 2; v++) found[v] += terms[v];
    }
    for (int v = 0; v < CC_BATCH / 2; v++) ((two *)sums)[v] += found[v];
}

/* A task has the rows with one number of gaps, so no two write to the same sum. */
static void add_look_ups(cc_worker worker, int64_t task) {
    const subset *set = worker.context;
    const summing *self = set->summing;
    const int64_t m = self->layout->n_columns, width = self->width;
    const int64_t *row = set->rows, *end = row + set->n_rows;
    const int32_t n_gaps = self->n_gaps[*row] + (int32_t)task;
    while (self->n_gaps[*row] < n_gaps) row++;
    if (self->n_gaps[*row] > n_gaps) return;
    double *table = self->tables + worker.id * self->layout->n_slots * width;
    count_levels(set, n_gaps, table);
    count_mismatches(self->layout, width, table);
    for (; row < end && self->n_gaps[*row] == n_gaps; row++)
        for (int64_t first = 0; first < width; first += CC_BATCH)
            add_terms(table + first, self->places + *row * m, m, self->sums + *row * width + first);
}

static subset rows_that_lack(const subset *set, int64_t column) {
    const int64_t m = set->summing->layout->n_columns, n = set->n_rows;
    const int32_t *places = set->summing->places + column;
    int64_t *rows = set->rows, count = 0;
    for (int64_t i = 0; i < n; i++) {
        rows[n + count] = rows[i];
        count += places[rows[i] * m] == 0;
    }
    return (subset){set->summing, rows + n, count, set->order + 1, set->base, column + 1};
}

static void add_subset(summing *self, subset set) {
    if (set.n_rows < 2 || self->spare_ns < 0 || !cc_continue(self->run)) return;
    const int64_t m = self->layout->n_columns;
    int64_t n_tables = self->n_gaps[set.rows[set.n_rows - 1]] - self->n_gaps[set.rows[0]] + 1;
    double n = (double)set.n_rows, pairs_ns = n * n * (double)(m + 20) / 5;
    double tables_ns = (double)(n_tables * self->layout->n_slots * self->width) / 2 +
                       n * (double)(m * (4 * n_tables + self->width)) / 6;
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
    cc_job job = {n_tables, tables_ns / (double)n_tables, .context = &set};
    if (self->sums) cc_parallel_for(self->run, job, add_look_ups);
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
    return layout->n_slots <= INT32_MAX / CLUSTERS_PER_PASS && cc_gaps_are_few(table);
}

/* Returns false if a level is unseen, since it would differ from itself. */
static bool read_rows(const summing *self, const catclust_table *table) {
    const int64_t m = self->layout->n_columns;
    for (int64_t row = 0; row < table->n_rows; row++) {
        const uint8_t *codes = cc_row_codes(table, row);
        int32_t n_gaps = 0, cluster = self->means->labels[row];
        for (int64_t j = 0; j < m; j++) {
            const cc_category *column = &self->layout->categories[j];
            int32_t code = cc_read_code(column, codes, CC_TILE);
            if (code > column->n_levels) return false;
            self->places[row * m + j] =
                (code != CC_MISSING) * ((int32_t)column->slot + code) * self->width;
            n_gaps += code == CC_MISSING;
        }
        self->n_gaps[row] = n_gaps;
        if (cluster >= 0)
            self->shares[row] = cc_weight(self->means->weights, row) / self->means->sizes[cluster];
    }
    return true;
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
    const int64_t n = table->n_rows, n_passes = cc_ceil_div(out->n_clusters, CLUSTERS_PER_PASS);
    if (!suits(table)) return false;
    summing self = {run, layout, out, .spare_ns = budget_ns / (double)n_passes};
    self.places = CC_NEW(&run->arena, int32_t, layout->n_columns *n);
    self.n_gaps = CC_NEW(&run->arena, int32_t, n);
    self.shares = CC_NEW(&run->arena, double, n);
    self.width = CC_BATCH * (int32_t)cc_ceil_div(out->n_clusters, n_passes * CC_BATCH);
    if (!cc_ok(run) || !read_rows(&self, table)) return false;
    subset all = all_rows(&self);
    add_subset(&self, all);
    if (self.spare_ns < 0 || self.growth > MOST_GROWTH) return false;
    self.tables = CC_NEW(&run->arena, double, run->n_threads * layout->n_slots * self.width);
    self.sums = CC_NEW(&run->arena, double, self.width *n);
    for (; self.first < out->n_clusters && cc_ok(run); self.first += self.width) {
        run->progress = (double)self.first / out->n_clusters;
        add_subset(&self, all);
        keep_sums(&self);
    }
    return true;
}
