/* The three primitives that every metric is made of: count equal bytes, sum table look-ups, and
 * sum numeric differences. Arguments called "fixed" must be constants at the call. */
#pragma once

#include "kernels/probes.h"
#include "kernels/simd.h"

typedef struct {
    vbyte part[TILE_VBYTES];
} tile_bytes;

/* For each of the first `fixed_n` vectors of rows at `planes`, the columns of the group in which it
 * holds the sought code. */
INLINE tile_bytes count_equal(const cc_group *group, const uint8_t *planes, const uint8_t *sought,
                              int fixed_n) {
    const vbyte *cells = (const vbyte *)(planes + group->plane * CC_TILE);
    sought += group->plane;
    tile_bytes count = {0};
#pragma GCC unroll 2
    for (int j = 0; j < group->n_narrow; j++, cells += TILE_VBYTES) {
        vbyte code = splat_byte(*sought++);
        UNROLLED for (int v = 0; v < fixed_n; v++)
            count.part[v] = add_equal(count.part[v], cells[v], code);
    }
    for (int j = 0; j < group->n_wide; j++) {
        tile_bytes differ = {0};
        UNROLLED for (int plane = 0; plane < CC_WIDE_PLANES; plane++, cells += TILE_VBYTES) {
            vbyte code = splat_byte(*sought++);
            UNROLLED for (int v = 0; v < fixed_n; v++)
                differ.part[v] |= cells[v] ^ code;
        }
        UNROLLED for (int v = 0; v < fixed_n; v++)
            count.part[v] = add_equal(count.part[v], differ.part[v], (vbyte){0});
    }
    return count;
}

INLINE void add_lookups(cc_place place, bool fixed_wide, const uint8_t *rows, const double *table,
                        int fixed_vectors, vreal sums[][LANES]) {
    const uint8_t *cells = rows + place.plane * CC_TILE;
    const double *levels = table + place.slot * CC_BATCH;
    OPAQUE(cells);
    OPAQUE(levels);
    UNROLLED for (int r = 0; r < LANES; r++) {
        int64_t code = fixed_wide ? cc_read_wide(cells + r, CC_TILE) : cells[r];
        const vreal *terms = (const vreal *)(levels + code * CC_BATCH);
        OPAQUE(terms);
        UNROLLED for (int v = 0; v < fixed_vectors; v++)
            sums[v][r] += terms[v];
    }
}

/* Sets out[p][r] to the sum of table[slot of the cell][p]. Probes lie across the lanes, so a cell
 * costs one load and one add per vector; the sums are then turned to lie along the rows. */
INLINE void sum_lookups(const catclust_layout *layout, const uint8_t *planes, const double *table,
                        int fixed_vectors, int n_probes, double out[][CC_TILE]) {
    for (int first = 0; first < CC_TILE; first += LANES) {
        vreal sums[CC_BATCH / LANES][LANES] = {0};
        for (int64_t j = 0; j < layout->n_narrow; j++)
            add_lookups(layout->places[j], false, planes + first, table, fixed_vectors, sums);
        for (int64_t j = layout->n_narrow; j < layout->n_categories; j++)
            add_lookups(layout->places[j], true, planes + first, table, fixed_vectors, sums);
        UNROLLED for (int v = 0; v < fixed_vectors; v++) {
            transpose(sums[v]);
            UNROLLED for (int p = 0; p < LANES; p++)
                if (v * LANES + p < n_probes) *(vreal *)&out[v * LANES + p][first] = sums[v][p];
        }
    }
}

static inline void look_up_levels(const catclust_layout *layout, const uint8_t *planes,
                                  const double *table, int n, double out[][CC_TILE]) {
    if (n <= LANES)
        sum_lookups(layout, planes, table, 1, n, out);
    else
        sum_lookups(layout, planes, table, CC_BATCH / LANES, n, out);
}

/* A run of a tile's numbers: as many as stay in the fastest cache while each probe reads them. */
enum { WIDENED_NUMBERS = 16 };

typedef struct {
    int64_t first, count;
    const double *cells;
} number_run;

INLINE number_run read_numbers(const catclust_table *table, int64_t tile, int64_t first,
                               double scratch[WIDENED_NUMBERS * CC_TILE]) {
    int64_t count = table->layout->n_numbers - first;
    if (table->scales || count > 2 * WIDENED_NUMBERS) count = cc_min(count, WIDENED_NUMBERS);
    return (number_run){first, count, cc_tile_numbers(table, tile, first, count, scratch)};
}

typedef enum { ABSOLUTE, SQUARE, WEIGHTED_SQUARE, OBSERVED } numeric_term;

INLINE vreal add_difference(vreal sum, vreal delta, vreal coefficient, numeric_term term,
                            bool fixed_gaps) {
    vmask observed = (vmask)(delta == delta);
    if (fixed_gaps) delta = keep(observed, delta);
    switch (term) {
    case ABSOLUTE: return multiply_add(magnitude(delta), coefficient, sum);
    case SQUARE: return multiply_add(delta, delta, sum);
    case WEIGHTED_SQUARE: return multiply_add(delta * delta, coefficient, sum);
    default: return sum + keep(observed, coefficient);
    }
}

/* A missing difference stays missing. */
INLINE vreal shorter_way(vreal delta, double period) {
    vreal direct = magnitude(delta), around = period - direct;
    return choose((vmask)(around < direct), around, direct);
}

/* Adds coefficient * term(x - y) over the numbers to out[p][r], or with `overwrite` sets it. Eight
 * sums stay in registers: more probes share each load, and fewer take more rows at a time. */
INLINE void sum_differences(const double *numbers, int64_t n_numbers, const double *probes,
                            int64_t stride, const double *coefficients, const double *periods,
                            numeric_term fixed_term, bool fixed_gaps, int fixed_probes,
                            bool overwrite, double out[][CC_TILE]) {
    enum { SUMS = 8, RUN_BYTES = WIDENED_NUMBERS * CC_TILE * sizeof(double) };
    const int vectors = SUMS / fixed_probes;
    for (int first = 0; first < CC_TILE; first += vectors * LANES) {
        vreal sums[SUMS] = {0};
        if (!overwrite) {
            UNROLLED for (int s = 0; s < SUMS; s++)
                sums[s] = ((const vreal *)&out[s / vectors][first])[s % vectors];
        }
        for (int64_t j = 0; j < n_numbers; j++) {
            const vreal *cells = (const vreal *)(numbers + j * CC_TILE + first);
            vreal coefficient = splat(coefficients[j]);
            /* No hardware foresees reading down the columns of the next run. */
            for (int at = 0; fixed_probes > 1 && at < vectors * CC_VECTOR_BYTES; at += 64)
                __builtin_prefetch((const void *)((uintptr_t)cells + RUN_BYTES + at), 0, 2);
            UNROLLED for (int s = 0; s < SUMS; s++) {
                vreal delta = splat(probes[s / vectors * stride + j]) - cells[s % vectors];
                if (periods) delta = shorter_way(delta, periods[j]);
                sums[s] = add_difference(sums[s], delta, coefficient, fixed_term, fixed_gaps);
            }
        }
        UNROLLED for (int s = 0; s < SUMS; s++)
            ((vreal *)&out[s / vectors][first])[s % vectors] = sums[s];
    }
}
