from libc.stdint cimport int32_t, int64_t

from catclust._native.core cimport catclust_value


cdef extern from "cells/levels.h" nogil:
    const int CC_DEEPEST_LIST
    const int64_t CC_NO_ZONE

    ctypedef struct cc_arena:
        void *newest
        bint failed

    ctypedef struct cc_text:
        const char *bytes
        int64_t length

    ctypedef struct cc_scratch:
        cc_arena arena

    ctypedef enum cc_spelling:
        CC_TIDY
        CC_FOLD
        CC_FOLD_WORDS

    ctypedef enum cc_text_rule:
        pass

    ctypedef enum cc_unit:
        pass

    ctypedef struct cc_levels:
        cc_text_rule rule
        int64_t n_slots

    ctypedef struct cc_range:
        cc_unit unit
        double low
        double high

    ctypedef struct cc_gaps:
        cc_range *ranges
        int64_t n_ranges

    ctypedef char cc_word[8]
    const cc_word *cc_gap_words
    const cc_word *cc_presence_words
    const cc_word *cc_tick_words

    void cc_arena_free(cc_arena arena)
    cc_text cc_spell(cc_text text, cc_spelling spelling, cc_scratch *scratch)
    bint cc_case_may_matter(cc_text text)
    cc_text cc_next_item(cc_text *rest, cc_text separator)
    bint cc_units_agree(cc_unit first, cc_unit second)
    catclust_value cc_parse(cc_text text, int64_t *zone)
    catclust_value cc_parse_level(cc_text text, int64_t *zone, cc_scratch *scratch)
    double cc_distance_from(const catclust_value *value, double offset)
    double cc_in_other_precision(double number)
    bint cc_is_gap_word(cc_text text)
    int cc_as_presence(const catclust_value *value)
    bint cc_is_tick(const catclust_value *value, cc_scratch *scratch)
    int cc_read_tick(const catclust_value *value, cc_scratch *scratch)
    void cc_levels_add(cc_levels *levels, const catclust_value *level, int32_t code, cc_arena *)
    cc_levels cc_levels_copy(const cc_levels *levels, cc_arena *arena)
    int32_t cc_levels_find(const cc_levels *levels, const catclust_value *value, cc_scratch *)
    int32_t cc_levels_find_number(const cc_levels *levels, const catclust_value *value)
    int32_t cc_levels_number_at(const cc_levels *levels, int64_t slot, double *number)
    cc_gaps cc_gaps_of(const catclust_value *entries, int64_t n_entries, cc_arena *arena)
    bint cc_is_listed(const cc_gaps *gaps, const catclust_value *value, cc_scratch *scratch)


# Borrows from `cell`, which must outlive `value`, and so must the list `kept`, to which anything
# else that `value` points into is appended.
cdef int to_value(object cell, catclust_value *value, list kept) except -1
