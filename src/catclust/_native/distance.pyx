"""Metrics, sources of distances, and the consumer that stores them all."""

cimport numpy as cnp
from libc.stdint cimport INT64_MAX, int64_t

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, data_or_null, expect

import numpy as np

cnp.import_array()

cdef extern from "distance/metric.h" nogil:
    core.catclust_status cc_metric_create(
        const core.catclust_layout *, const core.catclust_metric_spec *, const double *,
        core.catclust_metric **)

cdef extern from "distance/dedup.h" nogil:
    core.catclust_status cc_number_distinct(
        const core.catclust_table *, int64_t *, const core.catclust_options *)

cdef dict LEVEL_TERMS = {
    "mismatch": core.CATCLUST_MISMATCH,
    "jaccard": core.CATCLUST_JACCARD,
    "dice": core.CATCLUST_DICE,
    "goodall": core.CATCLUST_GOODALL,
    "occurrence": core.CATCLUST_OCCURRENCE,
    "lin": core.CATCLUST_LIN,
}
cdef dict FINISHES = {
    "sum": core.CATCLUST_SUM,
    "mean": core.CATCLUST_MEAN,
    "total": core.CATCLUST_TOTAL,
    "root": core.CATCLUST_ROOT,
    "odds": core.CATCLUST_ODDS,
    "cosine": core.CATCLUST_COSINE,
}
cdef dict OUTPUTS = {
    np.dtype(np.float64): core.CATCLUST_FLOAT64,
    np.dtype(np.float32): core.CATCLUST_FLOAT32,
}


cdef class Metric:
    def __cinit__(
        self, Layout layout not None, *, level_term, finish, mismatch_cost, squared,
        const double[::1] level_scores, const double[::1] ranges, unrelated, ceiling,
        const double[::1] periods,
    ):
        cdef core.catclust_metric_spec spec = core.catclust_metric_spec(
            LEVEL_TERMS[level_term], FINISHES[finish], mismatch_cost,
            data_or_null(level_scores, layout.n_slots), squared,
            data_or_null(ranges, layout.n_numbers), unrelated, ceiling)
        self.layout = layout
        Call().check(cc_metric_create(
            layout.handle, &spec, data_or_null(periods, layout.n_numbers), &self.handle))

    def __dealloc__(self):
        core.catclust_metric_free(self.handle)


cdef class Source:
    def __cinit__(self):
        self.first_unrelated = INT64_MAX
        self.source.first_unrelated = &self.first_unrelated

    @staticmethod
    def of_tables(Metric metric not None, Tiles rows not None, Tiles queries=None):
        cdef Source self = Source()
        self.owners = metric, rows, queries
        self.source.metric = metric.handle
        self.source.rows = rows.handle
        self.source.queries = NULL if queries is None else queries.handle
        self.n_rows = rows.n_rows
        self.n_queries = rows.n_rows if queries is None else queries.n_rows
        return self

    @staticmethod
    def of_matrix(const double[::1] values not None, int64_t n_queries, int64_t n_rows, condensed):
        expect(len(values) == (n_rows * (n_rows - 1) // 2 if condensed else n_queries * n_rows))
        cdef Source self = Source()
        self.owners = values
        self.source.matrix = &values[0]
        self.source.condensed = condensed
        self.source.n_queries = self.n_queries = n_queries
        self.source.n_rows = self.n_rows = n_rows
        return self

    @property
    def matrix(self):
        values = np.asarray(self.owners)
        return values if self.source.condensed else values.reshape(self.n_queries, self.n_rows)

    @property
    def unrelated_pair(self):
        if self.first_unrelated == INT64_MAX:
            return None
        return divmod(self.first_unrelated, self.n_rows)


def pair_index(int64_t n, int64_t i, int64_t j):
    return core.catclust_pair_index(n, i, j)


def pairwise(Source source not None, cnp.ndarray out not None):
    cdef bint condensed = out.ndim == 1
    cdef int64_t n = source.n_rows
    expect(out.flags.c_contiguous and out.flags.writeable and out.flags.aligned)
    expect(out.size == (n * (n - 1) // 2 if condensed else source.n_queries * n))
    cdef core.catclust_dtype dtype = OUTPUTS[out.dtype]
    cdef void *data = out.data
    cdef Call call = Call()
    with nogil:
        call.check(core.catclust_pairwise(&source.source, condensed, dtype, data, &call.options))


def number_distinct(Tiles tiles not None):
    cdef int64_t[::1] numbers = np.empty(tiles.n_rows, np.int64)
    cdef Call call = Call()
    with nogil:
        call.check(cc_number_distinct(tiles.handle, &numbers[0], &call.options))
    return numbers.base
