/* Vectors at the target's native width. Arithmetic and comparison use the compiler's vector
 * extensions; this header adds the operations that those lack or compile badly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "table/table.h"

/* A source whose runs are too short to fill 64 bytes defines CC_SHORT_VECTORS first. */
#if defined(CC_TARGET_AVX512) && !defined(CC_SHORT_VECTORS)
#define CC_VECTOR_BYTES 64
#elif defined(CC_TARGET_AVX512) || defined(CC_TARGET_AVX2)
#define CC_VECTOR_BYTES 32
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
INLINE vfloat splat_float(float x) { return x - (vfloat){0}; }
INLINE vreal keep(vmask mask, vreal x) { return (vreal)(mask & (vmask)x); }
INLINE vreal magnitude(vreal x) { return (vreal)((vmask)x & INT64_MAX); }

/* choose(mask, a, b) is mask ? a : b; the lesser and greater of NaN are unspecified. lane_bits
 * has one bit for each lane of a comparison, the first lane lowest. lesser_unless is b where a flag
 * is 255 or a is NaN, and the lesser where it is 0. add_equal adds 1 where two bytes are equal. */
#if CC_VECTOR_BYTES == 64
#include "kernels/simd/avx512.h"
#elif CC_VECTOR_BYTES == 32
#include "kernels/simd/avx2.h"
#else
#include "kernels/simd/portable.h"
#endif

INLINE vword greater_words(vword a, vword b) { return a ^ b ^ lesser_words(a, b); }
