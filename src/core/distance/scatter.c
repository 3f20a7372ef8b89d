#include <string.h>

#include "distance/metric.h"

cc_scatter *cc_scatter_new(cc_arena *arena, const catclust_table *queries) {
    const catclust_layout *layout = queries->layout;
    const int64_t capacity = 1 + cc_min(layout->n_slots, queries->n_entries);
    cc_scatter scatter = {.n_lines = 1};
    scatter.line_of = CC_NEW(arena, int32_t, layout->n_slots);
    scatter.slots = CC_NEW(arena, int64_t, capacity);
    scatter.lines = cc_allocate(arena, capacity, sizeof *scatter.lines);
    scatter.entries = CC_NEW(arena, cc_entries, CC_BATCH * layout->n_blocks);
    scatter.sizes = CC_NEW(arena, double, CC_BATCH * layout->n_blocks);
    return CC_COPY(arena, &scatter, 1);
}

void cc_scatter_rows(cc_scatter *scatter, const catclust_metric *metric,
                     const catclust_table *queries, const int64_t *rows, int count) {
    const catclust_layout *layout = queries->layout;
    for (; scatter->n_lines > 1; scatter->n_lines--)
        scatter->line_of[scatter->slots[scatter->n_lines - 1]] = 0;
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        const double *factors = cc_block_factors(metric, block);
        for (int q = 0; q < count; q++) {
            const cc_entries entries = cc_row_entries(queries, rows[q])[b];
            scatter->entries[b * CC_BATCH + q] = entries;
            scatter->sizes[b * CC_BATCH + q] = cc_entries_size(metric, block, entries);
            for (int64_t i = 0; i < entries.count; i++) {
                const int32_t code = entries.codes[i];
                if (code > block->width) break; /* an unseen item equals nothing */
                int32_t *line = &scatter->line_of[block->slot + code];
                if (!*line) {
                    *line = scatter->n_lines++;
                    scatter->slots[*line] = block->slot + code;
                    memset(scatter->lines[*line], 0, sizeof *scatter->lines);
                }
                scatter->lines[*line][q] = cc_scaled_entry(&entries, i, factors);
            }
        }
    }
}
