"""Layouts, and tables packed to them."""

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t

from catclust._native cimport core
from catclust._native.runtime cimport Call

import numpy as np

cnp.import_array()

cdef extern from "table/transport.h" nogil:
    int64_t cc_table_bytes(const core.catclust_layout *, int64_t, bint)
    bint cc_table_is_weighted(const core.catclust_table *)
    void cc_table_dump(const core.catclust_table *, char *)
    core.catclust_status cc_table_restore(
        const core.catclust_layout *, int64_t, bint, const char *, int64_t, core.catclust_table **)
    core.catclust_status cc_table_concatenate(
        core.catclust_table **, int64_t, core.catclust_table **)

cdef extern from "table/blocks.h" nogil:
    ctypedef enum cc_block_role:
        CC_SET
        CC_FLAGS
        CC_SPARSE

    ctypedef struct cc_block_column:
        cc_block_role role
        int32_t width
        core.c_bool has_squares
        double weight
        double mean_size

    ctypedef struct cc_csr:
        const int64_t *starts
        const int32_t *codes
        const double *values

    core.catclust_status cc_layout_create(
        const core.catclust_column *, int64_t, const cc_block_column *, int64_t,
        core.catclust_layout **)
    core.catclust_status cc_table_create(
        const core.catclust_layout *, const core.catclust_input *, const cc_csr *, int64_t,
        const double *, const core.catclust_options *, core.catclust_table **, core.catclust_cell *)
    int64_t cc_entries_bytes(const core.catclust_table *)

cdef dict BLOCK_ROLES = {"set": CC_SET, "flags": CC_FLAGS, "sparse": CC_SPARSE}
cdef dict ROLES = {
    "numeric": core.CATCLUST_NUMERIC,
    "nominal": core.CATCLUST_NOMINAL,
    "asymmetric": core.CATCLUST_ASYMMETRIC,
}
cdef dict DTYPES = {
    np.dtype(np.bool_): core.CATCLUST_UINT8,
    np.dtype(np.uint8): core.CATCLUST_UINT8,
    np.dtype(np.int8): core.CATCLUST_INT8,
    np.dtype(np.uint16): core.CATCLUST_UINT16,
    np.dtype(np.int16): core.CATCLUST_INT16,
    np.dtype(np.uint32): core.CATCLUST_UINT32,
    np.dtype(np.int32): core.CATCLUST_INT32,
    np.dtype(np.uint64): core.CATCLUST_UINT64,
    np.dtype(np.int64): core.CATCLUST_INT64,
    np.dtype(np.float32): core.CATCLUST_FLOAT32,
    np.dtype(np.float64): core.CATCLUST_FLOAT64,
}
NATIVE_DTYPES = frozenset(DTYPES)
# A pass over so few cells keeps the GIL, since it ends before another thread could be woken.
FEW_CELLS = 20_000


class BadCellError(ValueError):
    """Its arguments are the row and the packed column of a number that is too large."""


cdef int expect(bint condition) except -1 nogil:
    """Keeps an array of the wrong size from reaching the core."""
    if not condition:
        raise ValueError("An array does not have the size that the table's layout requires.")
    return 0


cdef core.catclust_vector as_vector(cnp.ndarray values, int64_t n_rows) except *:
    expect(values.ndim == 1 and values.shape[0] == n_rows)
    return core.catclust_vector(values.data, values.strides[0], DTYPES[values.dtype])


cdef class Layout:
    def __cinit__(self, list columns, blocks=()):
        self.n_columns, self.n_blocks = len(columns), len(blocks)
        storage = bytearray(sizeof(core.catclust_column) * len(columns))
        specs = <core.catclust_column *><char *>storage
        for j, (role, n_levels, weight) in enumerate(columns):
            specs[j] = core.catclust_column(ROLES[role], n_levels, weight)
        block_storage = bytearray(sizeof(cc_block_column) * len(blocks))
        block_specs = <cc_block_column *><char *>block_storage
        for j, (role, width, has_squares, weight, mean_size) in enumerate(blocks):
            block_specs[j] = cc_block_column(
                BLOCK_ROLES[role], width, has_squares, weight, mean_size)
        Call().check(
            cc_layout_create(specs, self.n_columns, block_specs, self.n_blocks, &self.handle))
        self.n_slots = core.catclust_layout_slots(self.handle)
        self.n_numbers = core.catclust_layout_numbers(self.handle)

    def __dealloc__(self):
        core.catclust_layout_free(self.handle)


cdef class Rule:
    cdef core.catclust_input input
    cdef const double[::1] edges
    cdef const int32_t[::1] codes

    def __cinit__(self, *, origin=0.0, unit=1.0, edges=None, codes=None, missing=0):
        self.input.origin = origin
        self.input.unit = unit
        self.input.missing = missing
        if codes is not None:
            self.codes = np.ascontiguousarray(codes, np.int32)
            self.input.codes = &self.codes[0]
            self.input.n_codes = len(codes)
        if edges is not None:
            expect(len(edges) + 1 == self.input.n_codes)
            self.edges = np.ascontiguousarray(edges, np.float64)
            self.input.edges = &self.edges[0]


cdef class Tiles:
    def __dealloc__(self):
        core.catclust_table_free(self.handle)

    def __len__(self):
        return self.n_rows

    @property
    def has_gaps(self):
        return core.catclust_table_has_gaps(self.handle)

    def observed(self):
        cdef cnp.ndarray flags = np.empty(self.n_rows, np.bool_)
        core.catclust_table_observed(self.handle, <core.c_bool *>flags.data)
        return flags

    def take(self, rows):
        cdef const int64_t[::1] indices = np.ascontiguousarray(rows, np.int64)
        cdef Tiles taken = new_tiles(self.layout, len(indices))
        with nogil:
            status = core.catclust_table_take(self.handle, &indices[0], taken.n_rows, &taken.handle)
        Call().check(status)
        return taken

    @property
    def n_bytes(self):
        tiles = cc_table_bytes(self.layout.handle, self.n_rows, cc_table_is_weighted(self.handle))
        return tiles + cc_entries_bytes(self.handle)

    def dump(self):
        cdef cnp.ndarray content = np.empty(self.n_bytes, np.uint8)
        cc_table_dump(self.handle, content.data)
        return self.n_rows, cc_table_is_weighted(self.handle), content

    @staticmethod
    def restore(Layout layout not None, state):
        cdef const unsigned char[::1] content = state[2]
        cdef Tiles tiles = new_tiles(layout, state[0])
        expect(0 < tiles.n_rows <= len(content))
        expect(len(content) >= cc_table_bytes(layout.handle, tiles.n_rows, state[1]))
        Call().check(cc_table_restore(
            layout.handle, tiles.n_rows, state[1], <const char *>&content[0], len(content),
            &tiles.handle))
        return tiles


def concatenate(list parts):
    cdef Tiles whole = new_tiles(parts[0].layout, sum(map(len, parts)))
    cdef cnp.ndarray storage = np.empty(len(parts), np.uintp)
    handles = <core.catclust_table **>storage.data
    for i, part in enumerate(parts):
        handles[i] = (<Tiles?>part).handle
    Call().check(cc_table_concatenate(handles, len(parts), &whole.handle))
    return whole


cdef Tiles new_tiles(Layout layout, int64_t n_rows):
    cdef Tiles tiles = Tiles.__new__(Tiles)
    tiles.layout = layout
    tiles.n_rows = n_rows
    return tiles


cdef Tiles create(
    Layout layout, core.catclust_input *inputs, const cc_csr *blocks, int64_t n_rows,
    const double *weights,
):
    cdef Tiles tiles = new_tiles(layout, n_rows)
    cdef Call call = Call.__new__(Call)
    cdef core.catclust_cell bad
    if n_rows * layout.n_columns <= FEW_CELLS and not layout.n_blocks:
        status = cc_table_create(
            layout.handle, inputs, blocks, n_rows, weights, &call.options, &tiles.handle, &bad)
    else:
        with nogil:
            status = cc_table_create(
                layout.handle, inputs, blocks, n_rows, weights, &call.options, &tiles.handle, &bad)
    if status == core.CATCLUST_BAD_CELL:
        raise BadCellError(bad.row, bad.column)
    call.check(status)
    return tiles


cdef cc_csr as_csr(
    const int64_t[::1] starts, const int32_t[::1] codes, const double[::1] values, int64_t n_rows
) except *:
    expect(len(starts) == n_rows + 1 and starts[n_rows] == len(codes))
    return cc_csr(&starts[0], &codes[0], data_or_null(values, len(codes)))


def pack(Layout layout not None, list vectors, list rules, const double[::1] weights, blocks=()):
    cdef int64_t n_rows = len(vectors[0]) if vectors else len(blocks[0][0]) - 1
    expect(len(blocks) == layout.n_blocks)
    block_storage = bytearray(layout.n_blocks * sizeof(cc_csr))
    rows = <cc_csr *><char *>block_storage
    for b, (starts, codes, values) in enumerate(blocks):
        rows[b] = as_csr(starts, codes, values, n_rows)
    expect(len(vectors) == len(rules) == layout.n_columns)
    storage = bytearray(layout.n_columns * sizeof(core.catclust_input))
    inputs = <core.catclust_input *><char *>storage
    for j in range(layout.n_columns):
        inputs[j] = (<Rule?>rules[j]).input
        inputs[j].values = as_vector(vectors[j], n_rows)
    return create(layout, inputs, rows, n_rows, data_or_null(weights, n_rows))


cdef class ArrayPacker:
    cdef Layout layout
    cdef list rules
    cdef const int64_t[::1] positions
    cdef int64_t width

    def __cinit__(self, Layout layout not None, list rules, positions, int64_t width):
        expect(len(positions) == len(rules) == layout.n_columns and not layout.n_blocks)
        expect(0 <= min(positions) <= max(positions) < width)
        self.layout = layout
        self.rules = rules
        self.positions = np.array(positions, np.int64)
        self.width = width

    def pack(self, cnp.ndarray array not None):
        dtype = DTYPES.get(array.dtype)
        if dtype is None or array.ndim != 2 or array.shape[0] == 0 or array.shape[1] != self.width:
            return None
        cdef core.catclust_vector column = core.catclust_vector(NULL, array.strides[0], dtype)
        storage = bytearray(self.layout.n_columns * sizeof(core.catclust_input))
        inputs = <core.catclust_input *><char *>storage
        for j in range(self.layout.n_columns):
            column.data = array.data + self.positions[j] * array.strides[1]
            inputs[j] = (<Rule?>self.rules[j]).input
            inputs[j].values = column
        try:
            return create(self.layout, inputs, NULL, array.shape[0], NULL)
        except BadCellError:
            return None
