"""Colouring a graph of cannot-links."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport expect

import numpy as np


cdef extern from "algorithms/constraints/constraints.h" nogil:
    ctypedef struct cc_graph:
        int32_t n_groups
        int32_t n_colours
        const int64_t *starts
        const int32_t *neighbours

    ctypedef enum cc_verdict:
        CC_UNDECIDED

    core.catclust_status cc_links_colour(
        const cc_graph *, const double *, int32_t *, core.c_bool *, cc_verdict *,
        const core.catclust_options *)
    core.catclust_status cc_links_improve(
        const cc_graph *, const double *, int32_t *, const core.catclust_options *)


cdef cc_graph as_graph(
    const int64_t[::1] starts, const int32_t[::1] neighbours, const double[:, ::1] costs
) except *:
    expect(starts is not None and neighbours is not None and costs is not None)
    expect(len(starts) == costs.shape[0] + 1 and starts[costs.shape[0]] == len(neighbours))
    return cc_graph(<int32_t>costs.shape[0], <int32_t>costs.shape[1], &starts[0], &neighbours[0])


def colour(const int64_t[::1] starts, const int32_t[::1] neighbours, const double[:, ::1] costs):
    graph = as_graph(starts, neighbours, costs)
    cdef int32_t[::1] colours = np.empty(graph.n_groups, np.int32)
    cdef uint8_t[::1] blamed = np.zeros(graph.n_groups, np.uint8)
    cdef cc_verdict verdict = CC_UNDECIDED
    cdef Call call = Call()
    with nogil:
        status = cc_links_colour(
            &graph, &costs[0, 0], &colours[0], <core.c_bool *>&blamed[0], &verdict, &call.options)
    call.check(status)
    return ["coloured", "impossible", "undecided"][verdict], colours.base, blamed.base.view(bool)


def improve(
    const int64_t[::1] starts, const int32_t[::1] neighbours, const double[:, ::1] costs,
    int32_t[::1] colours not None,
):
    graph = as_graph(starts, neighbours, costs)
    expect(len(colours) == graph.n_groups)
    cdef Call call = Call()
    with nogil:
        call.check(cc_links_improve(&graph, &costs[0, 0], &colours[0], &call.options))
