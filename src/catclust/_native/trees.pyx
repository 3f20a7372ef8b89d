"""Agglomerative and divisive trees."""

from catclust._native cimport core
from catclust._native.core cimport catclust_linkage_spec
from catclust._native.distance cimport Source
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null

import numpy as np


cdef extern from "algorithms/hierarchical/hierarchical.h" nogil:
    core.catclust_status cc_diana(
        const core.catclust_source *, const double *, double *, const core.catclust_options *)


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
