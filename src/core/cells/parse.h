/* What one value means: a gap, a number, a time, a tick. */
#pragma once

#include "catclust/value.h"
#include "cells/text.h"

/* Dates and datetimes stand for each other. */
typedef enum {
    CC_UNIT_NUMBER,
    CC_UNIT_DATE,
    CC_UNIT_DATETIME,
    CC_UNIT_TIME,
    CC_UNIT_DURATION,
    CC_UNIT_PERIOD,
} cc_unit;

enum { CC_DEEPEST_LIST = 16 };
#define CC_NO_ZONE INT64_MIN

static inline cc_text cc_text_of(const catclust_value *value) {
    return (cc_text){value->text, value->length};
}

static inline catclust_value cc_text_value(cc_text text) {
    return (catclust_value){.type = CATCLUST_VALUE_TEXT, .text = text.bytes, .length = text.length};
}

bool cc_is_well_formed(const catclust_value *value);

/* Null, NaN, or text of only spaces. */
bool cc_is_blank(const catclust_value *value);

/* Of a number, a boolean or a time. */
cc_unit cc_unit_of(const catclust_value *value);
bool cc_units_agree(cc_unit first, cc_unit second);

/* Reads a plainly written number, or an ISO 8601 date or time; null for any other text. `zone` may
 * be null, and gets the written offset from UTC in microseconds, or CC_NO_ZONE. */
catclust_value cc_parse(cc_text text, int64_t *zone);

/* Reads text in a column of parsed levels: null for a gap word, a boolean, a time, or else the
 * text itself, since its level is found by number anyway. */
catclust_value cc_parse_level(cc_text text, int64_t *zone, cc_scratch *scratch);

/* A number, a boolean, a time in seconds to the microsecond, or plainly written digits; or NaN. */
double cc_as_number(const catclust_value *value);

/* The same less a whole offset, which is taken before anything is rounded. */
double cc_distance_from(const catclust_value *value, double offset);

/* float32's 0.1 for float64's and the reverse; any other number stays as it is. */
double cc_in_other_precision(double number);

/* Text that stands for a missing number, such as "?", "n/a" or "#DIV/0!". */
bool cc_is_gap_word(cc_text text);

/* 1 for a presence, 0 for an absence, and -1 for anything else. */
int cc_as_presence(const catclust_value *value);

bool cc_is_tick(const catclust_value *value, cc_scratch *scratch);

/* As cc_as_presence, where a blank is an absence and a tick is a presence. */
int cc_read_tick(const catclust_value *value, cc_scratch *scratch);

/* The words behind those rules, in lower case. Absences and presences alternate. */
extern const cc_word cc_gap_words[], cc_presence_words[], cc_tick_words[];
