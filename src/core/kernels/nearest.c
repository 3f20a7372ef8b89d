/* Reductions of a tile to its nearest probe. */
#include <math.h>

#include "kernels/compare.h"
#include "kernels/target.h"

/* Counts and indices both stay in byte lanes, for 256 probes at a time. */
static void nearest_by_count(const cc_probes *probes, const catclust_table *table, int64_t tile,
                             int32_t *restrict labels, double *restrict costs) {
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    tile_bytes best;
    UNROLLED for (int v = 0; v < TILE_VBYTES; v++)
        best.part[v] = splat_byte(255);
    for (int32_t first = 0; first < probes->count; first += 256) {
        tile_bytes before = best, index = {0};
        for (int p = 0; p < cc_min(256, probes->count - first); p++) {
            tile_bytes count = compare_group(probes, first + p, 0, table, planes).sum;
            UNROLLED for (int v = 0; v < TILE_VBYTES; v++) {
                vbyte least = lesser_bytes(best.part[v], count.part[v]);
                index.part[v] = choose_bytes((vbyte)(least == best.part[v]), index.part[v],
                                             splat_byte((uint8_t)p));
                best.part[v] = least;
            }
        }
        const tile_bytes after = best, chosen = index;
        const uint8_t *was = (const uint8_t *)&before, *is = (const uint8_t *)&after;
        const uint8_t *offsets = (const uint8_t *)&chosen;
        if (first == 0)
            for (int r = 0; r < CC_TILE; r++) labels[r] = offsets[r];
        else
            for (int r = 0; r < CC_TILE; r++)
                if (is[r] < was[r]) labels[r] = first + offsets[r];
    }
    if (!costs) return;
    const tile_bytes least = best;
    double scale = table->layout->groups[0].weight * probes->metric->spec.mismatch_cost;
    for (int v = 0; v < TILE_VREALS; v++)
        ((vreal *)costs)[v] = scale * widen((const uint8_t *)&least + v * LANES);
}

/* Four chains of comparisons run side by side. */
INLINE void keep_nearest(double block[][CC_TILE], int64_t first, int n, vreal *costs,
                         vreal *indices, bool fixed_seconds, vreal *seconds) {
    for (int at = 0; at < TILE_VREALS; at += 4) {
        vreal best[4], index[4], second[4], probe = splat((double)first);
        UNROLLED for (int v = 0; v < 4; v++) {
            best[v] = costs[at + v];
            index[v] = indices[at + v];
            second[v] = fixed_seconds ? seconds[at + v] : probe;
        }
        for (int p = 0; p < n; p++, probe += 1) {
            UNROLLED for (int v = 0; v < 4; v++) {
                vreal cost = ((vreal *)block[p])[at + v];
                second[v] = lesser(second[v], greater(cost, best[v]));
                index[v] = choose((vmask)(cost < best[v]), probe, index[v]);
                best[v] = lesser(cost, best[v]);
            }
        }
        UNROLLED for (int v = 0; v < 4; v++) {
            costs[at + v] = best[v];
            indices[at + v] = index[v];
            if (fixed_seconds) seconds[at + v] = second[v];
        }
    }
}

void KERNEL(keep_least)(double distances[][CC_TILE], int64_t first, int n, double least[CC_TILE],
                        double indices[CC_TILE]) {
    keep_nearest(distances, first, n, (vreal *)least, (vreal *)indices, false, NULL);
}

void KERNEL(nearest)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                     int32_t labels[CC_TILE], double *costs, double *margins) {
    if (cc_sum_is_count(probes->metric)) {
        nearest_by_count(probes, table, tile, labels, costs);
        return;
    }
    if (probes->rounded) {
        uint8_t all[CC_TILE];
        for (int r = 0; r < CC_TILE; r++) all[r] = (uint8_t)r, labels[r] = 0;
        if (costs) memset(costs, 0, CC_TILE * sizeof *costs);
        KERNEL(nearest_rounded)(probes, table, tile, all, cc_rows_in_tile(table->n_rows, tile),
                                labels, costs, margins);
        return;
    }
    if (probes->floats && probes->floats->in_use && !table->number_gaps &&
        KERNEL(nearest_floats)(probes, table, tile, labels, costs, margins))
        return;
    _Alignas(64) double block[CC_BATCH][CC_TILE], indices[CC_TILE] = {0}, unwanted[CC_TILE];
    if (!costs) costs = unwanted;
    vreal *best = (vreal *)costs, *seconds = (vreal *)margins;
    for (int v = 0; v < TILE_VREALS; v++) best[v] = splat(INFINITY);
    for (int v = 0; margins && v < TILE_VREALS; v++) seconds[v] = splat(INFINITY);
    for (int64_t first = 0; first < probes->count; first += CC_BATCH) {
        int n = (int)cc_min(CC_BATCH, probes->count - first);
        KERNEL(measure)(probes, first, n, table, tile, block);
        if (margins)
            keep_nearest(block, first, n, best, (vreal *)indices, true, seconds);
        else
            KERNEL(keep_least)(block, first, n, costs, indices);
    }
    for (int r = 0; r < CC_TILE; r++) labels[r] = (int32_t)indices[r];
    for (int v = 0; margins && v < TILE_VREALS; v++) /* with room for all rounding */
        seconds[v] = root(seconds[v]) * (1 - 1e-7) - root(best[v]);
}

cc_potential KERNEL(lower)(const double a[CC_TILE], const double b[CC_TILE],
                           const double weights[CC_TILE], double lower[CC_TILE]) {
    /* Eight running sums at any width, so that every target adds in the same order. */
    enum { CHAINS = 8 / LANES };
    vreal sums[CHAINS] = {0}, largest[CHAINS] = {0};
    UNROLLED for (int first = 0; first < TILE_VREALS; first += CHAINS) {
        UNROLLED for (int c = 0; c < CHAINS; c++) {
            int v = first + c;
            vreal least = lesser(((const vreal *)a)[v], ((const vreal *)b)[v]);
            vreal weighted = least * ((const vreal *)weights)[v];
            ((vreal *)lower)[v] = least;
            sums[c] += weighted;
            largest[c] = greater(largest[c], weighted);
        }
    }
    cc_potential potential = {0};
    UNROLLED for (int i = 0; i < 8; i++) {
        double candidate = largest[i / LANES][i % LANES];
        potential.sum += sums[i / LANES][i % LANES];
        potential.largest = candidate > potential.largest ? candidate : potential.largest;
    }
    return potential;
}
