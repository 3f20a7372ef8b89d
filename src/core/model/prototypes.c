#include "model/prototypes.h"

#include <math.h>

#include "model/block_centres.h"
#include "model/centres.h"

enum {
    LINE = 8,               /* doubles in a cache line, which is a whole number of vectors */
    SHARING_LEVELS = 32,    /* the most levels of a column that shares a band despite gaps */
    STEPS_AHEAD = 2,        /* how early a row is fetched */
    CACHED_BYTES = 1 << 18, /* of a table whose rows need no fetching */
    POLL_WORK = 1 << 20,    /* values touched between reads of the clock */
};

/* Frequencies that have decayed below this become 0, so that no product is ever subnormal. */
static const double NEGLIGIBLE = 1e-30;

bool cc_can_train(const catclust_table *table, catclust_visits visits,
                  const catclust_centres *centres) {
    if (!table || visits.n_steps < 0 || !cc_centres_are_valid(centres)) return false;
    for (int64_t i = 0; visits.rows && i < visits.n_rows; i++)
        if (visits.rows[i] < 0 || visits.rows[i] >= table->n_rows) return false;
    return centres->kind == CATCLUST_MEANS && (!visits.rows || visits.n_rows > 0);
}

static void list_byte_columns(const cc_prototypes *store, cc_arena *arena, cc_band *band) {
    band->bytes = CC_NEW(arena, struct cc_byte_column, band->n_columns);
    for (int64_t j = 0; j < band->n_columns && !arena->failed; j++) {
        const cc_category *column = &band->columns[j];
        band->bytes[j] = (struct cc_byte_column){store->values + column->slot * store->stride,
                                                 column->plane * CC_TILE};
        band->observed_weight += band->touches[j].weight = column->weight;
    }
    band->n_observed = band->n_columns;
    band->takes_part = true;
}

static void add_band(cc_prototypes *store, cc_arena *arena, cc_band shape) {
    cc_band *band = &store->bands[store->n_bands++];
    *band = shape;
    band->n_touches = shape.block ? shape.block->width : shape.n_columns;
    band->touches = CC_NEW(arena, cc_touch, band->n_touches);
    band->scales = CC_NEW(arena, double, store->stride);
    band->norms = CC_NEW(arena, double, store->stride);
    band->dots = CC_NEW(arena, double, store->stride);
    const bool has_gaps = !shape.block && store->table->code_gaps;
    band->observed_norms = has_gaps ? CC_NEW(arena, double, store->stride) : band->norms;
    for (int64_t p = 0; band->scales && p < store->stride; p++) band->scales[p] = 1;
    if (shape.block) return;
    bool has_bytes = !has_gaps;
    band->has_unit_weights = true;
    for (int64_t j = 0; j < shape.n_columns; j++) {
        has_bytes &= !shape.columns[j].wide;
        band->has_unit_weights &= shape.columns[j].weight == 1;
    }
    if (has_bytes) list_byte_columns(store, arena, band);
}

cc_prototypes *cc_prototypes_new(cc_run *run, const catclust_table *table,
                                 const catclust_centres *start, int32_t capacity) {
    const catclust_layout *layout = table->layout;
    cc_arena *arena = &run->arena;
    cc_prototypes *store = CC_NEW(arena, cc_prototypes, 1);
    cc_category *shared = CC_NEW(arena, cc_category, layout->n_categories);
    cc_band *bands = CC_NEW(arena, cc_band, layout->n_categories + layout->n_blocks);
    if (!cc_ok(run)) return NULL;

    /* An odd number of lines spreads the slots over all sets of the cache. */
    int64_t stride = LINE * (cc_ceil_div(capacity, LINE) | 1), n_shared = 0;
    *store = (cc_prototypes){table, run->kernels, start->n_centres, stride, .bands = bands};
    store->row_cells = 1 + (int64_t)cc_row_cells(table);
    store->prefetches =
        table->n_rows * (layout->n_planes + layout->n_numbers * (int64_t)cc_number_size(table)) >
        CACHED_BYTES;
    store->values = cc_allocate(arena, catclust_centre_width(layout), stride * sizeof(double));
    store->numbers = CC_NEW(arena, cc_touch, layout->n_numbers);
    store->costs = CC_NEW(arena, double, stride);
    store->rates = CC_NEW(arena, double, stride);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        if (table->code_gaps && layout->categories[j].n_levels > SHARING_LEVELS)
            add_band(store, arena, (cc_band){&layout->categories[j], 1});
        else
            shared[n_shared++] = layout->categories[j];
    }
    if (n_shared) add_band(store, arena, (cc_band){shared, n_shared});
    for (int64_t b = 0; b < layout->n_blocks; b++)
        add_band(store, arena, (cc_band){.block = &layout->blocks[b]});
    for (int32_t p = 0; p < store->count && cc_continue(run); p++)
        cc_prototype_set(store, p, cc_centre(layout, start, p));
    return cc_ok(run) ? store : NULL;
}

void cc_prototype_set(cc_prototypes *store, int32_t index, const double *centre) {
    for (int64_t i = 0; i < catclust_centre_width(store->table->layout); i++)
        store->values[i * store->stride + index] = centre[i];
    for (cc_band *band = store->bands; band < store->bands + store->n_bands; band++) {
        double norm = 0;
        for (int32_t code = 1; band->block && code <= band->block->width; code++) {
            double mean = centre[band->block->slot + code];
            norm += cc_block_scale(band->block, CATCLUST_MEANS) * mean * mean;
        }
        for (int64_t j = 0; j < band->n_columns; j++) {
            const cc_category *column = &band->columns[j];
            const double *f = centre + column->slot;
            for (int32_t code = 1; code <= column->n_levels + 1; code++)
                norm += column->weight * f[code] * f[code];
        }
        band->scales[index] = 1;
        band->norms[index] = norm;
    }
}

void cc_set_frequencies(const cc_category *column, const double *amounts, double *centre) {
    int64_t first = column->slot + 1, end = first + column->n_levels + 1;
    double total = 0;
    for (int64_t slot = first; slot < end; slot++) total += amounts[slot];
    for (int64_t slot = first; total > 0 && slot < end; slot++)
        centre[slot] = amounts[slot] / total;
}

/* Frequencies sum to 1, so dividing by their sum undoes the scale and any drift with it. */
void cc_prototype_get(const cc_prototypes *store, int32_t index, double *centre) {
    const catclust_layout *layout = store->table->layout;
    for (int64_t i = 0; i < catclust_centre_width(layout); i++)
        centre[i] = store->values[i * store->stride + index];
    for (int64_t j = 0; j < layout->n_categories; j++)
        cc_set_frequencies(&layout->categories[j], centre, centre);
    for (const cc_band *band = store->bands; band < store->bands + store->n_bands; band++)
        for (int32_t code = 1; band->block && code <= band->block->width; code++)
            centre[band->block->slot + code] *= band->scales[index];
}

void cc_prototypes_export(const cc_prototypes *store, catclust_centres *centres) {
    centres->n_centres = store->count;
    for (int32_t p = 0; p < store->count; p++)
        cc_prototype_get(store, p, cc_centre(store->table->layout, centres, p));
}

static void load_bytes(const cc_band *band, int64_t stride, const uint8_t *codes) {
    const struct cc_byte_column *columns = band->bytes;
    cc_touch *touches = band->touches;
#pragma GCC unroll 4
    for (int64_t j = 0; j < band->n_columns; j++)
        touches[j].values = columns[j].values + codes[columns[j].offset] * stride;
}

static void load_band(const cc_prototypes *store, cc_band *band, const uint8_t *codes) {
    cc_touch *observed = band->touches, *missing = observed + band->n_columns;
    const cc_category *end = band->columns + band->n_columns;
    double weight = 0, *const values = store->values;
    const int64_t stride = store->stride;
    for (const cc_category *column = band->columns; column < end; column++) {
        int32_t code = cc_read_code(column, codes, CC_TILE);
        if (code == CC_MISSING) {
            *--missing = (cc_touch){values + (column->slot + 1) * stride, column->weight,
                                    .n_slots = column->n_levels + 1};
        } else {
            *observed++ = (cc_touch){values + (column->slot + code) * stride, column->weight};
            weight += column->weight;
        }
    }
    band->n_observed = observed - band->touches;
    band->observed_weight = weight;
    band->takes_part = band->n_observed > 0;
}

/* An unseen item is as far from every prototype, and is left out. */
static void load_block(const cc_prototypes *store, cc_band *band, int64_t row) {
    const cc_block_column *block = band->block;
    const cc_entries *entries =
        cc_row_entries(store->table, row) + (block - store->table->layout->blocks);
    const double scale = cc_block_scale(block, CATCLUST_MEANS);
    band->takes_part = !cc_is_missing(entries);
    double squares = 0;
    int64_t i = 0;
    for (; band->takes_part && i < entries->count && entries->codes[i] <= block->width; i++) {
        double x = cc_entry_value(entries, i);
        band->touches[i] =
            (cc_touch){store->values + (block->slot + entries->codes[i]) * store->stride, scale * x,
                       .number = x};
        squares += x * x;
    }
    band->n_observed = band->n_touches = i;
    band->observed_weight = scale * squares;
}

static void load_row(cc_prototypes *store, int64_t row) {
    const catclust_layout *layout = store->table->layout;
    for (cc_band *band = store->bands; band < store->bands + store->n_bands; band++) {
        if (band->block)
            load_block(store, band, row);
        else if (band->bytes)
            load_bytes(band, store->stride, cc_row_codes(store->table, row));
        else
            load_band(store, band, cc_row_codes(store->table, row));
    }
    const cc_numbers numbers = cc_row_numbers(store->table, row);
    cc_touch *touch = store->numbers;
    for (int64_t j = 0; j < layout->n_numbers; j++)
        if (!isnan(cc_number(numbers, j)))
            *touch++ = (cc_touch){store->values + (layout->n_slots + j) * store->stride,
                                  layout->number_weights[j], .number = cc_number(numbers, j)};
    store->n_numbers = touch - store->numbers;
}

int32_t cc_prototypes_visit(cc_prototypes *store, cc_run *run, catclust_visits visits,
                            int64_t step) {
    const catclust_table *table = store->table;
    store->work += store->row_cells * (store->count + LINE);
    if (store->work >= POLL_WORK) {
        store->work = 0;
        run->progress = (double)step / (double)visits.n_steps;
        cc_continue(run);
    }
    int64_t at = step % (visits.rows ? visits.n_rows : table->n_rows);
    /* Each cell of a row is on a cache line of its own. */
    if (store->prefetches && visits.rows && at + STEPS_AHEAD < visits.n_rows) {
        const uint8_t *codes = cc_row_codes(table, visits.rows[at + STEPS_AHEAD]);
        const cc_numbers numbers = cc_row_numbers(table, visits.rows[at + STEPS_AHEAD]);
        for (int64_t j = 0; j < table->layout->n_planes; j++)
            __builtin_prefetch(codes + j * CC_TILE);
        for (int64_t j = 0; j < table->layout->n_numbers; j++)
            __builtin_prefetch((char *)numbers.first + j * CC_TILE * cc_number_size(table));
    }
    load_row(store, visits.rows ? visits.rows[at] : at);
    return store->kernels->search(store);
}

static void rescale_slots(const cc_prototypes *store, const cc_band *band, int64_t first,
                          int64_t count) {
    for (int64_t slot = first; slot < first + count; slot++) {
        double *restrict values = store->values + slot * store->stride;
        for (int32_t p = 0; p < store->count; p++) {
            double mean = values[p] * band->scales[p];
            values[p] = fabs(mean) < NEGLIGIBLE ? 0 : mean;
        }
    }
}

/* Folds a band's scales into its stored values. */
static void rescale(const cc_prototypes *store, const cc_band *band) {
    for (int64_t j = 0; j < band->n_columns; j++)
        rescale_slots(store, band, band->columns[j].slot + 1, band->columns[j].n_levels + 1);
    if (band->block) rescale_slots(store, band, band->block->slot + 1, band->block->width);
    for (int32_t p = 0; p < store->count; p++) band->scales[p] = 1;
}

void cc_prototypes_pull(cc_prototypes *store, int32_t first, int32_t end) {
    if (store->kernels->pull(store, first, end))
        for (int64_t b = 0; b < store->n_bands; b++) rescale(store, &store->bands[b]);
}
