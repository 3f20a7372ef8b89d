/* Packed rows: column-major within tiles of CC_TILE rows. */
#pragma once

#include "runtime/run.h"
#include "table/layout.h"

enum { CC_TILE = 128, CC_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

#define CC_LARGEST_NUMBER 1e140 /* sums of squared differences stay finite */

/* A number that is kept as a byte is (byte - origin) / unit. */
typedef struct {
    double origin, unit;
} cc_scale;

/* What one row stores of one block. Codes ascend from 1, and only the unseen one may repeat. A
 * missing cell is the one code CC_MISSING. */
typedef struct {
    const int32_t *codes;
    const double *values; /* null if all are 1 */
    int64_t count;
    double squares; /* the sum of the values' */
} cc_entries;

static inline bool cc_is_missing(const cc_entries *entries) {
    return entries->count > 0 && entries->codes[0] == CC_MISSING;
}

static inline double cc_entry_value(const cc_entries *entries, int64_t i) {
    return entries->values ? entries->values[i] : 1;
}

/* The last tile is padded with zeros. Kernels compute on the padding and consumers ignore it. */
struct catclust_table {
    const catclust_layout *layout;
    int64_t n_rows, n_tiles;
    uint8_t *codes;   /* [tile][plane][CC_TILE] */
    void *numbers;    /* [tile][number][CC_TILE]: doubles, or bytes if there are scales */
    cc_scale *scales; /* per number, or null */
    double *weights;  /* [tile][CC_TILE], or null if all are 1; any sum of them is exact */
    double total_weight;
    double *magnitudes;          /* per number: no value is larger in size */
    bool code_gaps, number_gaps; /* false promises that no such cell is missing */
    cc_entries *entries;         /* [row][block], into compressed sparse rows */
    int64_t n_entries;           /* in all rows */
    double largest_entry;        /* no value of a block is larger in size */
    cc_arena arena;
};

/* A table of zeros with its own arena, or null. It copies the scales, which may be null. */
catclust_table *cc_table_new(const catclust_layout *layout, int64_t n_rows, bool weighted,
                             const cc_scale *scales);

/* Room in the arena for some of a table's rows, or null. Its totals and flags, which are bounds for
 * any of them, stay. */
catclust_table *cc_table_like(cc_arena *arena, const catclust_table *table, int64_t n_rows,
                              bool weighted);

/* Totals the weights once they are written, and rounds them so that sums are exact. */
void cc_table_seal_weights(catclust_table *table);

/* Copies the cells and the weight of one row; the tables may be the same. Here and below, `to` has
 * the same scales as `from`, or here none. It borrows the entries of blocks. */
void cc_copy_row(catclust_table *to, int64_t to_row, const catclust_table *from, int64_t from_row);

/* Copies the cells of rows `picks` of a tile to the rows from `to_row` on, within one tile. */
void cc_gather_rows(catclust_table *to, int64_t to_row, const catclust_table *from, int64_t tile,
                    const uint8_t *picks, int count);

bool cc_row_is_observed(const catclust_table *table, int64_t row);
bool cc_row_has_unseen(const catclust_table *table, int64_t row);

/* Whether some column of positive weight is observed in both rows. */
bool cc_rows_overlap(const catclust_table *a, int64_t a_row, const catclust_table *b,
                     int64_t b_row);

/* The same for each row of a tile of `b`: not 0 where it is so. */
void cc_tile_overlaps(const catclust_table *a, int64_t a_row, const catclust_table *b, int64_t tile,
                      uint8_t *restrict overlaps);

static inline int cc_rows_in_tile(int64_t n_rows, int64_t tile) {
    return (int)cc_min(CC_TILE, n_rows - tile * CC_TILE);
}

/* A row's first cell; the next column is CC_TILE entries further on. */
static inline uint8_t *cc_row_codes(const catclust_table *table, int64_t row) {
    return table->codes + row / CC_TILE * CC_TILE * table->layout->n_planes + row % CC_TILE;
}

/* A row's entries, one for each block. */
static inline cc_entries *cc_row_entries(const catclust_table *table, int64_t row) {
    return table->entries + row * table->layout->n_blocks;
}

/* The cells that a row stores on average, for estimates of time. */
static inline double cc_row_cells(const catclust_table *table) {
    return (double)table->layout->n_columns + (double)table->n_entries / (double)table->n_rows;
}

static inline size_t cc_number_size(const catclust_table *table) {
    return table->scales ? 1 : sizeof(double);
}

/* The numbers of one row or centre. */
typedef struct {
    void *first;
    int64_t stride;
    const cc_scale *scales;
} cc_numbers;

static inline cc_numbers cc_row_numbers(const catclust_table *table, int64_t row) {
    int64_t at = row / CC_TILE * CC_TILE * table->layout->n_numbers + row % CC_TILE;
    return (cc_numbers){(char *)table->numbers + at * cc_number_size(table), CC_TILE,
                        table->scales};
}

static inline cc_numbers cc_plain_numbers(const double *values) {
    return (cc_numbers){(void *)values, 1};
}

static inline double cc_number(cc_numbers numbers, int64_t j) {
    if (!numbers.scales) return ((const double *)numbers.first)[j * numbers.stride];
    cc_scale scale = numbers.scales[j];
    return (((const uint8_t *)numbers.first)[j * numbers.stride] - scale.origin) / scale.unit;
}

/* Some numbers of a tile as [number][CC_TILE]: the table's own, or bytes widened in `scratch`. */
static inline const double *cc_tile_numbers(const catclust_table *table, int64_t tile,
                                            int64_t first, int64_t count,
                                            double *restrict scratch) {
    const int64_t at = (tile * table->layout->n_numbers + first) * CC_TILE;
    if (!table->scales) return (const double *)table->numbers + at;
    for (int64_t j = 0; j < count; j++) {
        const uint8_t *restrict bytes = (const uint8_t *)table->numbers + at + j * CC_TILE;
        const cc_scale scale = table->scales[first + j];
        double *values = scratch + j * CC_TILE;
        for (int r = 0; r < CC_TILE; r++) values[r] = bytes[r] - scale.origin;
        if (scale.unit != 1)
            for (int r = 0; r < CC_TILE; r++) values[r] /= scale.unit;
    }
    return scratch;
}

/* Null stands for weights of 1. */
static inline double cc_weight(const double *weights, int64_t row) {
    return weights ? weights[row] : 1;
}

/* Passes over a table take a block of tiles per task. Its size must not depend on the threads,
 * because floating-point sums are made per block. */
typedef struct {
    int64_t n_tiles, tiles_per_block, n_blocks;
    double block_ns;
} cc_blocks;

static inline cc_blocks cc_blocks_of(int64_t n_tiles, int64_t size, double tile_ns) {
    return (cc_blocks){n_tiles, size, cc_ceil_div(n_tiles, size), (double)size * tile_ns};
}

static inline cc_blocks cc_split(int64_t n_tiles, double tile_ns) {
    double wanted_ns = (double)n_tiles * tile_ns > 2e6 ? 1e5 : 1e4;
    return cc_blocks_of(n_tiles, 1 + (int64_t)(wanted_ns / (tile_ns + 1)), tile_ns);
}

/* A job with a task per block, whose function is called for each tile. */
static inline cc_job cc_tile_job(cc_blocks blocks, void *context) {
    return (cc_job){blocks.n_blocks, blocks.block_ns, .context = context, blocks.n_tiles,
                    blocks.tiles_per_block};
}

/* The same, where it is all that a call does. */
static inline cc_job cc_only_job(cc_blocks blocks, void *context) {
    return (cc_job){blocks.n_blocks, blocks.block_ns, .is_whole_run = true,
                    context,         blocks.n_tiles,  blocks.tiles_per_block};
}

#define CC_FOR_TILES(tile, blocks, block)                                                          \
    for (int64_t tile = (block) * (blocks).tiles_per_block;                                        \
         tile < cc_min(((block) + 1) * (blocks).tiles_per_block, (blocks).n_tiles); tile++)
