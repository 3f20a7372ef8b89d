/* One probe against one group of a tile, in bytes. */
#pragma once

#include "kernels/primitives.h"

typedef struct {
    tile_bytes sum, divisor;
} group_counts;

/* Takes away from each row's observed cells those that the probe lacks. */
INLINE void leave_out_gaps(tile_bytes *observed, const cc_group *group, const uint8_t *planes,
                           const uint16_t *gaps, int n_gaps, int fixed_n) {
    for (const uint16_t *gap = gaps; gap < gaps + n_gaps; gap++) {
        const vbyte *cells = (const vbyte *)(planes + (group->plane + *gap) * CC_TILE);
        UNROLLED for (int v = 0; v < fixed_n; v++) {
            vbyte code = cells[v];
            for (int plane = 1; *gap >= group->n_narrow && plane < CC_WIDE_PLANES; plane++)
                code |= cells[plane * TILE_VBYTES + v];
            observed->part[v] += (vbyte)(code != CC_MISSING);
        }
    }
}

/* Compares the first `fixed_n` vectors of rows at `planes`. */
INLINE group_counts compare_rows(const cc_probes *probes, int64_t probe, int64_t g,
                                 const catclust_table *table, const uint8_t *planes, int fixed_n) {
    const catclust_layout *layout = table->layout;
    const cc_group *group = &layout->groups[g];
    tile_bytes matches =
        count_equal(group, planes, cc_probe_codes(probes, probe, CC_MATCHES), fixed_n);
    tile_bytes observed = {0}, absences = {0};
    if (group->asymmetric)
        absences = count_equal(group, planes, cc_probe_codes(probes, probe, CC_ABSENCES), fixed_n);
    UNROLLED for (int v = 0; v < fixed_n; v++)
        observed.part[v] = ((const vbyte *)(planes + group->observed_plane * CC_TILE))[v];

    const cc_probe_group own = probes->groups[probe * layout->n_groups + g];
    const catclust_level_term term = probes->metric->spec.level_term;
    if (term == CATCLUST_MISMATCH)
        leave_out_gaps(&observed, group, planes,
                       probes->gaps + probe * layout->n_planes + group->plane, own.n_gaps, fixed_n);
    group_counts counts = {0};
    UNROLLED for (int v = 0; v < fixed_n; v++) {
        if (term == CATCLUST_MISMATCH) {
            counts.sum.part[v] = observed.part[v] - matches.part[v];
            counts.divisor.part[v] = observed.part[v] - absences.part[v];
        } else {
            vbyte items = own.observed + observed.part[v] - absences.part[v];
            vbyte either = items - matches.part[v];
            counts.sum.part[v] = either - matches.part[v];
            counts.divisor.part[v] = term == CATCLUST_JACCARD ? either : items;
        }
    }
    return counts;
}

INLINE group_counts compare_group(const cc_probes *probes, int64_t probe, int64_t g,
                                  const catclust_table *table, const uint8_t *planes) {
    return compare_rows(probes, probe, g, table, planes, TILE_VBYTES);
}
