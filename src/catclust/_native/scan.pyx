"""First looks at raw columns: their distinct values and their ranges."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport as_vector, data_or_null, expect

import numpy as np

from catclust._native.table import FEW_CELLS

cnp.import_array()

cdef extern from "table/scan.h" nogil:
    ctypedef struct cc_arena:
        pass

    ctypedef enum cc_key_format:
        CC_FIXED_KEYS
        CC_TEXT_32
        CC_TEXT_64
        CC_TEXT_VIEWS

    ctypedef struct cc_key_chunk:
        int64_t length
        const char *data
        const void **buffers
        int64_t offset

    ctypedef struct cc_key:
        int64_t length
        const char *bytes

    ctypedef struct cc_distinct:
        cc_key key
        int64_t first_row
        int64_t count

    ctypedef struct cc_factor:
        cc_key_format format
        int64_t width
        int64_t stride
        const cc_key_chunk *chunks
        void *codes
        bint wide
        bint overflowed
        cc_distinct *distinct
        int64_t n_distinct
        cc_arena arena

    ctypedef struct cc_profile:
        double weight
        double mean
        double squares
        double low
        double high
        bint whole

    void cc_arena_free(cc_arena)
    core.catclust_status cc_factorize(cc_factor *, int64_t, int64_t, const core.catclust_options *)
    core.catclust_status cc_profile_columns(
        const core.catclust_vector *, int64_t, int64_t, const double *, cc_profile *,
        const core.catclust_options *)

# The structs of Arrow's C stream interface, whose layout is frozen.
cdef struct ArrowSchema:
    const char *format
    void *unused[6]
    void (*release)(ArrowSchema *) noexcept
    void *private_data

cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const void **buffers
    void *children
    void *dictionary
    void (*release)(ArrowArray *) noexcept
    void *private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream *, ArrowSchema *) noexcept
    int (*get_next)(ArrowArrayStream *, ArrowArray *) noexcept

cdef dict TEXT_FORMATS = {b"u": CC_TEXT_32, b"U": CC_TEXT_64, b"vu": CC_TEXT_VIEWS}


cdef cnp.ndarray zeros(cnp.npy_intp length, int dtype):
    return cnp.PyArray_ZEROS(1, &length, dtype, 0)


cdef class Chunk:
    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


cdef class Keys:
    """One column to factorize. It keeps the memory that its chunks point into alive."""
    cdef cc_factor factor
    cdef cnp.ndarray array, chunks
    cdef list owners

    def __cinit__(self, source, int64_t n_rows):
        if isinstance(source, cnp.ndarray):
            self.open_array(source, n_rows)
        else:
            self.open_stream(source.__arrow_c_stream__(None), n_rows)

    cdef cc_key_chunk *allocate(self, int64_t n_chunks) except NULL:
        self.chunks = zeros((n_chunks + 1) * sizeof(cc_key_chunk), cnp.NPY_UINT8)
        self.factor.chunks = <cc_key_chunk *>self.chunks.data
        return <cc_key_chunk *>self.chunks.data

    cdef open_array(self, cnp.ndarray array, int64_t n_rows):
        expect(array.ndim == 1 and array.shape[0] == n_rows)
        self.array = array
        self.factor.width = array.itemsize
        self.factor.stride = array.strides[0]
        self.allocate(1)[0] = cc_key_chunk(n_rows, array.data, NULL, 0)

    cdef open_stream(self, capsule, int64_t n_rows):
        stream = <ArrowArrayStream *>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        cdef ArrowSchema schema
        cdef Chunk chunk
        if stream.get_schema(stream, &schema):
            raise OSError("A text column's Arrow stream could not be read.")
        format = <bytes>schema.format
        schema.release(&schema)
        self.factor.format = TEXT_FORMATS[format]
        self.owners = []
        while True:
            chunk = Chunk()
            if stream.get_next(stream, &chunk.array) or chunk.array.release == NULL:
                break
            self.owners.append(chunk)
        chunks = self.allocate(len(self.owners))
        for i, chunk in enumerate(self.owners):
            chunks[i] = cc_key_chunk(
                chunk.array.length, NULL, chunk.array.buffers, chunk.array.offset)
            n_rows -= chunk.array.length
        expect(n_rows == 0)

    cdef tuple result(self, const cc_factor *factor, codes):
        cdef cnp.ndarray first_rows = zeros(factor.n_distinct, cnp.NPY_INT64)
        cdef cnp.ndarray counts = zeros(factor.n_distinct, cnp.NPY_INT64)
        cdef list texts = []
        for i in range(factor.n_distinct):
            (<int64_t *>first_rows.data)[i] = factor.distinct[i].first_row
            (<int64_t *>counts.data)[i] = factor.distinct[i].count
            if self.array is None:
                key = factor.distinct[i].key
                texts.append(key.bytes[:key.length].decode() if key.length > 0 else None)
        return codes, texts if self.array is None else first_rows, counts


cdef list number_keys(list columns, int64_t n_rows, bint wide):
    cdef int64_t n_columns = len(columns)
    cdef cnp.ndarray storage = zeros(n_columns * sizeof(cc_factor), cnp.NPY_UINT8)
    # One allocation is large enough for huge pages; the padding staggers the columns in cache.
    cdef cnp.ndarray codes = np.empty((n_columns, n_rows + 192), np.int32 if wide else np.uint8)
    cdef Call call = Call()
    factors = <cc_factor *>storage.data
    for j in range(n_columns):
        factors[j] = (<Keys>columns[j]).factor
        factors[j].codes = codes.data + j * codes.strides[0]
        factors[j].wide = wide
    try:
        if n_rows * n_columns <= FEW_CELLS:
            call.check(cc_factorize(factors, n_columns, n_rows, &call.options))
        else:
            with nogil:
                call.check(cc_factorize(factors, n_columns, n_rows, &call.options))
        return [
            None if factors[j].overflowed
            else (<Keys>columns[j]).result(&factors[j], codes[j, :n_rows])
            for j in range(n_columns)
        ]
    finally:
        for j in range(n_columns):
            cc_arena_free(factors[j].arena)


def factorize(list sources, int64_t n_rows, bint only_narrow=False):
    columns = [Keys(source, n_rows) for source in sources]
    results = number_keys(columns, n_rows, False) if columns else []
    wide = [j for j, result in enumerate(results) if result is None]
    if wide and not only_narrow:
        for j, result in zip(wide, number_keys([columns[j] for j in wide], n_rows, True)):
            results[j] = result
    return results


cdef enum:
    CACHED_OBJECTS = 1024


def factorize_objects(cnp.ndarray[object, ndim=1] cells):
    cdef int32_t[::1] codes = np.empty(len(cells), np.int32)
    cdef int64_t[::1] counts = np.zeros(len(cells), np.int64)
    cdef dict code_of = {}
    # A column usually repeats a few objects, whose addresses spare the dictionary.
    cdef void *addresses[CACHED_OBJECTS]
    cdef int32_t cached[CACHED_OBJECTS]
    cdef size_t bucket
    cdef Py_ssize_t row
    memset(addresses, 0, sizeof(addresses))
    for row in range(len(cells)):
        cell = cells[row]
        bucket = (<size_t><void *>cell * <size_t>0x9e3779b97f4a7c15 >> 40) % CACHED_OBJECTS
        if addresses[bucket] != <void *>cell:
            addresses[bucket] = <void *>cell
            if isinstance(cell, float) and cell != cell:
                cell = None
            cached[bucket] = code_of.setdefault(cell, len(code_of))
        codes[row] = cached[bucket]
        counts[cached[bucket]] += 1
    dtype = np.uint8 if len(code_of) <= 256 else np.int32
    return codes.base.astype(dtype, copy=False), list(code_of), counts.base[:len(code_of)].copy()


def profile(list columns, const double[::1] weights):
    if not columns:
        return []
    cdef int64_t n_columns = len(columns), n_rows = len(columns[0])
    cdef const double *row_weights = data_or_null(weights, n_rows)
    cdef cnp.ndarray inputs = zeros(n_columns * sizeof(core.catclust_vector), cnp.NPY_UINT8)
    cdef cnp.ndarray outputs = zeros(n_columns * sizeof(cc_profile), cnp.NPY_UINT8)
    cdef Call call = Call()
    vectors = <core.catclust_vector *>inputs.data
    profiles = <cc_profile *>outputs.data
    for j in range(n_columns):
        vectors[j] = as_vector(columns[j], n_rows)
    if n_rows * n_columns <= FEW_CELLS:
        status = cc_profile_columns(
            vectors, n_columns, n_rows, row_weights, profiles, &call.options)
    else:
        with nogil:
            status = cc_profile_columns(
                vectors, n_columns, n_rows, row_weights, profiles, &call.options)
    call.check(status)
    return [profiles[j] for j in range(n_columns)]
