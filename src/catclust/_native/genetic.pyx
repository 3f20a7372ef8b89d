"""Populations of sets of centres."""

from libc.stdint cimport int32_t, uint64_t

from catclust._native cimport core
from catclust._native.runtime cimport Call
from catclust._native.table cimport Tiles, expect

import numpy as np


cdef extern from "algorithms/genetic.h" nogil:
    enum: CC_LLOYD_STEPS

    ctypedef struct cc_population:
        int32_t size
        int32_t fewest
        int32_t most
        double *values
        int32_t *n_centres
        double *fitness
        int32_t *steps
        const double *global_centroid

    ctypedef struct cc_rates:
        double crossover
        double mutation
        double kmeans

    core.catclust_status cc_genetic_breed(
        const core.catclust_table *, const cc_population *, cc_rates, uint64_t, cc_population *,
        const core.catclust_options *)
    core.catclust_status cc_genetic_score(
        const core.catclust_table *, cc_population *, const core.catclust_options *)


cdef class Population:
    cdef cc_population population
    cdef Tiles tiles
    cdef object background
    cdef readonly object values, n_centres, fitness, steps

    def __cinit__(
        self, Tiles tiles not None, const double[::1] background not None, int32_t size,
        int32_t fewest, int32_t most,
    ):
        expect(len(background) == core.catclust_centre_width(tiles.layout.handle))
        cdef double[:, :, ::1] values = np.zeros((size, most, len(background)))
        cdef int32_t[::1] n_centres = np.full(size, most, np.int32)
        cdef double[::1] fitness = np.zeros(size)
        cdef int32_t[::1] steps = np.full(size, CC_LLOYD_STEPS, np.int32)
        self.population = cc_population(
            size, fewest, most, &values[0, 0, 0], &n_centres[0], &fitness[0], &steps[0],
            &background[0])
        self.tiles, self.background = tiles, background
        self.values, self.n_centres = values.base, n_centres.base
        self.fitness, self.steps = fitness.base, steps.base

    def breed(self, double crossover, double mutation, double kmeans, uint64_t seed):
        cdef Population children = Population(
            self.tiles, self.background, self.population.size, self.population.fewest,
            self.population.most)
        rates = cc_rates(crossover, mutation, kmeans)
        cdef Call call = Call()
        with nogil:
            status = cc_genetic_breed(
                self.tiles.handle, &self.population, rates, seed, &children.population,
                &call.options)
        call.check(status)
        return children

    def score(self):
        cdef Call call = Call()
        with nogil:
            call.check(cc_genetic_score(self.tiles.handle, &self.population, &call.options))
