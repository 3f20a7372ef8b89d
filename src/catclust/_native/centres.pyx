"""The nearest-centre engine."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs, isfinite
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, data_or_null, expect

import numpy as np

cnp.import_array()

cdef extern from "runtime/system.h" nogil:
    double cc_seconds()

cdef extern from "algorithms/lloyd/lloyd.h" nogil:
    ctypedef struct cc_stepper:
        pass

    ctypedef struct cc_step_result:
        double *summaries
        double *worst_row
        double cost
        double worst_cost

    core.catclust_status cc_stepper_create(
        const core.catclust_table *, const core.catclust_centres *, const core.catclust_options *,
        cc_stepper **)
    void cc_stepper_free(cc_stepper *)
    core.catclust_status cc_step(cc_stepper *, const core.catclust_options *, cc_step_result *)

cdef dict KINDS = {
    "modes": core.CATCLUST_MODES,
    "means": core.CATCLUST_MEANS,
    "histograms": core.CATCLUST_HISTOGRAMS,
}
cdef dict STARTS = {
    "k-means++": core.CATCLUST_START_PLUS_PLUS,
    "cao": core.CATCLUST_START_CAO,
    "huang": core.CATCLUST_START_HUANG,
    "random": core.CATCLUST_START_ROWS,
    "partition": core.CATCLUST_START_PARTITION,
    "swap": core.CATCLUST_START_SWAP,
}


cdef core.catclust_centres as_centres(
    Layout layout, str kind, const double[:, ::1] values, const double[::1] background
) except *:
    expect(values is not None and values.shape[1] == core.catclust_centre_width(layout.handle))
    return core.catclust_centres(
        KINDS[kind], <int32_t>values.shape[0], <double *>&values[0, 0],
        data_or_null(background, values.shape[1]))


def from_summaries(
    Layout layout not None, const double[:, ::1] summaries not None,
    const double[::1] background not None,
):
    expect(summaries.shape[1] == core.catclust_summary_width(layout.handle))
    values = np.empty((summaries.shape[0], len(background)))
    centres = as_centres(layout, "means", values, background)
    core.catclust_centres_from_summaries(layout.handle, &summaries[0, 0], &centres)
    return values


def start(
    Tiles tiles not None, str kind, double[:, ::1] values, const double[::1] background,
    str method, uint64_t seed,
):
    centres = as_centres(tiles.layout, kind, values, background)
    cdef core.catclust_start choice = STARTS[method]
    cdef Call call = Call()
    with nogil:
        call.check(core.catclust_centres_start(tiles.handle, choice, seed, &centres, &call.options))


def fit(
    Tiles tiles not None, str kind, double[:, ::1] values, const double[::1] background,
    int32_t max_iterations, double tolerance,
):
    centres = as_centres(tiles.layout, kind, values, background)
    cdef int32_t[::1] labels = np.empty(tiles.n_rows, np.int32)
    cdef double[:, ::1] summaries = np.empty(
        (centres.n_centres, core.catclust_summary_width(tiles.layout.handle)))
    cdef core.catclust_fit_result result
    result.summaries = &summaries[0, 0]
    cdef Call call = Call()
    with nogil:
        status = core.catclust_centres_fit(
            tiles.handle, max_iterations, tolerance, &centres, &labels[0], &result, &call.options)
    call.check(status)
    return labels.base, result.cost, result.n_iterations, summaries.base


def search(
    Tiles tiles not None, str kind, int32_t n_centres, const double[::1] background not None,
    list starts, int32_t max_iterations, double tolerance, advance,
):
    """Fit from each (method, seed), and keep the cheapest by the rule of `is_cheaper`.

    The GIL stays released from start to start, so that small fits in other threads can overlap.
    """
    expect(n_centres > 0 and len(starts) > 0)
    cdef const int32_t[::1] methods = np.array([STARTS[name] for name, _ in starts], np.int32)
    cdef const uint64_t[::1] seeds = np.array([seed for _, seed in starts], np.uint64)
    # One of each pair holds the best run so far, and the other the present one.
    n_copies, width = min(len(starts), 2), core.catclust_summary_width(tiles.layout.handle)
    values = [np.empty((n_centres, len(background))) for _ in range(n_copies)]
    labels = [np.empty(tiles.n_rows, np.int32) for _ in range(n_copies)]
    summaries = [np.empty((n_centres, width)) for _ in range(n_copies)]
    cdef core.catclust_centres centres[2]
    cdef core.catclust_fit_result results[2]
    cdef int32_t *assigned[2]
    cdef Py_ssize_t i, now, best = 0, n_bytes = values[0].nbytes
    for i in range(n_copies):
        centres[i] = as_centres(tiles.layout, kind, values[i], background)
        results[i].summaries = <double *>(<cnp.ndarray>summaries[i]).data
        assigned[i] = <int32_t *>(<cnp.ndarray>labels[i]).data
    cdef Call call = Call()
    cdef double least
    with nogil:
        polled = cc_seconds()
        for i in range(methods.shape[0]):
            now = 1 - best if i else 0
            if i:  # a swap starts from the best centres
                memcpy(centres[now].values, centres[best].values, n_bytes)
            call.check(core.catclust_centres_start(
                tiles.handle, <core.catclust_start>methods[i], seeds[i], &centres[now],
                &call.options))
            call.check(core.catclust_centres_fit(
                tiles.handle, max_iterations, tolerance, &centres[now], assigned[now],
                &results[now], &call.options))
            least = results[best].cost
            if results[now].cost < least - (1e-12 * fabs(least) if isfinite(least) else 0):
                best = now
            if advance is not None or cc_seconds() - polled > 0.05:
                polled = cc_seconds()
                with gil:
                    PyErr_CheckSignals()
                    if advance is not None:
                        advance()
    found = results[best]
    return values[best], labels[best], found.cost, found.n_iterations, summaries[best]


cdef class Stepper:
    cdef cc_stepper *handle
    cdef Tiles tiles
    cdef object values, background

    def __cinit__(self, Tiles tiles not None, str kind, n_centres, background not None):
        expect(n_centres > 0)
        self.tiles, self.background = tiles, background
        self.values = np.empty((n_centres, len(background)))
        centres = as_centres(tiles.layout, kind, self.values, background)
        cdef Call call = Call()
        call.check(cc_stepper_create(tiles.handle, &centres, &call.options, &self.handle))

    def __dealloc__(self):
        cc_stepper_free(self.handle)

    def step(self, values):
        self.values[:] = values
        cdef double[:, ::1] summaries = np.empty(
            (len(self.values), core.catclust_summary_width(self.tiles.layout.handle)))
        cdef double[::1] worst_row = np.zeros(len(self.background))
        cdef cc_step_result result = cc_step_result(&summaries[0, 0], &worst_row[0], 0, 0)
        cdef Call call = Call()
        with nogil:
            call.check(cc_step(self.handle, &call.options, &result))
        return summaries.base, result.cost, result.worst_cost, worst_row.base


cdef class Assigner:
    def __cinit__(self, Layout layout not None, str kind, const double[:, ::1] values):
        centres = as_centres(layout, kind, values, None)
        self.layout = layout
        self.n_centres = centres.n_centres
        Call().check(core.catclust_assigner_create(layout.handle, &centres, &self.handle))

    def __dealloc__(self):
        core.catclust_assigner_free(self.handle)

    def assign(self, Tiles tiles not None, double[::1] costs=None):
        cdef double *out = <double *>data_or_null(costs, tiles.n_rows)
        cdef cnp.npy_intp n_rows = tiles.n_rows
        cdef cnp.ndarray labels = cnp.PyArray_EMPTY(1, &n_rows, cnp.NPY_INT32, 0)
        cdef int32_t *data = <int32_t *>labels.data
        cdef Call call = Call.__new__(Call)
        with nogil:
            call.check(core.catclust_assign(self.handle, tiles.handle, data, out, &call.options))
        return labels

    def costs(self, Tiles tiles not None):
        cdef double[:, ::1] out = np.empty((tiles.n_rows, self.n_centres))
        cdef Call call = Call()
        with nogil:
            status = core.catclust_centre_costs(
                self.handle, tiles.handle, &out[0, 0], &call.options)
        call.check(status)
        return out.base
