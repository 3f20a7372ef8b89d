"""An extension that calls catclust's core without the GIL, and links to nothing."""

from catclust cimport capi
from libc.stdint cimport int32_t
from libc.string cimport memset

import numpy as np

if capi.catclust_api_version() != capi.CATCLUST_API_VERSION:
    raise ImportError("gower_rows was built against another version of catclust's C API.")


def dense_clusters(const double[::1] distances, Py_ssize_t n_rows, double min_cluster_size):
    """HDBSCAN's labels, from the condensed distances among so many rows."""
    if n_rows < 2 or len(distances) != n_rows * (n_rows - 1) // 2:
        raise ValueError("There must be one distance for each pair of at least 2 rows.")
    cdef int32_t[::1] labels = np.empty(n_rows, np.int32)
    cdef capi.catclust_source source
    cdef capi.catclust_hdbscan_spec spec
    memset(&source, 0, sizeof(source))
    memset(&spec, 0, sizeof(spec))
    source.matrix, source.condensed = &distances[0], True
    source.n_rows = source.n_queries = n_rows
    spec.min_cluster_size = spec.min_samples = min_cluster_size
    with nogil:
        status = capi.catclust_hdbscan(&source, NULL, &spec, &labels[0], NULL, NULL, NULL)
    if status != capi.CATCLUST_OK:
        raise RuntimeError(capi.catclust_status_message(status).decode())
    return labels.base


def gower(const int32_t[::1] codes, int32_t n_levels, const double[::1] numbers):
    """Condensed Gower distances on one column of codes from 1, and one of numbers."""
    if len(codes) != len(numbers) or len(codes) < 2:
        raise ValueError("The columns must have the same length, of at least 2.")
    cdef double[::1] out = np.empty(len(codes) * (len(codes) - 1) // 2)
    with nogil:
        status = fill(&codes[0], n_levels, &numbers[0], codes.shape[0], &out[0])
    if status != capi.CATCLUST_OK:
        raise RuntimeError(capi.catclust_status_message(status).decode())
    return out.base


cdef capi.catclust_status fill(
    const int32_t *codes, int32_t n_levels, const double *numbers, Py_ssize_t n_rows, double *out
) noexcept nogil:
    cdef capi.catclust_column[2] columns
    cdef capi.catclust_input[2] inputs
    cdef capi.catclust_layout *layout = NULL
    cdef capi.catclust_table *table = NULL
    cdef capi.catclust_metric *metric = NULL
    cdef capi.catclust_metric_spec spec
    cdef capi.catclust_source source
    cdef double span
    memset(inputs, 0, sizeof(inputs))
    memset(&spec, 0, sizeof(spec))
    memset(&source, 0, sizeof(source))
    columns[0] = capi.catclust_column(capi.CATCLUST_NOMINAL, n_levels, 1)
    columns[1] = capi.catclust_column(capi.CATCLUST_NUMERIC, 0, 1)
    inputs[0].values = capi.catclust_vector(codes, sizeof(int32_t), capi.CATCLUST_INT32)
    inputs[1].values = capi.catclust_vector(numbers, sizeof(double), capi.CATCLUST_FLOAT64)
    spec.finish, spec.mismatch_cost, spec.ranges = capi.CATCLUST_MEAN, 1, &span

    cdef capi.catclust_status status = capi.catclust_layout_create(columns, 2, &layout)
    if status == capi.CATCLUST_OK:
        status = capi.catclust_table_create(layout, inputs, n_rows, NULL, NULL, &table, NULL)
    if status == capi.CATCLUST_OK:
        capi.catclust_table_ranges(table, &span)
        status = capi.catclust_metric_create(layout, &spec, &metric)
    if status == capi.CATCLUST_OK:
        source.metric, source.rows = metric, table
        status = capi.catclust_pairwise(&source, True, capi.CATCLUST_FLOAT64, out, NULL)
    capi.catclust_metric_free(metric)
    capi.catclust_table_free(table)
    capi.catclust_layout_free(layout)
    return status
