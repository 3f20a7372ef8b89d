"""Prototypes that move toward rows: maps, growing cells and leaders."""

from libc.stdint cimport int32_t, int64_t

from catclust._native cimport core
from catclust._native.centres cimport Assigner, as_centres
from catclust._native.core cimport catclust_decay, catclust_gcs_spec, catclust_grid, catclust_visits
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, expect

import numpy as np


cdef extern from "algorithms/leader.h" nogil:
    ctypedef struct cc_leaders:
        core.catclust_centres centres
        double *weights
        int32_t capacity
        int64_t next_row

    core.catclust_status cc_follow_leaders(
        const core.catclust_table *, double, double, cc_leaders *, const core.catclust_options *)


cdef extern from "model/centres.h" nogil:
    core.catclust_status cc_runners_up(
        const core.catclust_assigner *, const core.catclust_table *, const int32_t *, int32_t *,
        const core.catclust_options *)


cdef catclust_grid as_grid(grid) except *:
    return catclust_grid(grid.n_rows, grid.n_columns, grid.hexagonal)


def train_som(
    Tiles tiles not None, const int64_t[::1] rows not None, int64_t n_steps, grid,
    rates, radii, const double[:, ::1] start not None,
):
    cdef double[:, ::1] values = np.array(start)
    units = as_centres(tiles.layout, "means", values, None)
    lattice, visits = as_grid(grid), catclust_visits(n_steps, &rows[0], len(rows))
    rate, radius = catclust_decay(rates[0], rates[1]), catclust_decay(radii[0], radii[1])
    cdef Call call = Call()
    with nogil:
        status = core.catclust_som_train(
            tiles.handle, visits, lattice, rate, radius, &units, &call.options)
    call.check(status)
    return values.base


def smooth_som(
    Layout layout not None, const double[:, ::1] summaries not None, grid, double radius,
    const double[:, ::1] start not None,
):
    cdef double[:, ::1] values = np.array(start)
    units, lattice = as_centres(layout, "means", values, None), as_grid(grid)
    expect(len(summaries) == len(values))
    expect(summaries.shape[1] == core.catclust_summary_width(layout.handle))
    cdef Call call = Call()
    with nogil:
        status = core.catclust_som_smooth(
            layout.handle, &summaries[0, 0], lattice, radius, &units, &call.options)
    call.check(status)
    return values.base


def train_gcs(
    Tiles tiles not None, const int64_t[::1] rows not None, int64_t n_steps,
    dict settings, const double[:, ::1] start,
):
    cdef catclust_gcs_spec spec = settings
    corners = as_centres(tiles.layout, "means", start, None)
    visits = catclust_visits(n_steps, &rows[0], len(rows))
    cdef core.catclust_network *network = NULL
    cdef Call call = Call()
    with nogil:
        status = core.catclust_gcs_train(
            tiles.handle, visits, &spec, &corners, &network, &call.options)
    call.check(status)
    try:
        return (
            np.array(<double[:network.cells.n_centres, :start.shape[1]]>network.cells.values),
            np.array(<int32_t[:network.n_simplices, :network.n_corners]>network.simplices),
        )
    finally:
        core.catclust_network_free(network)


def follow_leaders(
    Tiles tiles not None, int64_t next_row, double threshold, rate, double[:, ::1] values,
    double[::1] weights not None, int32_t count, const double[::1] background not None,
):
    centres = as_centres(tiles.layout, "means", values, background)
    expect(len(weights) == len(values))
    leaders = cc_leaders(centres, &weights[0], centres.n_centres, next_row)
    leaders.centres.n_centres = count
    cdef double share = -1 if rate is None else rate
    cdef Call call = Call()
    with nogil:
        call.check(cc_follow_leaders(tiles.handle, threshold, share, &leaders, &call.options))
    return leaders.next_row, leaders.centres.n_centres


def runners_up(
    Assigner assigner not None, Tiles tiles not None, const int32_t[::1] winners not None
):
    expect(len(winners) == tiles.n_rows)
    cdef int32_t[::1] out = np.empty(tiles.n_rows, np.int32)
    cdef Call call = Call()
    with nogil:
        call.check(cc_runners_up(
            assigner.handle, tiles.handle, &winners[0], &out[0], &call.options))
    return out.base
