/* Reading the caller's strided, possibly unaligned values. */
#pragma once

#include <string.h>

#include "catclust/table.h"

#define CC_READ_AS(type)                                                                           \
    for (int i = 0; i < count; i++, bytes += vector.stride) {                                      \
        type value;                                                                                \
        memcpy(&value, bytes, sizeof value);                                                       \
        out[i] = (double)value;                                                                    \
    }                                                                                              \
    return

static inline void cc_read_vector(catclust_vector vector, int64_t first, int count, double *out) {
    const char *bytes = (const char *)vector.data + first * vector.stride;
    switch (vector.dtype) {
    case CATCLUST_UINT8: CC_READ_AS(uint8_t);
    case CATCLUST_INT8: CC_READ_AS(int8_t);
    case CATCLUST_UINT16: CC_READ_AS(uint16_t);
    case CATCLUST_INT16: CC_READ_AS(int16_t);
    case CATCLUST_UINT32: CC_READ_AS(uint32_t);
    case CATCLUST_INT32: CC_READ_AS(int32_t);
    case CATCLUST_UINT64: CC_READ_AS(uint64_t);
    case CATCLUST_INT64: CC_READ_AS(int64_t);
    case CATCLUST_FLOAT32: CC_READ_AS(float);
    default: CC_READ_AS(double);
    }
}

#undef CC_READ_AS
