/* exp and log over vectors, good to 13 digits or more. */
#pragma once

#include <math.h>

#include "kernels/simd.h"

typedef uint64_t vbits CC_VECTOR;

/* Splits the terms into even and odd ones, which halves the chain of dependent operations. */
INLINE vreal polynomial(vreal x, const double *coefficients, int fixed_pairs) {
    vreal square = x * x;
    vreal even = splat(coefficients[2 * fixed_pairs - 2]);
    vreal odd = splat(coefficients[2 * fixed_pairs - 1]);
    UNROLLED for (int pair = fixed_pairs - 2; pair >= 0; pair--) {
        even = multiply_add(even, square, splat(coefficients[2 * pair]));
        odd = multiply_add(odd, square, splat(coefficients[2 * pair + 1]));
    }
    return multiply_add(odd, x, even);
}

/* For x <= 0. It is 0 below -500, so that no later product is slowed by being subnormal. */
INLINE vreal exponential(vreal x) {
    static const double TAYLOR[] = {1,          1,           1. / 2,       1. / 6,
                                    1. / 24,    1. / 120,    1. / 720,     1. / 5040,
                                    1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800};
    const vreal rounder = splat(0x1.8p52 + 1023); /* leaves a biased exponent in the low bits */
    vreal bounded = greater(x, splat(-500));
    vreal shifted = multiply_add(bounded, splat(M_LOG2E), rounder);
    vreal rest = multiply_add(shifted - rounder, splat(-M_LN2), bounded);
    return keep((vmask)(x > -500), polynomial(rest, TAYLOR, 6) * (vreal)((vbits)shifted << 52));
}

/* Writes x > 0 as a power of 2 times a mantissa between the roots of 1/2 and 2. */
INLINE vreal mantissa_of(vreal x, vreal *exponent) {
    const vbits least = (vbits)splat(M_SQRT1_2), bits = (vbits)x + ((vbits)splat(1) - least);
    *exponent = (vreal)(bits >> 52 | (vbits)splat(0x1p52)) - (0x1p52 + 1023);
    return (vreal)((bits << 12 >> 12) + least);
}

/* For x > 0, by the series of atanh. */
INLINE vreal logarithm(vreal x) {
    static const double SERIES[] = {2,       2. / 3,  2. / 5,  2. / 7,  2. / 9,
                                    2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
    vreal exponent, mantissa = mantissa_of(x, &exponent), s = (mantissa - 1) / (mantissa + 1);
    return multiply_add(exponent, splat(M_LN2), s * polynomial(s * s, SERIES, 5));
}

/* ln(1 + x) for x > -1, however small; infinity gives a finite result. No operation is fused, so
 * every target gives the same bits. */
INLINE vreal log_one_plus(vreal x) {
    vreal exponent, mantissa = mantissa_of(x + 1, &exponent);
    vreal f = choose((vmask)(exponent == 0), x, mantissa - 1);
    vreal s = f / (f + 2), z = s * s, z2 = z * z;
    vreal low = (2 + 2. / 3 * z) + z2 * (2. / 5 + 2. / 7 * z);
    vreal high = (2. / 9 + 2. / 11 * z) + z2 * (2. / 13 + 2. / 15 * z);
    return exponent * M_LN2 + s * (low + z2 * z2 * high);
}
