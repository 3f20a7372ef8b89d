"""The products of a table with a few axes, which are laid out as centres."""

from libc.stdint cimport INT32_MAX, int32_t

from catclust._native.core cimport catclust_options, catclust_status, catclust_table
from catclust._native.runtime cimport Call
from catclust._native.table cimport Tiles, expect

import numpy as np


cdef extern from "algorithms/projection.h" nogil:
    catclust_status cc_project(
        const catclust_table *, const double *, int32_t, double *, double *,
        const catclust_options *)


cdef project(Tiles tiles, const double[:, ::1] axes, double *scores, double *sums):
    expect(axes.shape[0] <= INT32_MAX)
    expect(axes.shape[1] == tiles.layout.n_slots + tiles.layout.n_numbers)
    cdef Call call = Call()
    with nogil:
        call.check(cc_project(
            tiles.handle, &axes[0, 0], <int32_t>axes.shape[0], scores, sums, &call.options))


def scores(Tiles tiles not None, const double[:, ::1] axes not None):
    cdef double[:, ::1] out = np.empty((tiles.n_rows, axes.shape[0]))
    project(tiles, axes, &out[0, 0], NULL)
    return out.base


def score_sums(Tiles tiles not None, const double[:, ::1] axes not None):
    cdef double[:, ::1] out = np.empty((axes.shape[0], axes.shape[1]))
    project(tiles, axes, NULL, &out[0, 0])
    return out.base
