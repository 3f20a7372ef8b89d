/* Sums over rows whose cells point into tables. Nothing is fused, so every target agrees. */
#define CC_SHORT_VECTORS
#include "kernels/simd.h"
#include "kernels/target.h"

typedef int32_t vplace CC_VECTOR;
enum { PLACE_LANES = CC_VECTOR_BYTES / sizeof(int32_t) };

void KERNEL(mix_tables)(const double *tables, const double *factors, int64_t n_tables, int64_t size,
                        double *out) {
    enum { VECTORS = CC_BATCH / LANES };
    for (int64_t at = 0; at < size; at += CC_BATCH) {
        vreal sums[VECTORS] = {0};
        for (int64_t t = 0; t < n_tables; t++) {
            const vreal *terms = (const vreal *)(tables + t * size + at);
            UNROLLED for (int v = 0; v < VECTORS; v++)
                sums[v] += factors[t] * terms[v];
        }
        UNROLLED for (int v = 0; v < VECTORS; v++)
            ((vreal *)(out + at))[v] = sums[v];
    }
}

INLINE void add_terms(cc_placed_rows set, const double *table, int fixed_width, double *sums) {
    for (const int64_t *row = set.rows; row < set.rows + set.n_rows; row++) {
        const int32_t *places = set.places + *row * set.stride;
        vreal found[CC_WIDEST_TERMS / LANES] = {0}, *own = (vreal *)(sums + *row * fixed_width);
        for (int64_t j = 0; j < set.n_columns; j++) {
            const vreal *terms = (const vreal *)(table + places[j]);
            OPAQUE(terms);
            UNROLLED for (int v = 0; v < fixed_width / LANES; v++)
                found[v] += terms[v];
        }
        UNROLLED for (int v = 0; v < fixed_width / LANES; v++)
            own[v] += found[v];
    }
}

void KERNEL(add_terms)(const cc_placed_rows *set, const double *table, int width, double *sums) {
    switch (width) {
    case 8: add_terms(*set, table, 8, sums); break;
    case 16: add_terms(*set, table, 16, sums); break;
    case 24: add_terms(*set, table, 24, sums); break;
    default: add_terms(*set, table, CC_WIDEST_TERMS, sums);
    }
}

void KERNEL(compare_places)(const cc_placed_rows *rows, int64_t query, int64_t first_column,
                            cc_pair_counts *out) {
    const cc_placed_rows set = *rows;
    const vplace *own = (const vplace *)(set.places + query * set.stride);
    vplace lanes;
    UNROLLED for (int lane = 0; lane < PLACE_LANES; lane++)
        lanes[lane] = lane;
    for (int64_t i = 0; i < set.n_rows; i++) {
        const vplace *other = (const vplace *)(set.places + set.rows[i] * set.stride);
        vplace counts = {0}, past = lanes + (int32_t)(1 - first_column);
        for (int64_t v = 0; v < set.stride / PLACE_LANES; v++, past += (int32_t)PLACE_LANES) {
            const vplace a = own[v], b = other[v], a_gap = a == 0, b_gap = b == 0;
            counts += (a_gap & b_gap & (past > 0) & -0x10000) + ((a == b) | a_gap | b_gap);
        }
        int32_t total = 0;
        UNROLLED for (int lane = 0; lane < PLACE_LANES; lane++)
            total -= counts[lane];
        /* The padding counts as gaps in both rows. */
        out[i] = (cc_pair_counts){(uint16_t)(set.stride - (total & 0xffff)),
                                  (uint16_t)((total >> 16) - (set.stride - set.n_columns))};
    }
}
