"""DBSCAN's passes and ROCK's merging."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from catclust._native.core cimport c_bool, catclust_options, catclust_source, catclust_status
from catclust._native.distance cimport Source
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null, expect

import numpy as np


cdef extern from "algorithms/dbscan.h" nogil:
    catclust_status cc_find_cores(
        const catclust_source *, double, const double *, double, c_bool *, const catclust_options *)
    catclust_status cc_find_components(
        const catclust_source *, double, const c_bool *, int32_t *, const catclust_options *)


cdef extern from "algorithms/rock/rock.h" nogil:
    ctypedef struct cc_rock_settings:
        double radius
        double exponent
        int64_t n_clusters
        int64_t large

    catclust_status cc_rock(
        const catclust_source *, const int64_t *, int64_t, cc_rock_settings, int64_t *,
        const catclust_options *)


def find_cores(Source source not None, double radius, const double[::1] weights, double least):
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef uint8_t[::1] is_core = np.empty(source.n_rows, bool)
    cdef Call call = Call()
    with nogil:
        status = cc_find_cores(
            &source.source, radius, row_weights, least, <c_bool *>&is_core[0], &call.options)
    call.check(status)
    return is_core.base


def find_components(Source source not None, double radius, const uint8_t[::1] is_member=None):
    expect(is_member is None or len(is_member) == source.n_rows)
    cdef const c_bool *flags = NULL
    if is_member is not None:
        flags = <const c_bool *>&is_member[0]
    cdef int32_t[::1] labels = np.empty(source.n_rows, np.int32)
    cdef Call call = Call()
    with nogil:
        call.check(cc_find_components(&source.source, radius, flags, &labels[0], &call.options))
    return labels.base


def rock(
    Source source not None, const int64_t[::1] starts not None, *, double radius, double exponent,
    int64_t n_clusters, int64_t large,
):
    cdef cc_rock_settings settings = cc_rock_settings(radius, exponent, n_clusters, large)
    cdef int64_t n_parts = len(starts) - 1
    cdef int64_t[::1] leaders = np.empty(source.n_rows, np.int64)
    cdef Call call = Call()
    with nogil:
        call.check(cc_rock(
            &source.source, &starts[0], n_parts, settings, &leaders[0], &call.options))
    return leaders.base
