"""TwoStep: rows to leaves, leaves to merges, and rows to clusters."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, data_or_null, expect

import numpy as np


cdef extern from "algorithms/twostep/twostep.h" nogil:
    enum: CC_BATCH

    ctypedef struct cc_likelihood:
        const core.catclust_layout *layout
        const double *precisions
        double row_weight

    ctypedef struct cc_leaves:
        double *summaries
        int32_t most
        int32_t count

    int64_t cc_panel_size(const core.catclust_layout *)
    core.catclust_status cc_twostep_grow(
        const cc_likelihood *, const core.catclust_table *, uint64_t, cc_leaves *,
        const core.catclust_options *)
    core.catclust_status cc_twostep_condense(
        const cc_likelihood *, const double *, int64_t, cc_leaves *, const core.catclust_options *)
    core.catclust_status cc_twostep_merge(
        const cc_likelihood *, const double *, int32_t, double *, const core.catclust_options *)
    core.catclust_status cc_twostep_prepare(
        const cc_likelihood *, const double *, int32_t, double *, const core.catclust_options *)
    core.catclust_status cc_twostep_assign(
        const double *, int32_t, const double *, const core.catclust_table *, int32_t *,
        const core.catclust_options *)


cdef filled(room, int32_t count):
    """A view of the leaves, or a copy if that would hold on to much more memory."""
    return room[:count] if 2 * count >= len(room) else room[:count].copy()


cdef class Likelihood:
    cdef cc_likelihood model
    cdef Layout layout
    cdef const double[::1] precisions
    cdef int64_t width

    def __cinit__(
        self, Layout layout not None, const double[::1] precisions not None, double row_weight
    ):
        expect(len(precisions) == layout.n_numbers + layout.n_blocks)
        self.layout = layout
        self.precisions = precisions
        self.width = core.catclust_summary_width(layout.handle)
        self.model = cc_likelihood(layout.handle, &precisions[0], row_weight)

    cdef int32_t count(self, const double[:, ::1] summaries) except -1:
        expect(summaries.shape[1] == self.width and 0 < summaries.shape[0] < 2**31)
        return <int32_t>summaries.shape[0]

    def grow(self, Tiles tiles not None, int32_t max_leaves, uint64_t seed):
        cdef double[:, ::1] room = np.empty((<int64_t>max_leaves + 1, self.width))
        cdef cc_leaves leaves = cc_leaves(&room[0, 0], max_leaves, 0)
        cdef Call call = Call()
        with nogil:
            call.check(cc_twostep_grow(&self.model, tiles.handle, seed, &leaves, &call.options))
        return filled(room.base, leaves.count)

    def condense(self, const double[:, ::1] summaries not None, int32_t max_leaves):
        cdef int32_t n = self.count(summaries)
        cdef double[:, ::1] room = np.empty((<int64_t>max_leaves + 1, self.width))
        cdef cc_leaves leaves = cc_leaves(&room[0, 0], max_leaves, 0)
        cdef Call call = Call()
        with nogil:
            call.check(cc_twostep_condense(
                &self.model, &summaries[0, 0], n, &leaves, &call.options))
        return filled(room.base, leaves.count)

    def merge(self, const double[:, ::1] summaries not None):
        cdef int32_t n = self.count(summaries)
        cdef double[:, ::1] linkage = np.empty((n - 1, 4))
        cdef Call call = Call()
        with nogil:
            status = cc_twostep_merge(
                &self.model, &summaries[0, 0], n, &linkage[0, 0], &call.options)
        call.check(status)
        return linkage.base


cdef class Assigner:
    cdef Layout layout
    cdef double[:, ::1] panels
    cdef const double[::1] limits
    cdef int64_t n_limits

    def __cinit__(
        self, Likelihood likelihood not None, const double[:, ::1] summaries not None,
        const double[::1] limits,
    ):
        cdef int32_t n = likelihood.count(summaries)
        self.layout = likelihood.layout
        self.n_limits = self.layout.n_columns + self.layout.n_blocks
        expect(limits is None or len(limits) == self.n_limits)
        self.limits = limits
        self.panels = np.empty((1 + (n - 1) // CC_BATCH, cc_panel_size(self.layout.handle)))
        cdef Call call = Call()
        with nogil:
            status = cc_twostep_prepare(
                &likelihood.model, &summaries[0, 0], n, &self.panels[0, 0], &call.options)
        call.check(status)

    def assign(self, Tiles tiles not None):
        expect(tiles.layout is self.layout)
        cdef int32_t[::1] labels = np.empty(tiles.n_rows, np.int32)
        cdef const double *limits = data_or_null(self.limits, self.n_limits)
        cdef Call call = Call()
        with nogil:
            status = cc_twostep_assign(
                &self.panels[0, 0], <int32_t>self.panels.shape[0], limits, tiles.handle, &labels[0],
                &call.options)
        call.check(status)
        return labels.base
