"""DBSCAN, HDBSCAN and ROCK's merging."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from catclust._native.core cimport (
    c_bool, catclust_condensed_cluster, catclust_condensed_tree, catclust_condensed_tree_free,
    catclust_hdbscan_spec, catclust_options, catclust_source, catclust_status,
)
from catclust._native.distance cimport Source
from catclust._native.neighbours cimport cc_route, route_of
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null

import numpy as np


cdef extern from "algorithms/dbscan.h" nogil:
    catclust_status cc_dbscan(
        const catclust_source *, const double *, double, double, cc_route, int32_t *, c_bool *,
        const catclust_options *)
    catclust_status cc_find_components(
        const catclust_source *, double, cc_route, int32_t *, const catclust_options *)


cdef extern from "algorithms/hdbscan/hdbscan.h" nogil:
    catclust_status cc_hdbscan(
        const catclust_source *, const double *, const catclust_hdbscan_spec *, int32_t *, double *,
        catclust_condensed_tree **, c_bool *, const catclust_options *)


cdef extern from "algorithms/rock/rock.h" nogil:
    ctypedef struct cc_rock_settings:
        double radius
        double exponent
        int64_t n_clusters
        int64_t large

    catclust_status cc_rock(
        const catclust_source *, const int64_t *, int64_t, cc_rock_settings, int64_t *,
        const catclust_options *)


def dbscan(
    Source source not None, const double[::1] weights, double radius, double min_samples,
    *, route="quickest",
):
    """Give each row's label, and whether it is core."""
    cdef cc_route way = route_of(route)
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef int32_t[::1] labels = np.empty(source.n_rows, np.int32)
    cdef uint8_t[::1] is_core = np.empty(source.n_rows, bool)
    cdef Call call = Call()
    with nogil:
        call.check(cc_dbscan(
            &source.source, row_weights, radius, min_samples, way, &labels[0],
            <c_bool *>&is_core[0], &call.options))
    return labels.base, is_core.base


def find_components(Source source not None, double radius, *, route="quickest"):
    cdef cc_route way = route_of(route)
    cdef int32_t[::1] labels = np.empty(source.n_rows, np.int32)
    cdef Call call = Call()
    with nogil:
        call.check(cc_find_components(&source.source, radius, way, &labels[0], &call.options))
    return labels.base


CONDENSED_CLUSTER = np.dtype([
    ("birth", "f8"), ("death", "f8"), ("size", "f8"), ("stability", "f8"),
    ("parent", "i4"), ("label", "i4"),
])


def hdbscan(
    Source source not None, const double[::1] weights, *, double min_cluster_size,
    double min_samples, bint leaves, bint allow_root,
):
    """Give the clusters; each row's last cluster, lambda, label and strength; the distinct rows."""
    cdef int64_t n = source.n_rows
    cdef catclust_hdbscan_spec spec = catclust_hdbscan_spec(
        min_cluster_size, min_samples, leaves, allow_root)
    cdef const double *row_weights = data_or_null(weights, n)
    cdef int32_t[::1] labels = np.empty(n, np.int32)
    cdef double[::1] strengths = np.empty(n)
    cdef uint8_t[::1] is_distinct = np.empty(n, bool)
    cdef catclust_condensed_tree *tree = NULL
    cdef Call call = Call()
    with nogil:
        call.check(cc_hdbscan(
            &source.source, row_weights, &spec, &labels[0], &strengths[0], &tree,
            <c_bool *>&is_distinct[0], &call.options))
    try:
        clusters = (<char *>tree.clusters)[:tree.n_clusters * sizeof(catclust_condensed_cluster)]
        return (
            np.frombuffer(clusters, CONDENSED_CLUSTER),
            np.frombuffer((<char *>tree.row_clusters)[:n * sizeof(int32_t)], np.int32),
            np.frombuffer((<char *>tree.row_lambdas)[:n * sizeof(double)]),
            labels.base, strengths.base, np.flatnonzero(is_distinct.base),
        )
    finally:
        catclust_condensed_tree_free(tree)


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
