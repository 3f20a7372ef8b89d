/* The store that needs no matrix.
 *
 * With no gaps, the mean mismatch between the rows of two clusters follows from their level shares.
 * That is average linkage. Less half of each cluster's mean mismatch with itself, its spread, it is
 * the squared distance between their centres as indicators, which gives the other methods.
 *
 * A search bounds every cluster by its sketch, in byte lanes, and measures only the few that pass.
 * Sketches lie in id order, with the places of merged clusters squeezed out now and then. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "algorithms/hierarchical/hierarchical.h"

/* A cluster's nonzero shares lie in a list of blocks. Each row brings one block, with an entry per
 * column, so a union always has room. */
typedef struct {
    int64_t place, n_shares;
    int64_t next_block, last_block; /* the first is the cluster's own */
} cluster;

typedef struct {
    cc_run *run;
    const catclust_layout *layout;
    catclust_linkage_method method;
    double *weights, divisor;

    cluster *clusters;
    int32_t *levels; /* [block][column]: a slot of the layout */
    double *shares;
    int32_t *bin_of;    /* per level */
    double *full_costs; /* per level: of a mismatch in its column */

    int64_t n_places, n_vacant, n_values;
    int64_t *ids;      /* per place, or -1 */
    uint8_t *sketches; /* [tile][bin][CC_TILE] */
    double *values;    /* [tile][value][CC_TILE] */

    cc_sketch_query query;
    double *costs; /* per level: its mean mismatch with the query; full outside a search */
    double limit;
    double *bin_sums, *pairs; /* zero between uses; the second is [level][2] */
    int32_t *touched;
    double *rarities; /* per bin: the share of the rows that lie outside it */
    cc_term *unsorted;
} centre_store;

/* Runs over the indices of a cluster's entries in `levels` and `shares`. */
#define FOR_SHARES(at, self, id)                                                                   \
    for (int64_t width_ = (self)->layout->n_categories, left_ = (self)->clusters[id].n_shares,     \
                 block_ = (id);                                                                    \
         left_ > 0; left_ -= width_, block_ = (self)->clusters[block_].next_block)                 \
        for (int64_t at = block_ * width_, end_ = at + cc_min(left_, width_); at < end_; at++)

static int64_t count_bins(const catclust_layout *layout) {
    int64_t n_bins = 0;
    for (int64_t j = 0; j < layout->n_categories; j++)
        n_bins += cc_count_bins(&layout->categories[j]);
    return n_bins;
}

/* An unseen level differs even from itself, which no share can say. */
static bool has_unseen_level(const catclust_table *table) {
    for (int64_t row = 0; row < table->n_rows; row++)
        if (cc_row_has_unseen(table, row)) return true;
    return false;
}

bool cc_centres_suffice(const catclust_source *source, catclust_linkage_method method) {
    if (source->matrix) return false;
    const catclust_metric_spec *spec = &source->metric->spec;
    const catclust_layout *layout = source->rows->layout;
    bool is_euclidean = spec->finish == CATCLUST_ROOT && spec->squared && !source->metric->periods;
    bool is_linear = spec->finish <= CATCLUST_TOTAL && layout->n_numbers == 0;
    bool is_mean = method == CATCLUST_AVERAGE || method == CATCLUST_WEIGHTED;
    return (cc_squares_distances(method) ? is_euclidean : is_mean && is_linear) &&
           spec->level_term == CATCLUST_MISMATCH && !layout->has_asymmetric && !layout->n_blocks &&
           layout->total_weight > 0 && layout->n_slots <= INT32_MAX &&
           !catclust_table_has_gaps(source->rows) && !has_unseen_level(source->rows);
}

double cc_centre_store_bytes(const catclust_table *table) {
    const catclust_layout *layout = table->layout;
    int64_t row_bytes = count_bins(layout) + 12 * layout->n_categories + 8 * layout->n_numbers;
    return (double)table->n_rows * (double)row_bytes + 40 * (double)layout->n_slots;
}

/* A place's first byte or value; the next is CC_TILE entries further on. */
static uint8_t *sketch_at(const centre_store *self, int64_t place) {
    int64_t tile = place / CC_TILE;
    return self->sketches + tile * self->query.n_bins * CC_TILE + cc_sketch_place(place % CC_TILE);
}

static double *values_at(const centre_store *self, int64_t place) {
    return self->values + place / CC_TILE * self->n_values * CC_TILE + place % CC_TILE;
}

/* Writes all that follows from a cluster's shares and weight. */
static void draw_sketch(centre_store *self, int64_t id) {
    const int64_t n_bins = self->query.n_bins;
    double spread = 0, *restrict sums = self->bin_sums;
    uint8_t *restrict sketch = sketch_at(self, self->clusters[id].place);
    for (int64_t bin = 0; bin < n_bins; bin++) sketch[bin * CC_TILE] = CC_SKETCH_WHOLE;
    FOR_SHARES(at, self, id) {
        int32_t level = self->levels[at], bin = self->bin_of[level];
        double share = self->shares[at];
        spread += self->full_costs[level] * share * (1 - share) / 2;
        sums[bin] += share;
        sketch[(int64_t)bin * CC_TILE] = (uint8_t)(int)(CC_SKETCH_WHOLE * (1 - sums[bin]));
    }
    memset(sums, 0, (size_t)n_bins * sizeof *sums);
    double *values = values_at(self, self->clusters[id].place);
    values[CC_SPREAD * CC_TILE] = cc_squares_distances(self->method) ? spread : 0;
    values[CC_LIGHTNESS * CC_TILE] = 0.5 / (self->method == CATCLUST_WARD ? self->weights[id] : 1);
}

/* Puts first the terms that add most to a typical row, so that a search leaves most tiles at its
 * first look. It is a counting sort into a few grades. */
static void sort_terms(centre_store *self) {
    enum { GRADES = 8 };
    cc_sketch_query *query = &self->query;
    int32_t starts[GRADES + 1] = {0}, *grades = self->touched;
    for (int64_t t = 0; t < query->n_terms; t++) {
        const cc_term term = self->unsorted[t];
        const double gain = self->rarities[term.bin] * term.weight / CC_TERM_WHOLE;
        grades[t] = (int32_t)cc_max(0, GRADES - 1 - (int64_t)(GRADES * gain));
        starts[grades[t] + 1]++;
    }
    for (int grade = 1; grade < GRADES; grade++) starts[grade] += starts[grade - 1];
    for (int64_t t = 0; t < query->n_terms; t++)
        query->terms[starts[grades[t]]++] = self->unsorted[t];
}

static void load_query(centre_store *self, int64_t id) {
    cc_sketch_query *query = &self->query;
    const double *values = values_at(self, self->clusters[id].place);
    for (int64_t j = 0; j < self->n_values; j++) query->values[j] = values[j * CC_TILE];
    const double scale = CC_TERM_WHOLE / query->whole_cost;
    double *restrict sums = self->bin_sums;
    int64_t n_touched = 0;
    FOR_SHARES(at, self, id) {
        int32_t level = self->levels[at], bin = self->bin_of[level];
        double matched = self->full_costs[level] * self->shares[at];
        self->costs[level] -= matched;
        self->touched[n_touched] = bin;
        n_touched += sums[bin] == 0;
        sums[bin] += matched;
    }
    query->n_terms = 0;
    for (int64_t i = 0; i < n_touched; i++) {
        int32_t bin = self->touched[i];
        cc_term term = self->unsorted[query->n_terms] =
            (cc_term){bin, (uint16_t)(scale * sums[bin])};
        query->n_terms += term.weight > 0;
        sums[bin] = 0;
    }
    sort_terms(self);
}

static double mean_mismatch(const centre_store *self, int64_t id) {
    double sum = 0;
    FOR_SHARES(at, self, id) sum += self->shares[at] * self->costs[self->levels[at]];
    return sum;
}

static cc_least search_tiles(void *context, int64_t first, int64_t end) {
    const centre_store *self = context;
    const double *own = self->query.values;
    cc_least best = {-1, self->limit};
    for (int64_t tile = first; tile < end && best.value > 0; tile++) {
        cc_candidates candidates;
        const int n_picks = self->run->kernels->prune(&self->query, self->sketches, self->values,
                                                      &tile, end, best.value, &candidates);
        if (!n_picks) break;
        const double *values = values_at(self, tile * CC_TILE);
        for (int i = 0; i < n_picks; i++) {
            int r = candidates.picks[i];
            double lightness = own[CC_LIGHTNESS] + values[CC_LIGHTNESS * CC_TILE + r];
            if (!(candidates.floors[r] < best.value * lightness)) continue;
            int64_t id = self->ids[tile * CC_TILE + r];
            double spreads = own[CC_SPREAD] + values[CC_SPREAD * CC_TILE + r];
            double levels = mean_mismatch(self, id) - spreads;
            double distance = ((levels > 0 ? levels : 0) + candidates.squares[r]) / lightness;
            if (distance < best.value) best = (cc_least){id, distance};
        }
    }
    return best.index < 0 ? CC_NO_LEAST : best;
}

/* A spread of minus infinity is always pruned. */
static void hide(const centre_store *self, int64_t place) {
    values_at(self, place)[CC_SPREAD * CC_TILE] = -INFINITY;
}

static cc_least nearest(void *context, int64_t id, int64_t first, double limit) {
    centre_store *self = context;
    const int64_t place = self->clusters[id].place;
    load_query(self, id);
    hide(self, place);
    self->limit = limit * self->divisor;
    double tile_ns = (double)(20 + 3 * self->query.n_terms + 10 * self->query.n_numbers);
    cc_least least = cc_sweep(self->run, first > id ? place / CC_TILE : 0,
                              cc_ceil_div(self->n_places, CC_TILE), tile_ns, search_tiles, self);
    values_at(self, place)[CC_SPREAD * CC_TILE] = self->query.values[CC_SPREAD];
    FOR_SHARES(at, self, id) self->costs[self->levels[at]] = self->full_costs[self->levels[at]];
    least.value /= self->divisor;
    return least.value < limit ? least : CC_NO_LEAST;
}

static void squeeze(centre_store *self) {
    const int64_t n_bins = self->query.n_bins, n_values = self->n_values;
    int64_t to = 0;
    for (int64_t from = 0; from < self->n_places; from++) {
        int64_t id = self->ids[from];
        if (id < 0) continue;
        uint8_t *sketch = sketch_at(self, to), *old_sketch = sketch_at(self, from);
        double *values = values_at(self, to), *old_values = values_at(self, from);
        for (int64_t at = 0; at < n_bins * CC_TILE; at += CC_TILE) sketch[at] = old_sketch[at];
        for (int64_t at = 0; at < n_values * CC_TILE; at += CC_TILE) values[at] = old_values[at];
        self->ids[to] = id, self->clusters[id].place = to++;
    }
    self->n_places = to, self->n_vacant = 0;
    for (; to % CC_TILE; to++) hide(self, to);
}

/* Equal values blend to themselves exactly, so copies of a row stay at distance 0. */
static double blend(double a, double b, double share) { return a + share * (b - a); }

static void blend_shares(centre_store *self, int64_t a, int64_t b, double share) {
    int64_t n_touched = 0;
    for (int side = 0; side < 2; side++) {
        FOR_SHARES(at, self, side ? b : a) {
            double *pair = self->pairs + 2 * (int64_t)self->levels[at];
            self->touched[n_touched] = self->levels[at];
            n_touched += !side || pair[0] == 0;
            pair[side] = self->shares[at];
        }
    }
    cluster *both = &self->clusters[a];
    self->clusters[both->last_block].next_block = b;
    both->last_block = self->clusters[b].last_block, both->n_shares = n_touched;
    const int32_t *level = self->touched;
    FOR_SHARES(at, self, a) {
        double *pair = self->pairs + 2 * (int64_t)*level;
        self->levels[at] = *level++;
        self->shares[at] = fmax(blend(pair[0], pair[1], share), DBL_MIN); /* 0 means untouched */
        pair[0] = pair[1] = 0;
    }
}

static void merge(void *context, cc_merge merge) {
    centre_store *self = context;
    bool alike = self->method == CATCLUST_WEIGHTED || self->method == CATCLUST_MEDIAN;
    self->weights[merge.a] += self->weights[merge.b];
    double share = alike ? 0.5 : self->weights[merge.b] / self->weights[merge.a];
    int64_t vacated = self->clusters[merge.b].place;
    double *a = values_at(self, self->clusters[merge.a].place), *b = values_at(self, vacated);
    for (int64_t at = CC_MEANS * CC_TILE; at < self->n_values * CC_TILE; at += CC_TILE)
        a[at] = blend(a[at], b[at], share);
    FOR_SHARES(at, self, merge.b) /* so that it keeps no search in its tile */
        sketch_at(self, vacated)[(int64_t)self->bin_of[self->levels[at]] * CC_TILE] =
            CC_SKETCH_WHOLE;
    blend_shares(self, merge.a, merge.b, share);
    draw_sketch(self, merge.a);
    hide(self, vacated);
    self->ids[vacated] = -1;
    if (++self->n_vacant > CC_TILE + self->n_places / 8) squeeze(self);
}

static void describe_levels(centre_store *self, double mismatch_cost) {
    int32_t first_bin = 0;
    for (int64_t j = 0; j < self->layout->n_categories; j++) {
        const cc_category *column = &self->layout->categories[j];
        double cost = column->weight * mismatch_cost;
        self->query.whole_cost = fmax(self->query.whole_cost, cost);
        for (int32_t code = 1; code <= column->n_levels; code++) {
            self->bin_of[column->slot + code] = first_bin + cc_bin_of(code);
            self->costs[column->slot + code] = self->full_costs[column->slot + code] = cost;
        }
        first_bin += cc_count_bins(column);
    }
    if (self->query.whole_cost == 0) self->query.whole_cost = 1;
}

static void add_leaf(centre_store *self, const catclust_source *source, int64_t row) {
    const catclust_layout *layout = self->layout;
    self->clusters[row] = (cluster){row, layout->n_categories, .last_block = row};
    self->ids[row] = row;
    const double row_share = 1 / (double)source->rows->n_rows;
    for (int64_t j = 0, at = row * layout->n_categories; j < layout->n_categories; j++, at++) {
        const cc_category *column = &layout->categories[j];
        int32_t code = cc_read_code(column, cc_row_codes(source->rows, row), CC_TILE);
        self->levels[at] = (int32_t)column->slot + code, self->shares[at] = 1;
        self->rarities[self->bin_of[self->levels[at]]] -= row_share;
    }
    for (int64_t j = 0; j < layout->n_numbers; j++)
        values_at(self, row)[(CC_MEANS + j) * CC_TILE] =
            cc_number(cc_row_numbers(source->rows, row), j) * sqrt(source->metric->coefficients[j]);
    draw_sketch(self, row);
}

cc_store cc_centre_store(cc_run *run, const catclust_source *source, catclust_linkage_method method,
                         cc_weights weights) {
    const catclust_layout *layout = source->rows->layout;
    const int64_t n = source->rows->n_rows, size = source->rows->n_tiles * CC_TILE;
    const int64_t n_bins = count_bins(layout), n_values = CC_MEANS + layout->n_numbers;
    cc_arena *arena = &run->arena;
    centre_store store = {run, layout, method, weights.of, .n_places = n, .n_values = n_values};
    store.divisor = source->metric->spec.finish == CATCLUST_MEAN ? layout->total_weight : 1;
    store.clusters = CC_NEW(arena, cluster, n);
    store.levels = CC_NEW(arena, int32_t, n * layout->n_categories);
    store.shares = CC_NEW(arena, double, n * layout->n_categories);
    store.bin_of = CC_NEW(arena, int32_t, layout->n_slots);
    store.full_costs = CC_NEW(arena, double, layout->n_slots);
    store.ids = CC_NEW(arena, int64_t, n);
    store.sketches = CC_NEW(arena, uint8_t, (size + CC_TILE) * n_bins); /* a tile to prefetch */
    store.values = CC_NEW(arena, double, size *n_values);
    store.query =
        (cc_sketch_query){n_bins, 0, layout->n_numbers, CC_NEW(arena, cc_term, n_bins + 1)};
    store.query.values = CC_NEW(arena, double, n_values);
    store.costs = CC_NEW(arena, double, layout->n_slots);
    store.bin_sums = CC_NEW(arena, double, n_bins);
    store.pairs = CC_NEW(arena, double, 2 * layout->n_slots);
    store.touched = CC_NEW(arena, int32_t, layout->n_slots);
    store.rarities = CC_NEW(arena, double, n_bins);
    store.unsorted = CC_NEW(arena, cc_term, n_bins + 1);
    centre_store *self = CC_COPY(arena, &store, 1);
    if (!self) return (cc_store){0};
    self->query.plain = !cc_squares_distances(method);
    for (int64_t bin = 0; bin < n_bins; bin++) self->rarities[bin] = 1;
    describe_levels(self, source->metric->spec.mismatch_cost);
    for (int64_t row = 0; row < n && cc_continue(run); row++) add_leaf(self, source, row);
    for (int64_t place = n; place < size; place++) hide(self, place);
    return (cc_store){n, self, nearest, merge};
}
