/* One raw cell, as a record holds it. A model reads it by the rules of its column. */
#ifndef CATCLUST_VALUE_H
#define CATCLUST_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    CATCLUST_VALUE_NULL,
    CATCLUST_VALUE_NUMBER,   /* `number`; NaN is missing */
    CATCLUST_VALUE_INTEGER,  /* `integer` */
    CATCLUST_VALUE_BOOLEAN,  /* `integer`, 0 or 1 */
    CATCLUST_VALUE_TEXT,     /* `length` bytes of UTF-8 at `text`; blank text is missing */
    CATCLUST_VALUE_DATE,     /* `integer` seconds from 1970-01-01 to its midnight */
    CATCLUST_VALUE_DATETIME, /* `integer` seconds from 1970-01-01, on a clock with no zone */
    CATCLUST_VALUE_INSTANT,  /* the same in UTC, for a time that has a zone */
    CATCLUST_VALUE_TIME,     /* `integer` seconds from midnight */
    CATCLUST_VALUE_DURATION, /* `integer` seconds, rounded down */
    CATCLUST_VALUE_LIST,     /* `length` values at `items` */
    CATCLUST_VALUE_PERIOD,   /* `integer`, the ordinal of a pandas period */
} catclust_value_type;

/* Zeroed is missing. Text and items are borrowed for the length of a call. */
typedef struct catclust_value {
    catclust_value_type type;
    int32_t nanoseconds; /* added to the seconds of a time; 0 to 999,999,999 */
    union {
        double number;
        int64_t integer;
        const char *text;
        const struct catclust_value *items;
    };
    int64_t length;
} catclust_value;

static inline catclust_value catclust_null(void) {
    catclust_value value = {CATCLUST_VALUE_NULL, 0, {0}, 0};
    return value;
}

static inline catclust_value catclust_number(double number) {
    catclust_value value = {CATCLUST_VALUE_NUMBER, 0, {number}, 0};
    return value;
}

static inline catclust_value catclust_integer(int64_t integer) {
    catclust_value value = {CATCLUST_VALUE_INTEGER, 0, {0}, 0};
    value.integer = integer;
    return value;
}

static inline catclust_value catclust_boolean(bool is_true) {
    catclust_value value = {CATCLUST_VALUE_BOOLEAN, 0, {0}, 0};
    value.integer = is_true;
    return value;
}

/* From a string that ends with a zero byte. A null pointer is missing. */
static inline catclust_value catclust_text(const char *text) {
    catclust_value value = {CATCLUST_VALUE_TEXT, 0, {0}, text ? (int64_t)strlen(text) : 0};
    value.text = text;
    return value;
}

static inline catclust_value catclust_list(const catclust_value *items, int64_t length) {
    catclust_value value = {CATCLUST_VALUE_LIST, 0, {0}, length};
    value.items = items;
    return value;
}

#endif
