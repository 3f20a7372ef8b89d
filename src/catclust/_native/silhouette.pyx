"""Silhouettes."""

from libc.stdint cimport int32_t

from catclust._native.core cimport (
    catclust_options, catclust_source, catclust_status, catclust_table,
)
from catclust._native.distance cimport Source
from catclust._native.runtime cimport Call
from catclust._native.table cimport Tiles, data_or_null, expect

import numpy as np


cdef extern from "algorithms/silhouette/silhouette.h" nogil:
    catclust_status cc_silhouettes(
        const catclust_source *, const int32_t *, int32_t, const double *, double *,
        const catclust_options *)
    bint cc_gaps_are_few(const catclust_table *)


def gaps_are_few(Tiles tiles not None):
    return cc_gaps_are_few(tiles.handle)


def silhouettes(
    Source source not None, const int32_t[::1] labels not None, int32_t n_clusters,
    const double[::1] weights,
):
    expect(len(labels) == source.n_rows)
    cdef double[::1] out = np.empty(source.n_rows)
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef Call call = Call()
    with nogil:
        status = cc_silhouettes(
            &source.source, &labels[0], n_clusters, row_weights, &out[0], &call.options)
    call.check(status)
    return out.base
