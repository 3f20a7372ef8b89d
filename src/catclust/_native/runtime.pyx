"""The options of a call into the core, and its outcome as an exception."""

from cpython.exc cimport PyErr_CheckSignals

from catclust._native cimport core

import os
import warnings
from contextvars import ContextVar

from catclust._machine import cpu_quota


cdef extern from "runtime/system.h":
    bint cc_has_threads()

# pip hides what a build prints, so its warning is repeated here.
HAS_THREADS = cc_has_threads()
if not HAS_THREADS and os.environ.get("OMP_NUM_THREADS") != "1":
    warnings.warn(
        "catclust was built without OpenMP, so it runs on one thread. Install libomp and build it "
        "again, or set OMP_NUM_THREADS=1 to silence this.", RuntimeWarning)

reporter = ContextVar("reporter", default=None)
thread_cap = ContextVar(
    "thread_cap", default=2**30 if "OMP_NUM_THREADS" in os.environ else cpu_quota())

cdef dict ISAS = {
    "avx512": core.CATCLUST_ISA_AVX512,
    "avx2": core.CATCLUST_ISA_AVX2,
    "neon": core.CATCLUST_ISA_NEON,
    "portable": core.CATCLUST_ISA_PORTABLE,
}
cdef core.catclust_isa isa


def available_isas():
    return [name for name, value in ISAS.items() if core.catclust_isa_available(value)]


def current_isa():
    return next(name for name, value in ISAS.items() if value == isa)


def select_isa(name):
    global isa
    if name not in available_isas():
        raise ValueError(f"CATCLUST_ISA is {name!r}, but this machine runs {available_isas()}.")
    isa = ISAS[name]


select_isa(os.environ.get("CATCLUST_ISA", "").lower() or available_isas()[0])


cpdef int thread_count() except -1:
    return min(core.catclust_default_threads(), <int>thread_cap.get())


cdef int poll(void *user, double progress) noexcept with gil:
    try:
        PyErr_CheckSignals()
        report = reporter.get()
        if report is not None:
            report(progress)
    except BaseException as error:
        (<Call>user).error = error
        return 1
    return 0


cdef class Call:
    def __cinit__(self):
        self.options.n_threads = thread_count()
        self.options.isa = isa
        self.options.poll = <int (*)(void *, double) noexcept nogil>poll
        self.options.user = <void *>self

    cdef int check(self, core.catclust_status status) except -1 nogil:
        if status == core.CATCLUST_OK:
            return 0
        with gil:
            if status == core.CATCLUST_CANCELLED:
                error, self.error = self.error, None
                raise error
            if status == core.CATCLUST_NO_MEMORY:
                raise MemoryError("catclust could not allocate its working memory.")
            raise ValueError("catclust's core was given an invalid argument.")
