#include "table/layout.h"

#include <math.h>

static bool is_valid(catclust_column column) {
    if (!isfinite(column.weight) || column.weight < 0) return false;
    if (column.role == CATCLUST_NOMINAL) return column.n_levels >= 0 && column.n_levels < 1 << 30;
    return column.role == CATCLUST_NUMERIC ||
           (column.role == CATCLUST_ASYMMETRIC && column.n_levels == 2);
}

/* The newest group that has room for such a column, or a new one. */
static int32_t find_group(catclust_layout *layout, bool asymmetric, double weight) {
    for (int64_t g = layout->n_groups - 1; g >= 0; g--) {
        const cc_group *group = &layout->groups[g];
        if (group->asymmetric != asymmetric || group->weight != weight) continue;
        if (group->n_narrow + group->n_wide < CC_GROUP_COLUMNS) return (int32_t)g;
        break;
    }
    layout->groups[layout->n_groups] = (cc_group){.asymmetric = asymmetric, .weight = weight};
    return (int32_t)layout->n_groups++;
}

/* Until place_planes, a column's plane is its rank among the narrow or wide ones of its group. */
static void add_category(catclust_layout *layout, catclust_column column) {
    bool asymmetric = column.role == CATCLUST_ASYMMETRIC, wide = column.n_levels > CC_NARROW_LEVELS;
    int32_t g = find_group(layout, asymmetric, column.weight);
    int rank = wide ? layout->groups[g].n_wide++ : layout->groups[g].n_narrow++;
    layout->categories[layout->n_categories++] =
        (cc_category){rank, layout->n_slots, column.n_levels, g, wide, column.weight};
    layout->n_slots += column.n_levels + 2;
    layout->has_asymmetric |= asymmetric;
}

static void place_planes(catclust_layout *layout) {
    for (cc_group *group = layout->groups; group < layout->groups + layout->n_groups; group++) {
        group->plane = layout->n_planes;
        layout->n_planes += group->n_narrow + CC_WIDE_PLANES * group->n_wide;
        group->observed_plane = layout->n_planes++;
        layout->n_narrow += group->n_narrow;
    }
    cc_place *narrow = layout->places, *wide = narrow + layout->n_narrow;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        cc_category *column = &layout->categories[j];
        const cc_group *group = &layout->groups[column->group];
        if (column->wide) column->plane = group->n_narrow + CC_WIDE_PLANES * column->plane;
        column->plane += group->plane;
        *(column->wide ? wide++ : narrow++) = (cc_place){column->plane, column->slot};
    }
}

static bool is_valid_block(cc_block_column block) {
    return (unsigned)block.role <= CC_SPARSE && block.width >= 0 && block.width < 1 << 30 &&
           isfinite(block.weight) && block.weight >= 0 && block.mean_size > 0;
}

catclust_status catclust_layout_create(const catclust_column *columns, int64_t n_columns,
                                       catclust_layout **out) {
    return cc_layout_create(columns, n_columns, NULL, 0, out);
}

catclust_status cc_layout_create(const catclust_column *columns, int64_t n_columns,
                                 const cc_block_column *blocks, int64_t n_blocks,
                                 catclust_layout **out) {
    if (!columns || !out || n_columns < !n_blocks || n_columns > INT32_MAX) return CATCLUST_INVALID;
    for (int64_t b = 0; b < n_blocks; b++)
        if (!is_valid_block(blocks[b])) return CATCLUST_INVALID;
    for (int64_t j = 0; j < n_columns; j++)
        if (!is_valid(columns[j])) return CATCLUST_INVALID;

    catclust_layout layout = {.n_columns = n_columns, .n_blocks = n_blocks};
    if (n_blocks) layout.blocks = CC_COPY(&layout.arena, blocks, n_blocks);
    layout.columns = CC_COPY(&layout.arena, columns, n_columns);
    layout.categories = CC_NEW(&layout.arena, cc_category, n_columns);
    layout.groups = CC_NEW(&layout.arena, cc_group, n_columns);
    layout.places = CC_NEW(&layout.arena, cc_place, n_columns);
    layout.number_weights = CC_NEW(&layout.arena, double, n_columns);
    if (!(*out = CC_NEW(&layout.arena, catclust_layout, 1))) {
        cc_arena_free(layout.arena);
        return CATCLUST_NO_MEMORY;
    }
    for (int64_t j = 0; j < n_columns; j++) {
        layout.total_weight += columns[j].weight;
        if (columns[j].role == CATCLUST_NUMERIC)
            layout.number_weights[layout.n_numbers++] = columns[j].weight;
        else
            add_category(&layout, columns[j]);
    }
    place_planes(&layout);
    for (int64_t b = 0; b < n_blocks; b++) {
        layout.blocks[b].slot = layout.n_slots;
        layout.n_slots += cc_block_slots(&blocks[b]);
    }
    **out = layout;
    return CATCLUST_OK;
}

void catclust_layout_free(catclust_layout *layout) {
    if (layout) cc_arena_free(layout->arena);
}

int64_t catclust_layout_slots(const catclust_layout *layout) {
    return layout ? layout->n_slots : 0;
}
int64_t catclust_layout_numbers(const catclust_layout *layout) {
    return layout ? layout->n_numbers : 0;
}
