/* Mean Gower and Manhattan distances, summed a column at a time: from level counts, and from prefix
 * sums of the sorted numbers.
 *
 * A distance is a sum over columns times a factor, which depends only on the two rows' patterns of
 * gaps and absences. So one pass over the table, with each member weighted by its factor, serves
 * all the rows of a pattern. Where a pattern is too rare to repay that, its rows are measured. No
 * term is negative, except for cyclic numbers, so nothing cancels. */
#include <math.h>

#include "algorithms/silhouette/silhouette.h"
#include "distance/reader.h"
#include "runtime/radix_sort.h"

enum {
    MOST_WIDTH = 16,  /* clusters per pass */
    MOST_SORTERS = 4, /* since each needs room for a column */
};
typedef enum { GAP, ABSENT, PRESENT, UNSEEN } cell_state;

typedef struct {
    double share; /* of its cluster's weight */
    int32_t cluster, pattern;
} member;

typedef struct {
    cc_run *run;
    const catclust_table *table;
    const catclust_metric *metric;
    const cc_means *means;
    cc_reader *readers;
    member *members; /* per row */

    int64_t n_patterns, *starts; /* where each pattern's rows begin in `rows` */
    int64_t *rows;
    uint8_t *states; /* [pattern][category, then number] */
    double *weights; /* of the columns, in that order */

    cc_keyed *sorted; /* [number][row]: the values, rising, and their rows */
    cc_keyed *spare;  /* [sorter][row] */
    int64_t *n_values;

    int32_t *batch, n_batched; /* the patterns being summed: a task each */
    double *factors;           /* [task][pattern] */
    int32_t first, width;      /* the clusters of this pass */
    int64_t column, most_codes;
    double *counts; /* [task][code][2][width] */
    double *sums;   /* [row][width] */

    int64_t *rare, n_rare; /* rows to be measured */
    double *totals;        /* [worker][1 + cluster][CC_BATCH] */
} summing;

static int64_t count_rows(const summing *self, int64_t pattern) {
    return self->starts[pattern + 1] - self->starts[pattern];
}

static cell_state state_of(const catclust_table *table, int64_t row, int64_t j) {
    const catclust_layout *layout = table->layout;
    if (j >= layout->n_categories)
        return isnan(cc_number(cc_row_numbers(table, row), j - layout->n_categories)) ? GAP
                                                                                      : PRESENT;
    const cc_category *column = &layout->categories[j];
    const int32_t code = cc_read_code(column, cc_row_codes(table, row), CC_TILE);
    if (code == CC_MISSING) return GAP;
    if (code > column->n_levels) return UNSEEN;
    return code == CC_ABSENT && layout->groups[column->group].asymmetric ? ABSENT : PRESENT;
}

/* Sorts the rows by a hash of their states. A collision can only split a pattern, which is safe. */
static void find_patterns(summing *self) {
    const int64_t n = self->table->n_rows, m = self->table->layout->n_columns;
    cc_keyed *hashed = self->spare;
    for (int64_t row = 0; row < n; row++) {
        if (row % CC_TILE == 0 && !cc_continue(self->run)) return;
        uint64_t hash = 0;
        for (int64_t j = 0; j < m; j++) {
            const cell_state state = state_of(self->table, row, j);
            if (state == PRESENT) continue;
            hash = (hash + (uint64_t)(4 * j + state + 1)) * 0x9e3779b97f4a7c15u;
            hash ^= hash >> 32;
        }
        hashed[row] = (cc_keyed){hash >> 24, row};
    }
    cc_radix_sort(hashed, hashed + n, n);
    uint8_t *last = CC_NEW(&self->run->arena, uint8_t, m);
    for (int64_t i = 0; i < n && (i % CC_TILE || cc_continue(self->run)); i++) {
        const int64_t row = self->rows[i] = hashed[i].item;
        bool is_new = i == 0;
        for (int64_t j = 0; j < m; j++) {
            const uint8_t state = (uint8_t)state_of(self->table, row, j);
            is_new |= state != last[j];
            last[j] = state;
        }
        if (is_new) self->starts[self->n_patterns++] = i;
        const int32_t cluster = self->means->labels[row];
        const double size = cluster < 0 ? INFINITY : self->means->sizes[cluster];
        self->members[row] = (member){cc_weight(self->means->weights, row) / size, cluster,
                                      (int32_t)self->n_patterns - 1};
    }
    self->starts[self->n_patterns] = n;
    self->states = CC_NEW(&self->run->arena, uint8_t, self->n_patterns *m);
    for (int64_t p = 0; p < self->n_patterns && cc_ok(self->run); p++)
        for (int64_t j = 0; j < m; j++)
            self->states[p * m + j] =
                (uint8_t)state_of(self->table, self->rows[self->starts[p]], j);
}

/* Returns false if the pattern's distances are not all such sums: an unseen level differs even
 * from itself, and rows with no column in common have a distance of their own. */
static bool find_factors(const summing *self, int64_t pattern, double *factors) {
    const int64_t m = self->table->layout->n_columns;
    const uint8_t *own = self->states + pattern * m;
    const catclust_finish finish = self->metric->spec.finish;
    if (memchr(own, UNSEEN, (size_t)m)) return false;
    for (int64_t p = 0; p < self->n_patterns; p++) {
        const uint8_t *other = self->states + p * m;
        double shared = 0, divisor = 0;
        for (int64_t j = 0; j < m; j++) {
            const double weight = own[j] != GAP && other[j] != GAP ? self->weights[j] : 0;
            shared += weight;
            divisor += own[j] == ABSENT && other[j] == ABSENT ? 0 : weight;
        }
        if (shared == 0) return false;
        const double scale = finish == CATCLUST_MEAN ? 1 : self->metric->total_weight;
        factors[p] = finish == CATCLUST_SUM ? 1 : divisor > 0 ? scale / divisor : 0;
    }
    return true;
}

static void sort_number(cc_worker worker, int64_t j) {
    const summing *self = worker.context;
    const int64_t n = self->table->n_rows;
    cc_keyed *values = self->sorted + j * n;
    int64_t count = 0;
    for (int64_t row = 0; row < n; row++) {
        const double x = cc_number(cc_row_numbers(self->table, row), j);
        if (!isnan(x)) values[count++] = (cc_keyed){cc_key_of(x), row};
    }
    cc_radix_sort(values, self->spare + worker.id * n, self->n_values[j] = count);
}

static bool is_in_pass(const summing *self, member row) {
    return row.cluster >= self->first && row.cluster - self->first < self->width;
}

static void add_category(const summing *self, int64_t task, const cc_category *column) {
    const int64_t width = self->width, n_codes = column->n_levels + 2, pattern = self->batch[task];
    const double *factors = self->factors + task * self->n_patterns;
    double *counts = self->counts + task * self->most_codes * 2 * width;
    double *others = counts + n_codes * width; /* the counts of every level but this one */
    memset(counts, 0, (size_t)(2 * n_codes * width) * sizeof *counts);
    for (int64_t row = 0; row < self->table->n_rows; row++) {
        const member one = self->members[row];
        const int64_t code = cc_read_code(column, cc_row_codes(self->table, row), CC_TILE);
        if (is_in_pass(self, one))
            counts[code * width + one.cluster - self->first] += one.share * factors[one.pattern];
    }
    double below[MOST_WIDTH] = {0}, above[MOST_WIDTH] = {0};
    for (int64_t up = 1, down = n_codes - 1; up < n_codes; up++, down--)
        for (int64_t c = 0; c < width; c++) {
            others[up * width + c] += below[c], below[c] += counts[up * width + c];
            others[down * width + c] += above[c], above[c] += counts[down * width + c];
        }
    const double cost = column->weight * self->metric->spec.mismatch_cost;
    for (int64_t i = self->starts[pattern]; i < self->starts[pattern + 1]; i++) {
        const int64_t row = self->rows[i];
        const int64_t code = cc_read_code(column, cc_row_codes(self->table, row), CC_TILE);
        for (int64_t c = 0; c < width; c++)
            self->sums[row * width + c] += cost * others[code * width + c];
    }
}

/* Gives each row `scale` times the sum of its leads over the members that it is more than `lag`
 * ahead of, less the lag. It goes up the values if `step` is 1, and down if -1. */
static void sweep(const summing *self, int64_t task, int64_t j, int step, double lag,
                  double scale) {
    enum { AHEAD = 32 };
    const int64_t n = self->n_values[j], width = self->width;
    const cc_keyed *values = self->sorted + j * self->table->n_rows + (step > 0 ? 0 : n - 1);
    const double *factors = self->factors + task * self->n_patterns;
    const bool is_common = 2 * count_rows(self, self->batch[task]) > n;
    /* Per cluster: the weight that is behind, the last value of it, and its summed lag on that. */
    double weight[MOST_WIDTH] = {0}, last[MOST_WIDTH] = {0}, behind[MOST_WIDTH] = {0};
    for (int64_t i = 0, passed = 0; i < n; i++) {
        if (i + AHEAD < n) {
            const int64_t soon = values[(i + AHEAD) * step].item;
            __builtin_prefetch(self->members + soon);
            for (int64_t c = 0; is_common && c < width + 7; c += 8) /* each cache line */
                __builtin_prefetch(self->sums + soon * width + cc_min(c, width - 1));
        }
        const int64_t row = values[i * step].item;
        const double x = step * cc_number_of(values[i * step].key) - lag;
        for (; passed <= i; passed++) {
            const double y = step * cc_number_of(values[passed * step].key);
            if (y > x) break;
            const member one = self->members[values[passed * step].item];
            if (!is_in_pass(self, one)) continue;
            const int32_t c = one.cluster - self->first;
            behind[c] += weight[c] * (y - last[c]);
            weight[c] += one.share * factors[one.pattern], last[c] = y;
        }
        if (self->members[row].pattern != self->batch[task]) continue;
        for (int64_t c = 0; c < width; c++)
            self->sums[row * width + c] += scale * (behind[c] + weight[c] * (x - last[c]));
    }
}

static void add_column(cc_worker worker, int64_t task) {
    const summing *self = worker.context;
    const catclust_layout *layout = self->table->layout;
    if (self->states[self->batch[task] * layout->n_columns + self->column] == GAP) return;
    const int64_t j = self->column - layout->n_categories;
    if (j < 0) {
        add_category(self, task, &layout->categories[self->column]);
        return;
    }
    const double scale = self->metric->coefficients[j];
    const double period = self->metric->periods ? self->metric->periods[j] : INFINITY;
    for (int step = -1; step <= 1; step += 2) {
        sweep(self, task, j, step, 0, scale);
        /* Past half a period, the other way round is shorter by twice the excess. */
        if (period < INFINITY) sweep(self, task, j, step, period / 2, -2 * scale);
    }
}

static void keep_mean(const cc_means *out, int64_t row, int64_t cluster, double mean) {
    if (cluster == out->labels[row])
        out->own[row] = mean;
    else if (mean < out->nearest[row])
        out->nearest[row] = mean;
}

/* Leaves the sums at 0 for the next pass. */
static void keep_sums(cc_worker worker, int64_t task) {
    const summing *self = worker.context;
    const int64_t count = cc_min(self->width, self->means->n_clusters - self->first);
    for (int64_t i = self->starts[self->batch[task]]; i < self->starts[self->batch[task] + 1];
         i++) {
        double *sums = self->sums + self->rows[i] * self->width;
        for (int64_t c = 0; c < count; c++)
            keep_mean(self->means, self->rows[i], self->first + c, sums[c]), sums[c] = 0;
    }
}

static void sum_batch(summing *self) {
    const cc_job job = {self->n_batched, 10 * (double)self->table->n_rows, .context = self};
    for (self->first = 0; self->first < self->means->n_clusters; self->first += self->width) {
        for (self->column = 0; self->column < self->table->layout->n_columns; self->column++)
            cc_parallel_for(self->run, job, add_column);
        cc_parallel_for(self->run, job, keep_sums);
    }
    self->n_batched = 0;
}

static void measure_rare(cc_worker worker, int64_t batch) {
    const summing *self = worker.context;
    const int64_t n_clusters = self->means->n_clusters;
    cc_reader *reader = &self->readers[worker.id];
    double *totals = self->totals + worker.id * (n_clusters + 1) * CC_BATCH;
    _Alignas(64) double distances[CC_BATCH][CC_TILE] = {0};
    memset(totals, 0, (size_t)(n_clusters + 1) * CC_BATCH * sizeof *totals);
    cc_reader_load(reader, self->rare, batch * CC_BATCH, self->n_rare);
    for (int64_t tile = 0; tile < reader->n_tiles; tile++) {
        cc_read_distances(reader, tile, distances);
        for (int r = 0; r < cc_rows_in_tile(self->table->n_rows, tile); r++) {
            const member one = self->members[tile * CC_TILE + r];
            double *restrict own = totals + (one.cluster + (int64_t)1) * CC_BATCH;
            for (int q = 0; q < CC_BATCH; q++) own[q] += one.share * distances[q][r];
        }
    }
    for (int q = 0; q < reader->count; q++)
        for (int64_t c = 0; c < n_clusters; c++)
            keep_mean(self->means, reader->queries[q], c, totals[(c + 1) * CC_BATCH + q]);
}

/* Rough times: to measure one row against all, and to sum a pattern of `count` rows. */
static double measuring_ns(const summing *self) {
    return (double)self->readers->n_tiles * (self->readers->tile_ns + CC_TILE / 2);
}

static double summing_ns(const summing *self, int64_t count) {
    const catclust_layout *layout = self->table->layout;
    const int64_t row_ns = 2 * layout->n_categories + 8 * layout->n_numbers;
    const int64_t pass_ns = self->table->n_rows * row_ns +
                            (count * layout->n_columns / 2 + layout->n_slots) * self->width;
    return (double)pass_ns * (double)cc_ceil_div(self->means->n_clusters, self->width) +
           (double)(self->n_patterns * layout->n_columns);
}

static double pattern_ns(const summing *self, int64_t pattern) {
    const int64_t count = count_rows(self, pattern);
    return fmin(summing_ns(self, count), (double)count * measuring_ns(self));
}

static void prepare_sums(summing *self) {
    cc_arena *arena = &self->run->arena;
    const catclust_layout *layout = self->table->layout;
    const int64_t n = self->table->n_rows, n_threads = self->run->n_threads;
    self->weights = CC_NEW(arena, double, layout->n_columns);
    for (int64_t j = 0; j < layout->n_categories && self->weights; j++) {
        self->weights[j] = layout->categories[j].weight;
        self->most_codes = cc_max(self->most_codes, layout->categories[j].n_levels + 2);
    }
    for (int64_t j = 0; j < layout->n_numbers && self->weights; j++)
        self->weights[layout->n_categories + j] = layout->number_weights[j];
    const int64_t n_tasks = cc_min(n_threads, self->n_patterns);
    self->sorted = CC_NEW(arena, cc_keyed, layout->n_numbers * n);
    self->n_values = CC_NEW(arena, int64_t, layout->n_numbers);
    self->batch = CC_NEW(arena, int32_t, n_tasks);
    self->factors = CC_NEW(arena, double, n_tasks * self->n_patterns);
    self->counts = CC_NEW(arena, double, n_tasks * self->most_codes * 2 * self->width);
    self->sums = CC_NEW(arena, double, self->width *n);
    self->rare = CC_NEW(arena, int64_t, n);
    self->totals = CC_NEW(arena, double, (self->means->n_clusters + 1) * n_threads * CC_BATCH);
    const cc_job job = {layout->n_numbers, 30 * (double)n, MOST_SORTERS, .context = self};
    cc_parallel_for(self->run, job, sort_number);
}

static bool suits(const catclust_source *source) {
    if (source->matrix) return false;
    const catclust_metric_spec *spec = &source->metric->spec;
    const catclust_layout *layout = source->metric->layout;
    return spec->level_term == CATCLUST_MISMATCH && spec->finish <= CATCLUST_TOTAL &&
           !(spec->squared && layout->n_numbers) && !layout->n_blocks &&
           source->rows->n_rows <= INT32_MAX;
}

bool cc_means_by_columns(cc_run *run, cc_reader *readers, double budget_ns, const cc_means *out) {
    if (!suits(&readers->source)) return false;
    const int64_t n = out->n_rows, n_passes = cc_ceil_div(out->n_clusters, MOST_WIDTH);
    summing self = {run, readers->source.rows, readers->source.metric, out, readers};
    self.width = (int32_t)cc_ceil_div(out->n_clusters, n_passes);
    if (summing_ns(&self, n) > budget_ns) return false;
    self.members = CC_NEW(&run->arena, member, n);
    self.starts = CC_NEW(&run->arena, int64_t, n + 1);
    self.rows = CC_NEW(&run->arena, int64_t, n);
    self.spare = CC_NEW(&run->arena, cc_keyed, MOST_SORTERS * n);
    if (cc_ok(run)) find_patterns(&self);
    double all_ns = 0, done_ns = 0;
    for (int64_t p = 0; p < self.n_patterns && cc_ok(run); p++) all_ns += pattern_ns(&self, p);
    if (!cc_ok(run) || all_ns > budget_ns) return false;

    prepare_sums(&self);
    for (int32_t p = 0; p < self.n_patterns && cc_ok(run); p++) {
        const int64_t count = count_rows(&self, p);
        if (summing_ns(&self, count) < (double)count * measuring_ns(&self) &&
            find_factors(&self, p, self.factors + self.n_batched * self.n_patterns)) {
            self.batch[self.n_batched++] = p;
            done_ns += pattern_ns(&self, p);
        } else {
            for (int64_t i = 0; i < count; i++)
                self.rare[self.n_rare++] = self.rows[self.starts[p] + i];
        }
        if (self.n_batched == run->n_threads || p + 1 == self.n_patterns) {
            sum_batch(&self);
            run->progress = done_ns / all_ns;
        }
    }
    const cc_job job = {cc_ceil_div(self.n_rare, CC_BATCH), CC_BATCH * measuring_ns(&self),
                        .context = &self};
    cc_parallel_for(run, job, measure_rare);
    return true;
}
