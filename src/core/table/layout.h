/* Where each column lives in a tile.
 *
 * Codes are stored in planes of one byte per row. A column with up to 253 levels takes one plane;
 * a wider one takes four, lowest byte first, so that it too is compared in byte lanes. Columns of
 * one role and weight form a group of adjacent planes, whose matches are counted together. One
 * more plane holds how many of the group's cells each row has observed. */
#pragma once

#include "catclust/table.h"
#include "runtime/arena.h"

enum {
    CC_MISSING = 0,
    CC_ABSENT = 1,
    CC_NEVER = -1, /* all bytes 255: a code that no cell holds */
    CC_NARROW_LEVELS = 253,
    CC_WIDE_PLANES = 4,
    CC_GROUP_COLUMNS = 127, /* the items of two rows must add up within a byte */
};

typedef struct {
    int64_t plane, slot; /* the first of each */
    int32_t n_levels, group;
    bool wide;
    double weight;
} cc_category;

typedef struct {
    int64_t plane; /* the narrow columns come first */
    int64_t observed_plane;
    int n_narrow, n_wide;
    bool asymmetric;
    double weight;
} cc_group;

/* Where a column's cells and slots begin, for loops that must not ask its width at every cell. */
typedef struct {
    int64_t plane, slot;
} cc_place;

typedef enum {
    CC_SET,    /* one column, whose cells are sets of items */
    CC_FLAGS,  /* `width` yes/no columns */
    CC_SPARSE, /* `width` numeric columns */
} cc_block_role;

/* Columns of which a row stores only what is not zero. A block owns slots as a category of `width`
 * levels does, after all the categories', and then `width` more if it has squares. In a summary a
 * slot holds the weighted sum of its values, or of their squares; in a centre, their mean. */
typedef struct {
    cc_block_role role;
    int32_t width;
    bool has_squares;
    double weight;    /* of each column */
    double mean_size; /* of a set: so many items together count as much as one level */
    int64_t slot;     /* the first; set by the layout */
} cc_block_column;

static inline int64_t cc_block_slots(const cc_block_column *block) {
    return (block->has_squares ? 2 : 1) * (int64_t)block->width + 2;
}

/* Blocks have no part in the counts of columns, nor in `total_weight`. */
struct catclust_layout {
    int64_t n_columns, n_categories, n_numbers, n_groups, n_planes, n_slots;
    catclust_column *columns;
    cc_category *categories;
    cc_group *groups;
    cc_place *places; /* the narrow columns, then the wide ones */
    int64_t n_narrow;
    double *number_weights;
    double total_weight;
    bool has_asymmetric;
    cc_block_column *blocks;
    int64_t n_blocks;
    cc_arena arena;
};

catclust_status cc_layout_create(const catclust_column *columns, int64_t n_columns,
                                 const cc_block_column *blocks, int64_t n_blocks,
                                 catclust_layout **layout);

/* `stride` is the distance between planes: a tile's height, or 1 in a single row. */
static inline int32_t cc_read_wide(const uint8_t *byte, int64_t stride) {
    return byte[0] | byte[stride] << 8 | byte[2 * stride] << 16 | byte[3 * stride] << 24;
}

static inline int32_t cc_read_code(const cc_category *column, const uint8_t *row, int64_t stride) {
    const uint8_t *byte = row + column->plane * stride;
    return column->wide ? cc_read_wide(byte, stride) : *byte;
}

static inline void cc_write_code(const cc_category *column, uint8_t *row, int64_t stride,
                                 int32_t code) {
    for (int plane = 0; plane < (column->wide ? CC_WIDE_PLANES : 1); plane++)
        row[(column->plane + plane) * stride] = (uint8_t)((uint32_t)code >> 8 * plane);
}

/* A filter puts a column's levels in at most this many bins. Sharing one only loosens its bound. */
enum { CC_MOST_BINS = 32 };

static inline int32_t cc_count_bins(const cc_category *column) {
    return (int32_t)cc_min(column->n_levels, CC_MOST_BINS);
}

static inline int32_t cc_bin_of(int32_t code) { return (code - 1) & (CC_MOST_BINS - 1); }
