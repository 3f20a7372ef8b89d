"""Agglomerative and divisive trees."""

from libc.stdint cimport int64_t

from catclust._native cimport core
from catclust._native.core cimport catclust_linkage_spec
from catclust._native.distance cimport Source
from catclust._native.neighbours cimport cc_route, route_of
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null

import numpy as np


cdef extern from "algorithms/hierarchical/hierarchical.h" nogil:
    core.catclust_status cc_diana(
        const core.catclust_source *, const double *, double *, const core.catclust_options *)


cdef extern from "algorithms/hierarchical/spanning.h" nogil:
    ctypedef struct cc_merge:
        int64_t a
        int64_t b
        double height

    ctypedef struct cc_spanning_spec:
        const double *cores
        int64_t n_neighbours
        const int64_t *neighbours
        const double *distances
        cc_route route
        const void *tree

    core.catclust_status cc_spanning_tree(
        const core.catclust_source *, cc_spanning_spec, cc_merge *, const core.catclust_options *)


METHODS = {
    "single": core.CATCLUST_SINGLE,
    "complete": core.CATCLUST_COMPLETE,
    "average": core.CATCLUST_AVERAGE,
    "within": core.CATCLUST_WITHIN,
    "weighted": core.CATCLUST_WEIGHTED,
    "flexible": core.CATCLUST_FLEXIBLE,
    "ward": core.CATCLUST_WARD,
    "centroid": core.CATCLUST_CENTROID,
    "median": core.CATCLUST_MEDIAN,
}


def linkage_bytes(Source source not None, str method):
    spec = catclust_linkage_spec(METHODS[method], 0, NULL)
    return core.catclust_linkage_bytes(&source.source, &spec)


def linkage(Source source not None, str method, double beta, const double[::1] weights):
    spec = catclust_linkage_spec(METHODS[method], beta, data_or_null(weights, source.n_rows))
    cdef double[:, ::1] tree = np.empty((source.n_rows - 1, 4))
    cdef Call call = Call()
    with nogil:
        status = core.catclust_linkage(&source.source, &spec, &tree[0, 0], &call.options)
    if status == core.CATCLUST_BAD_CELL:
        raise ValueError(f"The distances are too large for {method} linkage; scale them down.")
    call.check(status)
    return tree.base


def diana(Source source not None, const double[::1] weights):
    cdef const double *row_weights = data_or_null(weights, source.n_rows)
    cdef double[:, ::1] tree = np.empty((source.n_rows - 1, 4))
    cdef Call call = Call()
    with nogil:
        call.check(cc_diana(&source.source, row_weights, &tree[0, 0], &call.options))
    return tree.base


def spanning_tree(
    Source source not None,
    const double[::1] cores=None,
    const int64_t[:, ::1] neighbours=None,
    const double[:, ::1] distances=None,
    route="quickest",
):
    """Give the pairs of rows and the lengths of the minimum spanning tree, from the shortest."""
    cdef int64_t n = source.n_rows
    spec = cc_spanning_spec(data_or_null(cores, n), 0, NULL, NULL, route_of(route), NULL)
    if neighbours is not None and neighbours.shape[1]:
        spec.n_neighbours = neighbours.shape[1]
        if np.shape(neighbours) != (n, spec.n_neighbours) or np.shape(distances) != (
            n, spec.n_neighbours
        ):
            raise ValueError("Every row needs its neighbours and a distance to each.")
        spec.neighbours, spec.distances = &neighbours[0, 0], &distances[0, 0]
    records = np.empty((n, 3), np.int64)
    cdef int64_t[:, ::1] edges = records
    cdef Call call = Call()
    with nogil:
        call.check(cc_spanning_tree(&source.source, spec, <cc_merge *>&edges[0, 0], &call.options))
    return records[:-1, :2].copy(), records[:-1, 2].copy().view(np.float64)
