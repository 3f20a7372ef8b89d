cimport numpy as cnp
from libc.stdint cimport int64_t

from catclust._native cimport core


cdef class Layout:
    cdef core.catclust_layout *handle
    cdef readonly int64_t n_columns, n_blocks, n_slots, n_numbers


cdef class Tiles:
    cdef core.catclust_table *handle
    cdef readonly Layout layout
    cdef readonly int64_t n_rows


cdef core.catclust_vector as_vector(cnp.ndarray values, int64_t n_rows) except *
cdef int expect(bint condition) except -1 nogil


cdef inline const double *data_or_null(const double[::1] values, int64_t n) except? NULL nogil:
    if values is None:
        return NULL
    expect(values.shape[0] == n)
    return &values[0]
