"""A saved model, loaded only to score raw records."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t

from catclust._native cimport core
from catclust._native.cells cimport to_value
from catclust._native.core cimport CATCLUST_VALUE_INTEGER, catclust_value
from catclust._native.runtime cimport Call

import numpy as np


cdef extern from "scorer/arrow.h" nogil:
    struct ArrowSchema:
        void (*release)(ArrowSchema *) noexcept

    struct ArrowArray:
        int64_t length
        void (*release)(ArrowArray *) noexcept

    struct ArrowArrayStream:
        int (*get_schema)(ArrowArrayStream *, ArrowSchema *) noexcept
        int (*get_next)(ArrowArrayStream *, ArrowArray *) noexcept nogil
        const char *(*get_last_error)(ArrowArrayStream *) noexcept

    enum: CC_INPUT_IGNORED

    ctypedef struct cc_input:
        int kind

    ctypedef struct loaded "catclust_model":
        bint named
        int64_t n_inputs
        int64_t width
        cc_input *inputs
        const catclust_value **names
        const int32_t *positions

    core.catclust_status cc_score_values(
        const core.catclust_model *, const catclust_value *, int32_t *, core.c_bool *,
        core.catclust_error *)

cdef enum:
    STACK_VALUES = 64


cdef int check(core.catclust_status status, core.catclust_error *error, Call call=None) except -1:
    if status == core.CATCLUST_INVALID or status == core.CATCLUST_BAD_CELL:
        raise ValueError((<char *>error.message).decode("utf-8", "replace"))
    if status != core.CATCLUST_OK:
        if call is None:
            call = Call()
        call.check(status)
    return 0


cdef int check_stream(ArrowArrayStream *stream, int code) except -1:
    if code:
        text = stream.get_last_error(stream)
        raise OSError(code, text.decode("utf-8", "replace") if text else "An Arrow stream failed")
    return 0


cdef object name_of(const catclust_value *name):
    if name[1].type == CATCLUST_VALUE_INTEGER:
        return name[1].integer
    return name.text[:name.length].decode("utf-8", "surrogatepass")


cdef class Scorer:
    cdef core.catclust_model *handle
    cdef loaded *model
    cdef readonly tuple names, used, positions
    cdef readonly str method
    cdef readonly bint named
    cdef readonly int64_t n_clusters, width

    def __cinit__(self, bytes content not None):
        cdef core.catclust_error error
        cdef const char *data = content
        cdef int64_t size = len(content)
        with nogil:
            status = core.catclust_model_load_memory(data, size, &self.handle, &error)
        check(status, &error)
        self.model = <loaded *>self.handle
        columns = range(self.model.n_inputs)
        self.names = tuple([name_of(self.model.names[j]) for j in columns])
        self.used = tuple([self.model.inputs[j].kind != CC_INPUT_IGNORED for j in columns])
        if self.model.positions != NULL:
            self.positions = tuple([self.model.positions[j] for j in columns])
        self.method = core.catclust_model_method(self.handle).decode("utf-8", "replace")
        self.n_clusters = core.catclust_model_clusters(self.handle)
        self.named, self.width = self.model.named, self.model.width

    def __dealloc__(self):
        core.catclust_model_free(self.handle)

    cdef int read(self, tuple cells, catclust_value *values, list kept) except -1:
        if len(cells) != self.model.n_inputs:
            raise ValueError(f"The model has {len(self.names)} columns, not {len(cells)}.")
        for j in range(self.model.n_inputs):
            if self.model.inputs[j].kind != CC_INPUT_IGNORED:
                to_value(cells[j], &values[j], kept)
        return 0

    cdef int32_t label(self, tuple cells, core.c_bool *has_unseen) except -2:
        cdef catclust_value stack[STACK_VALUES]
        cdef catclust_value *values = stack
        cdef core.catclust_error error
        cdef int32_t label = -1
        if self.model.n_inputs > STACK_VALUES:
            storage = bytearray(self.model.n_inputs * sizeof(catclust_value))
            values = <catclust_value *><char *>storage
        kept = []
        self.read(cells, values, kept)
        check(cc_score_values(self.handle, values, &label, has_unseen, &error), &error)
        return label

    def predict(self, cells):
        """Label one cell for each column."""
        return self.label(tuple(cells), NULL)

    def score(self, cells):
        """Do the same, and tell whether any cell is an unseen level."""
        cdef core.c_bool has_unseen = False
        label = self.label(tuple(cells), &has_unseen)
        return label, bool(has_unseen)

    def predict_arrow(self, table):
        """Label whatever exports an Arrow struct array, or a stream of them."""
        if hasattr(table, "__arrow_c_array__"):
            capsules = table.__arrow_c_array__()
            return self.label_batch(
                <ArrowSchema *>PyCapsule_GetPointer(capsules[0], "arrow_schema"),
                <ArrowArray *>PyCapsule_GetPointer(capsules[1], "arrow_array"))
        capsule = table.__arrow_c_stream__()
        stream = <ArrowArrayStream *>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        cdef ArrowSchema schema
        cdef ArrowArray array
        parts = [np.empty(0, np.int32)]
        check_stream(stream, stream.get_schema(stream, &schema))
        try:
            while True:
                with nogil:
                    code = stream.get_next(stream, &array)
                check_stream(stream, code)
                if array.release == NULL:
                    return np.concatenate(parts)
                try:
                    parts.append(self.label_batch(&schema, &array))
                finally:
                    array.release(&array)
        finally:
            schema.release(&schema)

    cdef object label_batch(self, ArrowSchema *schema, ArrowArray *array):
        cdef int32_t[::1] labels = np.empty(array.length, np.int32)
        cdef core.catclust_error error
        cdef Call call = Call()
        with nogil:
            status = core.catclust_model_predict_arrow(
                self.handle, <core.ArrowSchema *>schema, <core.ArrowArray *>array, &labels[0],
                &call.options, &error)
        check(status, &error, call)
        return labels.base
