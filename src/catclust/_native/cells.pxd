from libc.stdint cimport int32_t, int64_t

cdef extern from "catclust/value.h" nogil:
    ctypedef enum catclust_value_type:
        CATCLUST_VALUE_NULL
        CATCLUST_VALUE_NUMBER
        CATCLUST_VALUE_INTEGER
        CATCLUST_VALUE_BOOLEAN
        CATCLUST_VALUE_TEXT
        CATCLUST_VALUE_DATE
        CATCLUST_VALUE_DATETIME
        CATCLUST_VALUE_INSTANT
        CATCLUST_VALUE_TIME
        CATCLUST_VALUE_DURATION
        CATCLUST_VALUE_LIST
        CATCLUST_VALUE_PERIOD

    ctypedef struct catclust_value:
        catclust_value_type type
        int32_t nanoseconds
        double number
        int64_t integer
        const char *text
        const catclust_value *items
        int64_t length


# Borrows from `cell`, which must outlive `value`, and so must the list `kept`, to which anything
# else that `value` points into is appended.
cdef int to_value(object cell, catclust_value *value, list kept) except -1
