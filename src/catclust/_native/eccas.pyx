"""The steps of supervised clustering."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from catclust._native cimport core
from catclust._native.centres cimport as_centres
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, expect

import numpy as np


cdef extern from "algorithms/eccas/eccas.h" nogil:
    ctypedef struct cc_eccas_clusters:
        core.catclust_centres centres
        const double *relevance
        const double *summaries
        const int32_t *classes
        int32_t n_classes

    ctypedef struct cc_grid:
        int32_t n_intervals
        const double *lows
        const double *spans
        const double *fills

    ctypedef struct cc_cells:
        int64_t n_cells
        const int64_t *row_starts
        const int64_t *member_starts
        const int64_t *members

    ctypedef struct cc_counts:
        const int32_t *values
        int32_t length

    core.catclust_status cc_grid_rows(
        const cc_grid *, const core.catclust_table *, uint64_t *, const core.catclust_options *)
    void cc_grid_centres(
        const cc_grid *, const core.catclust_layout *, const core.catclust_centres *, uint64_t *)
    core.catclust_status cc_eccas_scan(
        const cc_eccas_clusters *, const core.catclust_table *, const int32_t *, const cc_cells *,
        int64_t, int32_t *, const core.catclust_options *)
    core.catclust_status cc_eccas_group(
        const cc_eccas_clusters *, const core.catclust_layout *, int32_t *,
        const core.catclust_options *)
    core.catclust_status cc_eccas_vote(
        const cc_eccas_clusters *, const core.catclust_table *, cc_counts, cc_counts, double *,
        const core.catclust_options *)


cdef class Grid:
    cdef cc_grid grid
    cdef Layout layout
    cdef object borrowed

    def __cinit__(
        self, Layout layout not None, int32_t n_intervals, const double[::1] lows not None,
        const double[::1] spans not None, const double[::1] fills not None,
    ):
        expect(n_intervals > 0 and len(lows) == len(spans) == len(fills) == layout.n_numbers)
        self.grid = cc_grid(n_intervals, &lows[0], &spans[0], &fills[0])
        self.layout = layout
        self.borrowed = lows, spans, fills

    def cells_of_rows(self, Tiles tiles not None):
        expect(tiles.layout is self.layout)
        cdef uint64_t[::1] cells = np.empty(tiles.n_rows, np.uint64)
        cdef Call call = Call()
        with nogil:
            call.check(cc_grid_rows(&self.grid, tiles.handle, &cells[0], &call.options))
        return cells.base

    def cells_of_centres(self, const double[:, ::1] values):
        centres = as_centres(self.layout, "means", values, None)
        cdef uint64_t[::1] cells = np.empty(centres.n_centres, np.uint64)
        cc_grid_centres(&self.grid, self.layout.handle, &centres, &cells[0])
        return cells.base


cdef class Clusters:
    cdef cc_eccas_clusters clusters
    cdef Layout layout
    cdef object borrowed

    def __cinit__(
        self, Layout layout not None, str kind, const double[:, ::1] values,
        const double[::1] background not None, const double[::1] relevance not None,
        const double[:, ::1] summaries not None, const int32_t[::1] classes not None,
        int32_t n_classes,
    ):
        centres = as_centres(layout, kind, values, background)
        expect(len(relevance) == len(background) and n_classes > 0)
        expect(summaries.shape[0] == len(classes) == centres.n_centres)
        expect(summaries.shape[1] == core.catclust_summary_width(layout.handle))
        self.clusters = cc_eccas_clusters(
            centres, &relevance[0], &summaries[0, 0], &classes[0], n_classes)
        self.layout = layout
        self.borrowed = values, background, relevance, summaries, classes

    def scan(
        self, Tiles tiles not None, const int32_t[::1] classes not None,
        const int64_t[::1] row_starts not None, const int64_t[::1] member_starts not None,
        const int64_t[::1] members not None, int32_t spare,
    ):
        expect(tiles.layout is self.layout and len(classes) == tiles.n_rows)
        expect(len(row_starts) == len(member_starts) > 1)
        expect(len(members) == self.clusters.centres.n_centres)
        cells = cc_cells(len(row_starts) - 1, &row_starts[0], &member_starts[0], &members[0])
        cdef int32_t[::1] labels = np.empty(tiles.n_rows, np.int32)
        cdef Call call = Call()
        with nogil:
            status = cc_eccas_scan(
                &self.clusters, tiles.handle, &classes[0], &cells, spare, &labels[0], &call.options)
        call.check(status)
        return labels.base

    def group(self):
        cdef int32_t[::1] groups = np.empty(self.clusters.centres.n_centres, np.int32)
        cdef Call call = Call()
        with nogil:
            call.check(cc_eccas_group(
                &self.clusters, self.layout.handle, &groups[0], &call.options))
        return groups.base

    def vote(
        self, Tiles tiles not None, const int32_t[::1] sizes not None,
        const int32_t[::1] voters not None,
    ):
        expect(tiles.layout is self.layout)
        size_counts = cc_counts(&sizes[0], <int32_t>len(sizes))
        voter_counts = cc_counts(&voters[0], <int32_t>len(voters))
        cdef double[:, :, :, ::1] shares = np.empty(
            (len(sizes), len(voters), tiles.n_rows, self.clusters.n_classes))
        cdef Call call = Call()
        with nogil:
            status = cc_eccas_vote(
                &self.clusters, tiles.handle, size_counts, voter_counts, &shares[0, 0, 0, 0],
                &call.options)
        call.check(status)
        return shares.base
