"""The E-step of mixtures and fuzzy clustering."""

from libc.stdint cimport int32_t

from catclust._native cimport core
from catclust._native.centres cimport Assigner, as_centres
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, expect

import numpy as np


cdef extern from "algorithms/e_step.h" nogil:
    ctypedef struct cc_mixture:
        const core.catclust_assigner *centres
        double fuzziness
        const double *classes
        int32_t n_classes

    ctypedef struct cc_e_step_result:
        double cost
        double *summaries
        double *responsibilities
        double *row_costs
        int32_t *labels

    core.catclust_status cc_e_step(
        const core.catclust_table *, const cc_mixture *, cc_e_step_result *,
        const core.catclust_options *)
    core.catclust_status cc_least_separation(
        const core.catclust_layout *, const core.catclust_centres *, double *,
        const core.catclust_options *)


def least_separation(Layout layout not None, str kind, const double[:, ::1] values):
    centres = as_centres(layout, kind, values, None)
    cdef double separation
    cdef Call call = Call()
    with nogil:
        call.check(cc_least_separation(layout.handle, &centres, &separation, &call.options))
    return separation


cdef class EStep:
    """Fuzzy centres or latent classes, ready to give responsibilities."""

    cdef cc_mixture model
    cdef object owner  # of the model's memory
    cdef Layout layout
    cdef int32_t k

    @staticmethod
    def of_centres(Assigner centres not None, double fuzziness):
        cdef EStep self = EStep()
        self.model = cc_mixture(centres.handle, fuzziness, NULL, 0)
        self.owner, self.layout, self.k = centres, centres.layout, centres.n_centres
        return self

    @staticmethod
    def of_classes(Layout layout not None, const double[:, ::1] classes not None):
        expect(classes.shape[1] == core.catclust_summary_width(layout.handle))
        cdef EStep self = EStep()
        self.owner, self.layout, self.k = classes, layout, len(classes)
        self.model = cc_mixture(NULL, 0, &classes[0, 0], self.k)
        return self

    cdef double step(self, Tiles tiles, cc_e_step_result result) except? -1:
        expect(tiles.layout is self.layout)
        cdef Call call = Call()
        with nogil:
            call.check(cc_e_step(tiles.handle, &self.model, &result, &call.options))
        return result.cost

    def summarise(self, Tiles tiles not None):
        summaries = np.empty((self.k, core.catclust_summary_width(tiles.layout.handle)))
        cdef double[:, ::1] out = summaries
        return summaries, self.step(tiles, cc_e_step_result(0, &out[0, 0], NULL, NULL, NULL))

    def responsibilities(self, Tiles tiles not None):
        cdef double[:, ::1] out = np.empty((tiles.n_rows, self.k))
        self.step(tiles, cc_e_step_result(0, NULL, &out[0, 0], NULL, NULL))
        return out.base

    def row_costs(self, Tiles tiles not None):
        cdef double[::1] out = np.empty(tiles.n_rows)
        self.step(tiles, cc_e_step_result(0, NULL, NULL, &out[0], NULL))
        return out.base

    def assign(self, Tiles tiles not None):
        cdef int32_t[::1] out = np.empty(tiles.n_rows, np.int32)
        return out.base, self.step(tiles, cc_e_step_result(0, NULL, NULL, NULL, &out[0]))
