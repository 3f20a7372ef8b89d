"""The search for medoids."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from catclust._native.core cimport (
    CATCLUST_MEDOIDS_BUILD, CATCLUST_MEDOIDS_PLUS_PLUS, CATCLUST_MEDOIDS_RANDOM,
    catclust_medoid_result, catclust_medoid_spec, catclust_options, catclust_source,
    catclust_status,
)
from catclust._native.distance cimport Source
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null, expect

import numpy as np


cdef extern from "algorithms/kmedoids/kmedoids.h" nogil:
    catclust_status cc_find_medoids(
        const catclust_source *, const double *, const catclust_medoid_spec *, int64_t *,
        catclust_medoid_result *, const catclust_options *)


cdef dict STARTS = {
    "build": CATCLUST_MEDOIDS_BUILD,
    "k-medoids++": CATCLUST_MEDOIDS_PLUS_PLUS,
    "random": CATCLUST_MEDOIDS_RANDOM,
}


def find_medoids(
    Source source not None, const double[::1] weights, int32_t k, *, given, str first_start,
    str later_start, int32_t n_runs, bint eager, int32_t max_iter, uint64_t seed,
    double spare_bytes,
):
    cdef const int64_t[::1] rows = np.ascontiguousarray(given, np.int64)
    expect(k > 0 and len(rows) <= k)
    cdef catclust_medoid_spec plan = catclust_medoid_spec(
        k, &rows[0], <int32_t>len(rows), STARTS[first_start], STARTS[later_start], n_runs, eager,
        max_iter, seed, spare_bytes)
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef int64_t[::1] medoids = np.empty(k, np.int64)
    cdef catclust_medoid_result result
    cdef Call call = Call()
    with nogil:
        status = cc_find_medoids(
            &source.source, row_weights, &plan, &medoids[0], &result, &call.options)
    call.check(status)
    return np.sort(medoids.base[:result.n_medoids]), result.n_iterations
