/* The operations of simd.h on 64 bytes. Comparisons land in mask registers, and the compiler keeps
 * them there only while it sees plain bitwise operations. */
#pragma once

#include <immintrin.h>

INLINE vbyte add_equal(vbyte counts, vbyte a, vbyte b) {
    return (vbyte)_mm512_mask_sub_epi8((__m512i)counts,
                                       _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b),
                                       (__m512i)counts, _mm512_set1_epi8(-1));
}
INLINE vreal multiply_add(vreal a, vreal b, vreal c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vreal choose(vmask mask, vreal a, vreal b) {
    return (vreal)((mask & (vmask)a) | (~mask & (vmask)b));
}
INLINE vreal lesser(vreal a, vreal b) { return _mm512_min_pd(a, b); }
INLINE vreal greater(vreal a, vreal b) { return _mm512_max_pd(a, b); }
INLINE vreal root(vreal x) { return _mm512_sqrt_pd(x); }
INLINE vreal widen(const uint8_t *bytes) {
    return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadu_si64(bytes)));
}
INLINE vreal widen_words(const void *words) {
    return _mm512_cvtepi64_pd(_mm512_cvtepu16_epi64(_mm_loadu_si128(words)));
}
INLINE vint widen_to_ints(const uint8_t *bytes) {
    return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
}
INLINE vmask is_zero(const uint8_t *bytes) {
    return (vmask)_mm512_cvtepu8_epi64(_mm_loadu_si64(bytes)) == 0;
}
/* A flag widens to the bits of NaN, for which this minimum gives its second operand. */
INLINE vreal lesser_unless(const uint8_t *flags, vreal a, vreal b) {
    return lesser((vreal)((vmask)a | (vmask)_mm512_cvtepi8_epi64(_mm_loadu_si64(flags))), b);
}
INLINE vword multiply_high(vword a, vword b) {
    return (vword)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
}
INLINE vbyte lesser_bytes(vbyte a, vbyte b) {
    return (vbyte)_mm512_min_epu8((__m512i)a, (__m512i)b);
}
INLINE vbyte choose_bytes(vbyte mask, vbyte a, vbyte b) { return (mask & a) | (~mask & b); }
INLINE vreal splat_least(vreal x) {
    x = lesser(x, _mm512_shuffle_f64x2(x, x, 0x4e));
    x = lesser(x, _mm512_permutex_pd(x, 0x4e));
    return lesser(x, _mm512_permute_pd(x, 0x55));
}
INLINE bool any(vmask mask) { return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0; }
/* Swaps single lanes, and then twice pairs of lanes. */
INLINE void transpose(vreal v[LANES]) {
    vreal a[LANES], b[LANES];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
        a[i] = _mm512_unpacklo_pd(v[i], v[i + 1]);
        a[i + 1] = _mm512_unpackhi_pd(v[i], v[i + 1]);
    }
    UNROLLED for (int j = 0; j < 4; j++) {
        const int i = j / 2 * 4 + j % 2;
        b[i] = _mm512_shuffle_f64x2(a[i], a[i + 2], 0x88);
        b[i + 2] = _mm512_shuffle_f64x2(a[i], a[i + 2], 0xdd);
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        v[i] = _mm512_shuffle_f64x2(b[i], b[i + 4], 0x88);
        v[i + 4] = _mm512_shuffle_f64x2(b[i], b[i + 4], 0xdd);
    }
}
INLINE vword lesser_words(vword a, vword b) {
    return (vword)_mm512_min_epu16((__m512i)a, (__m512i)b);
}
INLINE uint16_t least_word(vword a) {
    const __m256i half = _mm256_min_epu16(_mm512_castsi512_si256((__m512i)a),
                                          _mm512_extracti64x4_epi64((__m512i)a, 1));
    const __m128i quarter =
        _mm_min_epu16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(quarter));
}
INLINE uint64_t lane_bits(vmask mask) { return _mm512_movepi64_mask((__m512i)mask); }
INLINE vfloat narrow_reals(vreal low, vreal high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}
INLINE vfloat multiply_add_floats(vfloat a, vfloat b, vfloat c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vfloat lesser_floats(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
INLINE vfloat greater_floats(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
