/* CACTUS's validation: which rows lie in a region. Each level that some region takes gets a bit per
 * row, so a region is tested on 64 rows a word. */
#include <string.h>

#include "algorithms/cactus/cactus.h"
#include "runtime/run.h"
#include "table/row_set.h"

enum { BLOCK_WORDS = 32, BLOCK_ROWS = 64 * BLOCK_WORDS, TASK_BLOCKS = 8 };
enum { UNUSED = 0 }; /* the map that takes the levels of no region */

typedef struct {
    uint64_t words[BLOCK_WORDS];
} row_bits;

typedef struct {
    const catclust_table *table;
    int64_t n_blocks, n_maps;
    int64_t *map_of;         /* per slot */
    row_bits *maps;          /* [block][map] */
    row_bits *open, *inside; /* per block: unlabelled rows, and those of them in the region */

    int64_t *steps; /* for each column of the region: its gaps' map, its levels', then UNUSED */
    int64_t n_steps, n_columns, allowed;
} claiming;

static void map_block(cc_worker worker, int64_t block) {
    const claiming *self = worker.context;
    const catclust_layout *layout = self->table->layout;
    row_bits *maps = self->maps + block * self->n_maps;
    for (int word = 0; word < BLOCK_WORDS; word++) {
        int64_t first = block * BLOCK_ROWS + 64 * word;
        int64_t count = cc_min(64, self->table->n_rows - first);
        if (count <= 0) break;
        const uint8_t *codes = cc_row_codes(self->table, first);
        self->open[block].words[word] = UINT64_MAX >> (64 - count);
        for (int r = 0; r < count; r++) {
            for (int64_t j = 0, n = layout->n_columns; j < n; j++) {
                cc_place place = layout->places[j];
                int64_t map = self->map_of[place.slot + codes[place.plane * CC_TILE + r]];
                maps[map].words[word] |= UINT64_C(1) << r;
            }
        }
    }
}

static void map_levels(cc_run *run, claiming *self, cc_claims claims) {
    const catclust_layout *layout = self->table->layout;
    for (int32_t c = 0; c < claims.count && cc_continue(run); c++)
        for (int64_t slot = 0; slot < layout->n_slots; slot++)
            self->map_of[slot] |= claims.levels[c * layout->n_slots + slot];
    for (int64_t j = 0; j < layout->n_columns; j++)
        self->map_of[layout->places[j].slot + CC_MISSING] = 1;
    self->n_maps = UNUSED + 1;
    for (int64_t slot = 0; slot < layout->n_slots; slot++)
        if (self->map_of[slot]) self->map_of[slot] = self->n_maps++;
    self->maps = CC_NEW(&run->arena, row_bits, self->n_blocks * self->n_maps);
    cc_job job = {self->n_blocks, (double)(BLOCK_ROWS * layout->n_columns), .context = self};
    cc_parallel_for(run, job, map_block);
}

static void load_region(claiming *self, const uint8_t *levels, int64_t allowed) {
    const catclust_layout *layout = self->table->layout;
    self->n_steps = self->n_columns = 0;
    for (int64_t j = 0; j < layout->n_columns; j++) {
        const cc_category *column = &layout->categories[j];
        int64_t *steps = self->steps + self->n_steps, n = 0;
        steps[n++] = self->map_of[column->slot + CC_MISSING];
        for (int64_t slot = column->slot + 1; slot <= column->slot + column->n_levels; slot++)
            if (levels[slot]) steps[n++] = self->map_of[slot];
        steps[n++] = UNUSED;
        self->n_steps += n > 2 ? n : 0;
        self->n_columns += n > 2;
    }
    self->allowed = cc_min(cc_max(allowed, 0), self->n_columns);
}

/* A counter per row, with a plane per binary digit. It starts `limit` short of overflowing. */
typedef struct {
    row_bits digits[32];
    int n_digits;
} counters;

static void set_limit(counters *self, int64_t limit) {
    for (self->n_digits = 0; limit > 0; limit /= 2)
        memset(&self->digits[self->n_digits++], limit % 2 ? 0 : 0xff, sizeof(row_bits));
}

/* Adds 1 for each of the rows, and takes those that pass the limit out of `inside`. */
static inline void count_against(counters *self, row_bits rows, row_bits *inside) {
    for (int d = 0; d < self->n_digits; d++) {
        for (int w = 0; w < BLOCK_WORDS; w++) {
            uint64_t carry = self->digits[d].words[w] & rows.words[w];
            self->digits[d].words[w] ^= rows.words[w];
            rows.words[w] = carry;
        }
    }
    for (int w = 0; w < BLOCK_WORDS; w++) inside->words[w] &= ~rows.words[w];
}

static bool is_empty(const row_bits *rows) {
    uint64_t any = 0;
    for (int w = 0; w < BLOCK_WORDS; w++) any |= rows->words[w];
    return !any;
}

static row_bits open_rows_inside(const claiming *self, int64_t block) {
    const row_bits *maps = self->maps + block * self->n_maps;
    row_bits inside = self->open[block];
    counters misses, gaps;
    set_limit(&misses, self->allowed);
    set_limit(&gaps, (self->n_columns - 1) / 2);
    for (int64_t s = 0; s < self->n_steps && !is_empty(&inside); s++) {
        if (self->table->code_gaps) count_against(&gaps, maps[self->steps[s]], &inside);
        row_bits missed;
        memset(&missed, 0xff, sizeof missed);
        for (; self->steps[s] != UNUSED; s++)
            for (int w = 0; w < BLOCK_WORDS; w++) missed.words[w] &= ~maps[self->steps[s]].words[w];
        count_against(&misses, missed, &inside);
    }
    return inside;
}

static void weigh_blocks(cc_worker worker, int64_t task) {
    const claiming *self = worker.context;
    const double *weights = self->table->weights;
    int64_t end = cc_min((task + 1) * TASK_BLOCKS, self->n_blocks), count = 0;
    double weight = 0;
    for (int64_t block = task * TASK_BLOCKS; block < end; block++) {
        self->inside[block] = open_rows_inside(self, block);
        for (int w = 0; w < BLOCK_WORDS; w++) {
            uint64_t word = self->inside[block].words[w];
            if (word) count += __builtin_popcountll(word);
            for (; weights && word; word &= word - 1)
                weight += weights[block * BLOCK_ROWS + 64 * w + __builtin_ctzll(word)];
        }
    }
    *worker.sums = weights ? weight : (double)count;
}

static void label_inside(const claiming *self, int32_t label, int32_t *labels) {
    for (int64_t block = 0; block < self->n_blocks; block++) {
        for (int w = 0; w < BLOCK_WORDS; w++) {
            self->open[block].words[w] &= ~self->inside[block].words[w];
            CC_FOR_BITS(r, self->inside[block].words[w])
                labels[block * BLOCK_ROWS + 64 * w + r] = label;
        }
    }
}

catclust_status cc_claim_rows(const catclust_table *table, cc_claims claims, double *weights,
                              int32_t *labels, const catclust_options *options) {
    if (!table || !labels || table->layout->n_narrow != table->layout->n_columns)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int64_t n_slots = table->layout->n_slots;
    claiming self = {table, cc_ceil_div(table->n_rows, BLOCK_ROWS)};
    self.map_of = CC_NEW(&run.arena, int64_t, n_slots);
    self.steps = CC_NEW(&run.arena, int64_t, n_slots);
    self.open = CC_NEW(&run.arena, row_bits, self.n_blocks);
    self.inside = CC_NEW(&run.arena, row_bits, self.n_blocks);
    if (cc_ok(&run)) map_levels(&run, &self, claims);
    for (int64_t row = 0; row < table->n_rows; row++) labels[row] = -1;
    for (int32_t c = 0; c < claims.count && cc_ok(&run); c++) {
        load_region(&self, claims.levels + c * n_slots, claims.allowed[c]);
        cc_job job = {cc_ceil_div(self.n_blocks, TASK_BLOCKS),
                      (double)(TASK_BLOCKS * BLOCK_WORDS * self.n_steps) / 2, .context = &self};
        weights[c] = 0;
        cc_parallel_sum(&run, job, weigh_blocks, 1, &weights[c]);
        if (weights[c] > claims.needed[c]) label_inside(&self, c, labels);
        run.progress = (double)c / claims.count;
    }
    return cc_end(&run);
}
