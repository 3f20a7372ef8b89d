"""The phases of CACTUS."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t

from catclust._native.core cimport (
    catclust_layout, catclust_options, catclust_status, catclust_table,
)
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, expect

import numpy as np


cdef extern from "algorithms/cactus/cactus.h" nogil:
    ctypedef struct cc_connections:
        const float *strengths
        const int64_t *seeds
        int64_t n_seeds
        double bar

    ctypedef struct cc_claims:
        int32_t count
        const uint8_t *levels
        const int64_t *allowed
        const double *needed

    catclust_status cc_count_pairs(const catclust_table *, double *, const catclust_options *)
    catclust_status cc_grow_regions(
        const catclust_layout *, cc_connections, int64_t, uint8_t *, int64_t *,
        const catclust_options *)
    catclust_status cc_claim_rows(
        const catclust_table *, cc_claims, double *, int32_t *, const catclust_options *)


def count_pairs(Tiles tiles not None):
    cdef double[:, ::1] counts = np.zeros((tiles.layout.n_slots, tiles.layout.n_slots))
    cdef Call call = Call()
    with nogil:
        call.check(cc_count_pairs(tiles.handle, &counts[0, 0], &call.options))
    return counts.base


def grow_regions(
    Layout layout not None, const float[:, ::1] strengths not None,
    const int64_t[::1] seeds not None, double bar, int64_t capacity,
):
    expect(strengths.shape[0] == strengths.shape[1] == layout.n_slots)
    cdef cc_connections connections = cc_connections(&strengths[0, 0], &seeds[0], len(seeds), bar)
    cdef uint8_t[:, ::1] regions = np.zeros((capacity, layout.n_slots), np.uint8)
    cdef int64_t count
    cdef Call call = Call()
    with nogil:
        status = cc_grow_regions(
            layout.handle, connections, capacity, &regions[0, 0], &count, &call.options)
    call.check(status)
    return regions.base[:count].view(np.bool_) if count <= capacity else None


def claim_rows(
    Tiles tiles not None, const uint8_t[:, ::1] levels not None,
    const int64_t[::1] allowed not None, const double[::1] needed not None,
):
    expect(levels.shape[1] == tiles.layout.n_slots)
    expect(levels.shape[0] == len(allowed) == len(needed) <= INT32_MAX)
    cdef cc_claims claims = cc_claims(<int32_t>len(needed), &levels[0, 0], &allowed[0], &needed[0])
    cdef double[::1] weights = np.empty(claims.count)
    cdef int32_t[::1] labels = np.empty(tiles.n_rows, np.int32)
    cdef Call call = Call()
    with nogil:
        call.check(cc_claim_rows(tiles.handle, claims, &weights[0], &labels[0], &call.options))
    return labels.base, weights.base
