/* Vectors at the target's native width. Arithmetic and comparison use the compiler's vector
 * extensions; this header adds the operations that those lack or compile badly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "table/table.h"

#if defined(CC_TARGET_AVX2)
#include <immintrin.h>
#define CC_VECTOR_BYTES 32
#elif defined(CC_TARGET_NEON)
#include <arm_neon.h>
#define CC_VECTOR_BYTES 16
#else
#define CC_VECTOR_BYTES 16
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* Makes the compiler work out a pointer once, where it would spread the arithmetic over each use.
 */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* These may alias any memory at any alignment, so a cast of a pointer is a load or a store. */
#define CC_VECTOR __attribute__((vector_size(CC_VECTOR_BYTES), aligned(1), may_alias))
typedef uint8_t vbyte CC_VECTOR;
typedef uint16_t vword CC_VECTOR;
typedef double vreal CC_VECTOR;
typedef int64_t vmask CC_VECTOR;
typedef float vfloat CC_VECTOR;
typedef int32_t vint CC_VECTOR;

enum {
    LANES = CC_VECTOR_BYTES / sizeof(double),
    TILE_VBYTES = CC_TILE / CC_VECTOR_BYTES,
    TILE_VREALS = CC_TILE / LANES,
};

INLINE vbyte splat_byte(uint8_t x) { return (vbyte){0} + x; }
INLINE vreal splat(double x) { return x - (vreal){0}; } /* adding 0 would cost an instruction */
INLINE vreal keep(vmask mask, vreal x) { return (vreal)(mask & (vmask)x); }
INLINE vreal magnitude(vreal x) { return (vreal)((vmask)x & INT64_MAX); }

/* choose(mask, a, b) is mask ? a : b; the lesser and greater of NaN are unspecified. lane_bits
 * has one bit for each lane of a comparison, the first lane lowest. lesser_unless is b where a flag
 * is 255 or a is NaN, and the lesser where it is 0. */
#if defined(CC_TARGET_AVX2)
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
#else
INLINE uint64_t lane_bits(vmask mask) { return (uint64_t)((mask[0] & 1) | (mask[1] & 2)); }
INLINE vreal choose(vmask mask, vreal a, vreal b) {
    return (vreal)((mask & (vmask)a) | (~mask & (vmask)b));
}
INLINE vbyte choose_bytes(vbyte mask, vbyte a, vbyte b) { return (mask & a) | (~mask & b); }
INLINE vreal widen(const uint8_t *bytes) { return (vreal){bytes[0], bytes[1]}; }
INLINE vreal widen_words(const void *words) {
    uint16_t pair[2];
    memcpy(pair, words, sizeof pair);
    return (vreal){pair[0], pair[1]};
}
INLINE vint widen_to_ints(const uint8_t *bytes) {
    return (vint){bytes[0], bytes[1], bytes[2], bytes[3]};
}
INLINE vmask is_zero(const uint8_t *bytes) { return (vmask)(widen(bytes) == 0); }
INLINE vreal lesser_unless(const uint8_t *flags, vreal a, vreal b) {
    return choose((vmask)(a < b) & is_zero(flags), a, b);
}
INLINE vword multiply_high(vword a, vword b) {
    for (int i = 0; i < CC_VECTOR_BYTES / 2; i++) a[i] = (uint16_t)((uint32_t)a[i] * b[i] >> 16);
    return a;
}
INLINE vreal rotate_up(vreal x) { return (vreal){x[1], x[0]}; }
INLINE vreal with_first_lane(vreal x, vreal of) { return (vreal){of[0], x[1]}; }
INLINE bool any(vmask mask) { return (mask[0] | mask[1]) != 0; }
INLINE void transpose(vreal v[LANES]) {
    vreal low = {v[0][0], v[1][0]}, high = {v[0][1], v[1][1]};
    v[0] = low;
    v[1] = high;
}
#if defined(CC_TARGET_NEON)
INLINE vreal multiply_add(vreal a, vreal b, vreal c) { return vfmaq_f64(c, a, b); }
INLINE vreal lesser(vreal a, vreal b) { return vminq_f64(a, b); }
INLINE vreal greater(vreal a, vreal b) { return vmaxq_f64(a, b); }
INLINE vreal root(vreal x) { return vsqrtq_f64(x); }
INLINE vbyte lesser_bytes(vbyte a, vbyte b) { return vminq_u8(a, b); }
INLINE vword lesser_words(vword a, vword b) { return vminq_u16(a, b); }
INLINE uint16_t least_word(vword a) { return vminvq_u16(a); }
#else
INLINE vreal multiply_add(vreal a, vreal b, vreal c) { return a * b + c; }
INLINE vreal lesser(vreal a, vreal b) { return choose((vmask)(a < b), a, b); }
INLINE vreal greater(vreal a, vreal b) { return choose((vmask)(a > b), a, b); }
INLINE vreal root(vreal x) { return (vreal){__builtin_sqrt(x[0]), __builtin_sqrt(x[1])}; }
INLINE vbyte lesser_bytes(vbyte a, vbyte b) { return choose_bytes((vbyte)(a < b), a, b); }
INLINE vword lesser_words(vword a, vword b) { return b ^ ((a ^ b) & (vword)(a < b)); }
INLINE uint16_t least_word(vword a) {
    uint16_t least = UINT16_MAX;
    for (int i = 0; i < CC_VECTOR_BYTES / 2; i++) least = a[i] < least ? a[i] : least;
    return least;
}
#endif
#endif
INLINE vword greater_words(vword a, vword b) { return a ^ b ^ lesser_words(a, b); }

/* Single precision, for filters. */
INLINE vfloat splat_float(float x) { return x - (vfloat){0}; }
#if defined(CC_TARGET_AVX2)
INLINE vfloat narrow_reals(vreal low, vreal high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}
INLINE vfloat multiply_add_floats(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vfloat lesser_floats(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
INLINE vfloat greater_floats(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
#else
INLINE vfloat narrow_reals(vreal low, vreal high) {
    return (vfloat){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}
#if defined(CC_TARGET_NEON)
INLINE vfloat multiply_add_floats(vfloat a, vfloat b, vfloat c) { return vfmaq_f32(c, a, b); }
#else
INLINE vfloat multiply_add_floats(vfloat a, vfloat b, vfloat c) { return a * b + c; }
#endif
INLINE vfloat lesser_floats(vfloat a, vfloat b) {
    return (vfloat)choose_bytes((vbyte)(a < b), (vbyte)a, (vbyte)b);
}
INLINE vfloat greater_floats(vfloat a, vfloat b) {
    return (vfloat)choose_bytes((vbyte)(a > b), (vbyte)a, (vbyte)b);
}
#endif
