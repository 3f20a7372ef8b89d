"""Searches for the rows near each query."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from catclust._native.core cimport c_bool, catclust_options, catclust_source, catclust_status
from catclust._native.distance cimport Source
from catclust._native.runtime cimport Call
from catclust._native.table cimport data_or_null, expect

import numpy as np


cdef extern from "index/route.h" nogil:
    ctypedef struct cc_tree

    bint cc_tree_may_pay(const catclust_source *, int64_t)
    catclust_status cc_tree_create(const catclust_source *, cc_tree **, const catclust_options *)
    void cc_tree_free(cc_tree *)

    ctypedef struct cc_search:
        double radius
        bint skip_self
        const int64_t *queries
        int64_t n_queries
        const c_bool *eligible
        const cc_tree *tree
        cc_route route

    catclust_status cc_count_near(
        const catclust_source *, cc_search, int64_t *, const catclust_options *)
    catclust_status cc_find_nearest(
        const catclust_source *, cc_search, const int64_t *, int64_t *, double *,
        const catclust_options *)
    catclust_status cc_vote(
        const catclust_source *, cc_search, const int32_t *, int32_t, const double *, int32_t *,
        const catclust_options *)


cdef extern from "index/k_distance.h" nogil:
    ctypedef struct cc_k_distance_spec:
        const double *weights
        double total
        const int64_t *queries
        int64_t n_queries
        int64_t most_entries
        const cc_tree *tree

    catclust_status cc_k_distances(
        const catclust_source *, cc_k_distance_spec, double *, void *, const catclust_options *)


cdef class Index:
    """The tree of a source's rows, for any later source of the same metric and tiles."""

    cdef Source source
    cdef cc_tree *handle

    def __cinit__(self, Source source not None):
        self.source = source
        cdef Call call = Call()
        with nogil:
            call.check(cc_tree_create(&self.source.source, &self.handle, &call.options))

    def __dealloc__(self):
        cc_tree_free(self.handle)


def index_may_pay(Source source not None, int64_t n_queries):
    return cc_tree_may_pay(&source.source, n_queries)


cdef class Search:
    cdef Source source
    cdef cc_search search
    cdef object owners

    def __cinit__(
        self, Source source not None, *, double radius=INFINITY, bint skip_self=False,
        const int64_t[::1] queries=None, const uint8_t[::1] eligible=None,
        Index index=None, route="quickest",
    ):
        expect(eligible is None or len(eligible) == source.n_rows)
        self.source, self.owners = source, (queries, eligible, index)
        self.search = cc_search(
            radius, skip_self, NULL, source.n_queries, NULL, NULL, route_of(route)
        )
        if index is not None:
            self.search.tree = index.handle
        if queries is not None:
            self.search.queries, self.search.n_queries = &queries[0], len(queries)
        if eligible is not None:
            self.search.eligible = <const c_bool *>&eligible[0]

    def count(self):
        cdef int64_t[::1] counts = np.empty(self.search.n_queries, np.int64)
        cdef Call call = Call()
        with nogil:
            call.check(cc_count_near(&self.source.source, self.search, &counts[0], &call.options))
        return counts.base

    def find(self, sizes):
        cdef int64_t n = self.search.n_queries
        sizes = np.broadcast_to(sizes, n)
        expect(((sizes >= 0) & (sizes <= self.source.n_rows)).all())
        cdef const int64_t[::1] starts = np.append(0, np.cumsum(sizes, dtype=np.int64))
        cdef double[::1] distances = np.empty(starts[n])
        cdef int64_t[::1] rows = np.empty(starts[n], np.int64)
        cdef Call call = Call()
        with nogil:
            status = cc_find_nearest(
                &self.source.source, self.search, &starts[0], &rows[0], &distances[0],
                &call.options)
        call.check(status)
        return distances.base, rows.base

    def vote(self, const int32_t[::1] labels not None, const double[::1] votes not None):
        expect(len(labels) == self.source.n_rows)
        cdef int32_t n_clusters = len(votes)
        cdef int32_t[::1] winners = np.empty(self.search.n_queries, np.int32)
        cdef Call call = Call()
        with nogil:
            status = cc_vote(
                &self.source.source, self.search, &labels[0], n_clusters, &votes[0], &winners[0],
                &call.options)
        call.check(status)
        return winners.base


def k_nearest(source, k, **search):
    distances, rows = Search(source, **search).find(k)
    return distances.reshape(-1, k), rows.reshape(-1, k)


def k_distances(
    Source source not None, const double[::1] weights, double total,
    const int64_t[::1] queries not None, int64_t most_entries=0,
):
    cdef cc_k_distance_spec spec = cc_k_distance_spec(
        data_or_null(weights, source.n_rows), total, &queries[0], len(queries), most_entries, NULL)
    cdef double[::1] found = np.empty(source.n_rows)
    cdef Call call = Call()
    with nogil:
        call.check(cc_k_distances(&source.source, spec, &found[0], NULL, &call.options))
    return found.base[queries]
