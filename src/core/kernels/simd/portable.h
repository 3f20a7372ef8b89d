/* The operations of simd.h on 16 bytes, with NEON where it is better than plain C. */
#pragma once

#if defined(CC_TARGET_NEON)
#include <arm_neon.h>
#endif

INLINE vbyte add_equal(vbyte counts, vbyte a, vbyte b) { return counts - (vbyte)(a == b); }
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
INLINE vreal splat_least(vreal x) { return splat(x[0] < x[1] ? x[0] : x[1]); }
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
