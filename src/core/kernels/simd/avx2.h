/* The operations of simd.h on 32 bytes. */
#pragma once

#include <immintrin.h>

INLINE vbyte add_equal(vbyte counts, vbyte a, vbyte b) { return counts - (vbyte)(a == b); }
INLINE vreal multiply_add(vreal a, vreal b, vreal c) { return _mm256_fmadd_pd(a, b, c); }
INLINE vreal choose(vmask mask, vreal a, vreal b) { return _mm256_blendv_pd(b, a, (__m256d)mask); }
INLINE vreal lesser(vreal a, vreal b) { return _mm256_min_pd(a, b); }
INLINE vreal greater(vreal a, vreal b) { return _mm256_max_pd(a, b); }
INLINE vreal root(vreal x) { return _mm256_sqrt_pd(x); }
INLINE vreal widen(const uint8_t *bytes) {
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadu_si32(bytes)));
}
INLINE vreal widen_words(const void *words) {
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadu_si64(words)));
}
INLINE vint widen_to_ints(const uint8_t *bytes) {
    return (vint)_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes));
}
INLINE vmask is_zero(const uint8_t *bytes) {
    return (vmask)_mm256_cvtepu8_epi64(_mm_loadu_si32(bytes)) == 0;
}
/* A flag widens to the bits of NaN, for which this minimum gives its second operand. */
INLINE vreal lesser_unless(const uint8_t *flags, vreal a, vreal b) {
    return lesser((vreal)((vmask)a | (vmask)_mm256_cvtepi8_epi64(_mm_loadu_si32(flags))), b);
}
INLINE vword multiply_high(vword a, vword b) {
    return (vword)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}
INLINE vbyte lesser_bytes(vbyte a, vbyte b) {
    return (vbyte)_mm256_min_epu8((__m256i)a, (__m256i)b);
}
INLINE vbyte choose_bytes(vbyte mask, vbyte a, vbyte b) {
    return (vbyte)_mm256_blendv_epi8((__m256i)b, (__m256i)a, (__m256i)mask);
}
INLINE vreal splat_least(vreal x) {
    x = lesser(x, _mm256_permute2f128_pd(x, x, 1));
    return lesser(x, _mm256_permute_pd(x, 5));
}
INLINE vreal rotate_up(vreal x) { return _mm256_permute4x64_pd(x, 0x93); }
INLINE vreal with_first_lane(vreal x, vreal of) { return _mm256_blend_pd(x, of, 1); }
INLINE bool any(vmask mask) { return _mm256_movemask_epi8((__m256i)mask) != 0; }
INLINE void transpose(vreal v[LANES]) {
    vreal a = _mm256_unpacklo_pd(v[0], v[1]), b = _mm256_unpackhi_pd(v[0], v[1]);
    vreal c = _mm256_unpacklo_pd(v[2], v[3]), d = _mm256_unpackhi_pd(v[2], v[3]);
    v[0] = _mm256_permute2f128_pd(a, c, 0x20);
    v[1] = _mm256_permute2f128_pd(b, d, 0x20);
    v[2] = _mm256_permute2f128_pd(a, c, 0x31);
    v[3] = _mm256_permute2f128_pd(b, d, 0x31);
}
INLINE vword lesser_words(vword a, vword b) {
    return (vword)_mm256_min_epu16((__m256i)a, (__m256i)b);
}
INLINE uint16_t least_word(vword a) {
    __m128i low = _mm256_castsi256_si128((__m256i)a),
            high = _mm256_extracti128_si256((__m256i)a, 1);
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu16(low, high)));
}
INLINE uint64_t lane_bits(vmask mask) { return (uint32_t)_mm256_movemask_pd((__m256d)mask); }
INLINE vfloat narrow_reals(vreal low, vreal high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}
INLINE vfloat multiply_add_floats(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vfloat lesser_floats(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
INLINE vfloat greater_floats(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
