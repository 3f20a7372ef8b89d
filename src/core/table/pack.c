/* From the caller's columns to tiles. */
#include <math.h>

#include "runtime/run.h"
#include "table/blocks.h"
#include "table/vector.h"

enum {
    FEWEST_BYTE_NUMBERS = 32
}; /* for which the memory saved is worth widening them at each use */

/* Byte inputs, which is what encoded columns are, go through a table of all 256 outcomes. */
typedef struct {
    uint8_t codes[256];
    bool usable, consecutive; /* consecutive: each byte that has an entry gets the code byte + 1 */
} byte_map;

typedef struct {
    catclust_table *table;
    const catclust_input *inputs;
    byte_map *maps;     /* per column; null for a table too short to repay them */
    double *magnitudes; /* [worker][number] */
    int64_t first_bad;  /* row * n_columns + column */
} packing;

static int32_t code_of(const catclust_input *input, int32_t unseen, double x) {
    if (isnan(x)) return input->missing;
    if (input->edges) {
        int64_t low = 0;
        for (int64_t size = input->n_codes; size > 1; size -= size / 2)
            low += input->edges[low + size / 2 - 1] < x ? size / 2 : 0;
        return input->codes[low];
    }
    double index = x - input->origin, limit = input->codes ? (double)input->n_codes : unseen;
    if (!(index >= 0 && index < limit) || index != (double)(int64_t)index) return unseen;
    return input->codes ? input->codes[(int64_t)index] : (int32_t)index;
}

static void note_bad_cell(packing *self, int64_t row, int64_t j) {
    cc_atomic_min(&self->first_bad, row * self->table->layout->n_columns + j);
}

static void raise_flag(bool *flag) {
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED)) __atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

static void pack_bytes(const byte_map *map, const catclust_input *input, int64_t first, int count,
                       uint8_t *restrict plane) {
    int64_t stride = input->values.stride;
    const uint8_t *bytes = (const uint8_t *)input->values.data + first * stride;
    if (map->consecutive && stride == 1) {
        uint8_t largest = 0;
        for (int r = 0; r < count; r++) {
            largest = bytes[r] > largest ? bytes[r] : largest;
            plane[r] = (uint8_t)(bytes[r] + 1);
        }
        if (largest < input->n_codes) return;
    }
    for (int r = 0; r < count; r++) plane[r] = map->codes[bytes[r * stride]];
}

static void pack_codes(packing *self, int64_t j, const cc_category *column, int64_t first,
                       int count) {
    const catclust_input input = self->inputs[j];
    uint8_t *codes = cc_row_codes(self->table, first);
    uint8_t *restrict observed =
        codes + self->table->layout->groups[column->group].observed_plane * CC_TILE;
    bool gaps = false;
    if (self->maps && self->maps[j].usable) {
        uint8_t *plane = codes + column->plane * CC_TILE;
        pack_bytes(&self->maps[j], &input, first, count, plane);
        for (int r = 0; r < CC_TILE; r++)
            observed[r] = (uint8_t)(observed[r] + (plane[r] != CC_MISSING));
        gaps = memchr(plane, CC_MISSING, (size_t)count) != NULL;
    } else {
        const cc_category target = *column;
        double values[CC_TILE];
        cc_read_vector(input.values, first, count, values);
        for (int r = 0; r < count; r++) {
            if (isinf(values[r])) note_bad_cell(self, first + r, j);
            int32_t code = code_of(&input, target.n_levels + 1, values[r]);
            cc_write_code(&target, codes + r, CC_TILE, code);
            observed[r] = (uint8_t)(observed[r] + (code != CC_MISSING));
            gaps |= code == CC_MISSING;
        }
    }
    if (gaps) raise_flag(&self->table->code_gaps);
}

static void pack_numbers(packing *self, int64_t j, int64_t first, int count, void *cells,
                         double *magnitude) {
    const catclust_input input = self->inputs[j];
    double scratch[CC_TILE], *values = self->table->scales ? scratch : cells;
    cc_read_vector(input.values, first, count, values);
    for (int r = 0; self->table->scales && r < count; r++)
        ((uint8_t *)cells)[r] = (uint8_t)values[r];
    double unit = input.unit == 0 ? 1 : input.unit, largest = *magnitude;
    if (unit != 1 || input.origin != 0)
        for (int r = 0; r < count; r++) values[r] = (values[r] - input.origin) / unit;
    for (int r = 0; r < count; r++) {
        if (fabs(values[r]) <= largest) continue;
        if (isnan(values[r]))
            raise_flag(&self->table->number_gaps);
        else if (fabs(values[r]) > CC_LARGEST_NUMBER)
            note_bad_cell(self, first + r, j);
        else
            *magnitude = largest = fabs(values[r]);
    }
}

static void pack_tile(cc_worker worker, int64_t tile) {
    packing *self = worker.context;
    const catclust_layout *layout = self->table->layout;
    int64_t first = tile * CC_TILE;
    int count = cc_rows_in_tile(self->table->n_rows, tile);
    const cc_category *category = layout->categories;
    char *numbers = cc_row_numbers(self->table, first).first;
    double *magnitude = self->magnitudes + worker.id * layout->n_numbers;
    /* A fresh page that is read before it is written faults twice, and interrupts every core. */
    memset(cc_row_codes(self->table, first), 0, (size_t)layout->n_planes * CC_TILE);
    for (int64_t j = 0; j < layout->n_columns; j++) {
        if (layout->columns[j].role != CATCLUST_NUMERIC) {
            pack_codes(self, j, category++, first, count);
        } else {
            pack_numbers(self, j, first, count, numbers, magnitude++);
            numbers += CC_TILE * cc_number_size(self->table);
        }
    }
}

static byte_map *map_bytes(cc_run *run, const catclust_layout *layout,
                           const catclust_input *inputs) {
    byte_map *maps = CC_NEW(&run->arena, byte_map, layout->n_columns);
    for (int64_t j = 0; maps && j < layout->n_columns; j++) {
        catclust_column column = layout->columns[j];
        maps[j].usable = maps[j].consecutive = column.role != CATCLUST_NUMERIC &&
                                               column.n_levels <= CC_NARROW_LEVELS &&
                                               inputs[j].values.dtype == CATCLUST_UINT8;
        for (int byte = 0; maps[j].usable && byte < 256; byte++) {
            maps[j].codes[byte] = (uint8_t)code_of(&inputs[j], column.n_levels + 1, byte);
            maps[j].consecutive &= byte >= inputs[j].n_codes || maps[j].codes[byte] == byte + 1;
        }
    }
    return maps;
}

static bool is_valid_input(catclust_column column, const catclust_input *input) {
    if (!input->values.data || (unsigned)input->values.dtype > CATCLUST_FLOAT64) return false;
    if (!isfinite(input->origin) || !isfinite(input->unit)) return false;
    if (column.role == CATCLUST_NUMERIC) return true;
    if (input->missing < 0 || input->missing > column.n_levels + 1) return false;
    if (!input->codes) return !input->edges;
    for (int64_t i = 0; i < input->n_codes; i++)
        if (input->codes[i] < 0 || input->codes[i] > column.n_levels + 1) return false;
    return input->n_codes >= (input->edges ? 1 : 0);
}

static bool are_valid_weights(const double *weights, int64_t n_rows) {
    double total = 0;
    for (int64_t row = 0; row < n_rows; row++) {
        if (!(weights[row] > 0)) return false;
        total += weights[row];
    }
    return total > 1 / CC_LARGEST_NUMBER && total < CC_LARGEST_NUMBER;
}

/* Many numbers that all come as bytes, as baskets and counts do, are kept so. Otherwise null. */
static cc_scale *scale_bytes(cc_run *run, const catclust_layout *layout,
                             const catclust_input *inputs) {
    if (layout->n_numbers < FEWEST_BYTE_NUMBERS) return NULL;
    cc_scale *scales = CC_NEW(&run->arena, cc_scale, layout->n_numbers), *next = scales;
    for (int64_t j = 0; scales && j < layout->n_columns; j++) {
        if (layout->columns[j].role != CATCLUST_NUMERIC) continue;
        if (inputs[j].values.dtype != CATCLUST_UINT8) return NULL;
        *next++ = (cc_scale){inputs[j].origin, inputs[j].unit == 0 ? 1 : inputs[j].unit};
    }
    return scales;
}

static void pack(cc_run *run, catclust_table *table, const catclust_input *inputs,
                 catclust_cell *bad_cell) {
    const catclust_layout *layout = table->layout;
    packing self = {table, inputs, .first_bad = INT64_MAX};
    cc_blocks blocks = cc_split(table->n_tiles, 0.5 * CC_TILE * (double)layout->n_columns);
    self.magnitudes = CC_NEW(&run->arena, double, run->n_threads * layout->n_numbers);
    if (table->n_rows >= 256) self.maps = map_bytes(run, layout, inputs);
    if (!cc_parallel_for(run, cc_tile_job(blocks, &self), pack_tile)) return;

    for (int64_t i = 0; i < run->n_threads * layout->n_numbers; i++) {
        double *magnitude = &table->magnitudes[i % layout->n_numbers];
        *magnitude = fmax(*magnitude, self.magnitudes[i]);
    }
    if (self.first_bad == INT64_MAX) return;
    run->status = CATCLUST_BAD_CELL;
    if (bad_cell)
        *bad_cell =
            (catclust_cell){self.first_bad / layout->n_columns, self.first_bad % layout->n_columns};
}

catclust_status catclust_table_create(const catclust_layout *layout, const catclust_input *inputs,
                                      int64_t n_rows, const double *weights,
                                      const catclust_options *options, catclust_table **out,
                                      catclust_cell *bad_cell) {
    if (layout && layout->n_blocks) return CATCLUST_INVALID;
    return cc_table_create(layout, inputs, NULL, n_rows, weights, options, out, bad_cell);
}

catclust_status cc_table_create(const catclust_layout *layout, const catclust_input *inputs,
                                const cc_csr *blocks, int64_t n_rows, const double *weights,
                                const catclust_options *options, catclust_table **out,
                                catclust_cell *bad_cell) {
    if (!layout || !inputs || !out || n_rows < 1) return CATCLUST_INVALID;
    if (weights && !are_valid_weights(weights, n_rows)) return CATCLUST_INVALID;
    for (int64_t j = 0; j < layout->n_columns; j++)
        if (!is_valid_input(layout->columns[j], &inputs[j])) return CATCLUST_INVALID;

    cc_run run = cc_begin(options);
    catclust_table *table = *out =
        cc_table_new(layout, n_rows, weights != NULL, scale_bytes(&run, layout, inputs));
    if (table) {
        if (weights) memcpy(table->weights, weights, (size_t)n_rows * sizeof *weights);
        cc_table_seal_weights(table);
        pack(&run, table, inputs, bad_cell);
        if (layout->n_blocks && cc_ok(&run)) run.status = cc_pack_blocks(table, blocks);
    }
    run.arena.failed |= !table;
    catclust_status status = cc_end(&run);
    if (status) {
        catclust_table_free(table);
        *out = NULL;
    }
    return status;
}
