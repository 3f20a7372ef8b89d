from catclust._native.core cimport catclust_options, catclust_status


cdef class Call:
    cdef catclust_options options
    cdef object error

    cdef int check(self, catclust_status status) except -1 nogil
