"""The E-step of mixtures and fuzzy clustering."""

from libc.stdint cimport int32_t

from catclust._native cimport core
from catclust._native.centres cimport Assigner, as_centres
from catclust._native.runtime cimport Call
from catclust._native.table cimport Layout, Tiles, expect

import numpy as np


cdef extern from "algorithms/e_step.h" nogil:
    ctypedef struct cc_gaussians:
        int32_t count
        const int32_t *numbers
        const double *means
        const double *precisions

    ctypedef struct cc_mixture:
        const core.catclust_assigner *centres
        double fuzziness
        const double *classes
        int32_t n_classes
        cc_gaussians correlated

    ctypedef struct cc_e_step_result:
        double cost
        double *summaries
        double *responsibilities
        double *row_costs
        int32_t *labels
        double *scatters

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
        self.model.centres, self.model.fuzziness = centres.handle, fuzziness
        self.owner, self.layout, self.k = centres, centres.layout, centres.n_centres
        return self

    @staticmethod
    def of_classes(Layout layout not None, const double[:, ::1] classes not None):
        expect(classes.shape[1] == core.catclust_summary_width(layout.handle))
        cdef EStep self = EStep()
        self.owner, self.layout, self.k = classes, layout, len(classes)
        self.model.classes, self.model.n_classes = &classes[0, 0], self.k
        return self

    def correlate(
        self,
        const int32_t[::1] numbers not None,
        const double[:, ::1] means not None,
        const double[:, :, ::1] precisions not None,
    ):
        cdef int32_t m = len(numbers)
        expect(means.shape[0] == precisions.shape[0] == self.k)
        expect(0 < m == means.shape[1] == precisions.shape[1] == precisions.shape[2])
        self.owner = self.owner, numbers, means, precisions
        self.model.correlated = cc_gaussians(m, &numbers[0], &means[0, 0], &precisions[0, 0, 0])

    cdef double step(self, Tiles tiles, cc_e_step_result result) except? -1:
        expect(tiles.layout is self.layout)
        cdef Call call = Call()
        with nogil:
            call.check(cc_e_step(tiles.handle, &self.model, &result, &call.options))
        return result.cost

    def summarise(self, Tiles tiles not None, double[:, :, ::1] scatters=None):
        summaries = np.empty((self.k, core.catclust_summary_width(tiles.layout.handle)))
        cdef double[:, ::1] out = summaries
        result = cc_e_step_result(0, &out[0, 0], NULL, NULL, NULL, NULL)
        if scatters is not None:
            expect(scatters.shape[0] == self.k)
            expect(scatters.shape[1] == scatters.shape[2] == 1 + self.model.correlated.count)
            result.scatters = &scatters[0, 0, 0]
        return summaries, self.step(tiles, result)

    def responsibilities(self, Tiles tiles not None):
        cdef double[:, ::1] out = np.empty((tiles.n_rows, self.k))
        self.step(tiles, cc_e_step_result(0, NULL, &out[0, 0], NULL, NULL, NULL))
        return out.base

    def row_costs(self, Tiles tiles not None):
        cdef double[::1] out = np.empty(tiles.n_rows)
        self.step(tiles, cc_e_step_result(0, NULL, NULL, &out[0], NULL, NULL))
        return out.base

    def assign(self, Tiles tiles not None):
        cdef int32_t[::1] out = np.empty(tiles.n_rows, np.int32)
        return out.base, self.step(tiles, cc_e_step_result(0, NULL, NULL, NULL, &out[0], NULL))
