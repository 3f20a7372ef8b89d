"""DBSCAN's passes, HDBSCAN's condensed tree and ROCK's merging."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from catclust._native.core cimport c_bool, catclust_options, catclust_source, catclust_status
from catclust._native.distance cimport Source
from catclust._native.neighbours cimport cc_route, route_of
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null, expect

import numpy as np


cdef extern from "algorithms/dbscan.h" nogil:
    catclust_status cc_find_cores(
        const catclust_source *, double, cc_route, const double *, double, c_bool *,
        const catclust_options *)
    catclust_status cc_find_components(
        const catclust_source *, double, cc_route, const c_bool *, int32_t *,
        const catclust_options *)


cdef extern from "algorithms/hdbscan.h" nogil:
    ctypedef struct cc_reachability_tree:
        int64_t n_rows
        const int64_t *ends
        const double *lengths
        const double *cores
        const double *weights

    ctypedef struct cc_condensed_cluster:
        double birth
        double death
        double size
        double stability
        int32_t parent
        int32_t label

    ctypedef struct cc_condensed_tree:
        cc_condensed_cluster *clusters
        int64_t capacity
        int32_t *row_clusters
        double *row_lambdas
        int64_t n_clusters

    ctypedef struct cc_cluster_selection:
        bint leaves
        bint allow_root

    catclust_status cc_condense(
        const cc_reachability_tree *, double, cc_condensed_tree *, const catclust_options *)
    catclust_status cc_select_clusters(
        cc_condensed_tree *, int64_t, cc_cluster_selection, int32_t *, double *,
        const catclust_options *)


cdef extern from "algorithms/rock/rock.h" nogil:
    ctypedef struct cc_rock_settings:
        double radius
        double exponent
        int64_t n_clusters
        int64_t large

    catclust_status cc_rock(
        const catclust_source *, const int64_t *, int64_t, cc_rock_settings, int64_t *,
        const catclust_options *)


def find_cores(
    Source source not None, double radius, const double[::1] weights, double least,
    *, route="quickest",
):
    cdef cc_route way = route_of(route)
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef uint8_t[::1] is_core = np.empty(source.n_rows, bool)
    cdef Call call = Call()
    with nogil:
        status = cc_find_cores(
            &source.source, radius, way, row_weights, least, <c_bool *>&is_core[0], &call.options)
    call.check(status)
    return is_core.base


def find_components(
    Source source not None, double radius, const uint8_t[::1] is_member=None, *, route="quickest",
):
    cdef cc_route way = route_of(route)
    expect(is_member is None or len(is_member) == source.n_rows)
    cdef const c_bool *flags = NULL
    if is_member is not None:
        flags = <const c_bool *>&is_member[0]
    cdef int32_t[::1] labels = np.empty(source.n_rows, np.int32)
    cdef Call call = Call()
    with nogil:
        status = cc_find_components(&source.source, radius, way, flags, &labels[0], &call.options)
    call.check(status)
    return labels.base


CONDENSED_CLUSTER = np.dtype([
    ("birth", "f8"), ("death", "f8"), ("size", "f8"), ("stability", "f8"),
    ("parent", "i4"), ("label", "i4"),
])


def condense_and_select(
    const int64_t[:, ::1] ends not None, const double[::1] lengths not None,
    const double[::1] cores not None, const double[::1] weights, *, double min_cluster_size,
    bint leaves, bint allow_root,
):
    """Give the clusters, and each row's last cluster, lambda, label and strength."""
    cdef int64_t n = len(cores)
    expect(ends.shape[0] == len(lengths) == n - 1 and ends.shape[1] == 2)
    cdef cc_reachability_tree spanning = cc_reachability_tree(
        n, &ends[0, 0], &lengths[0], &cores[0], data_or_null(weights, n))
    most_leaves = int(min(n, 1 + (n if weights is None else np.sum(weights)) / min_cluster_size))
    cdef cc_condensed_cluster[::1] clusters = np.empty(2 * most_leaves, CONDENSED_CLUSTER)
    cdef int32_t[::1] row_clusters = np.empty(n, np.int32), labels = np.empty(n, np.int32)
    cdef double[::1] row_lambdas = np.empty(n), strengths = np.empty(n)
    cdef cc_condensed_tree tree = cc_condensed_tree(
        &clusters[0], len(clusters), &row_clusters[0], &row_lambdas[0], 0)
    cdef cc_cluster_selection selection = cc_cluster_selection(leaves, allow_root)
    cdef Call call = Call()
    with nogil:
        call.check(cc_condense(&spanning, min_cluster_size, &tree, &call.options))
        call.check(cc_select_clusters(
            &tree, n, selection, &labels[0], &strengths[0], &call.options))
    found = clusters.base[:tree.n_clusters]
    return found, row_clusters.base, row_lambdas.base, labels.base, strengths.base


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
