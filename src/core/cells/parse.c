#include "cells/parse.h"

#include <math.h>
#include <stdlib.h>

const cc_word cc_gap_words[] = {
    "?",   "??",   "-",       "--",      "\xE2\x80\x93", "\xE2\x80\x94", ".",     "..",     "...",
    "na",  "n/a",  "n.a.",    "n.a",     "nan",          "nat",          "<na>",  "null",   "none",
    "\\n", "#n/a", "#div/0!", "#value!", "#ref!",        "#name?",       "#num!", "#null!", ""};
const cc_word cc_presence_words[] = {"0", "1", "false", "true", "no", "yes", "n", "y", ""};
const cc_word cc_tick_words[] = {"1", "true", "yes", "x", "checked", ""};

enum { MILLION = 1000000, DAY = 86400 };
/* No more digits can decide a rounding, but for whether any of the rest is not 0. */
enum { MOST_DIGITS = 780 };

static bool is_well_formed(const catclust_value *value, int depth) {
    if (value->type == CATCLUST_VALUE_TEXT)
        return value->length == 0 || (value->length > 0 && value->text);
    if (value->type != CATCLUST_VALUE_LIST)
        return (unsigned)value->type <= CATCLUST_VALUE_PERIOD && value->nanoseconds >= 0 &&
               value->nanoseconds < 1000 * MILLION;
    if (depth == CC_DEEPEST_LIST || value->length < 0 || (value->length && !value->items))
        return false;
    for (int64_t i = 0; i < value->length; i++)
        if (!is_well_formed(&value->items[i], depth + 1)) return false;
    return true;
}

bool cc_is_well_formed(const catclust_value *value) { return is_well_formed(value, 0); }

bool cc_is_blank(const catclust_value *value) {
    if (value->type == CATCLUST_VALUE_TEXT) return !cc_strip(cc_text_of(value)).length;
    return value->type == CATCLUST_VALUE_NULL ||
           (value->type == CATCLUST_VALUE_NUMBER && isnan(value->number));
}

cc_unit cc_unit_of(const catclust_value *value) {
    switch (value->type) {
    case CATCLUST_VALUE_DATE: return CC_UNIT_DATE;
    case CATCLUST_VALUE_DATETIME:
    case CATCLUST_VALUE_INSTANT: return CC_UNIT_DATETIME;
    case CATCLUST_VALUE_TIME: return CC_UNIT_TIME;
    case CATCLUST_VALUE_DURATION: return CC_UNIT_DURATION;
    case CATCLUST_VALUE_PERIOD: return CC_UNIT_PERIOD;
    default: return CC_UNIT_NUMBER;
    }
}

bool cc_units_agree(cc_unit first, cc_unit second) {
    return (first == CC_UNIT_DATE ? CC_UNIT_DATETIME : first) ==
           (second == CC_UNIT_DATE ? CC_UNIT_DATETIME : second);
}

/* Numbers */

static bool take(cc_text *text, char c) {
    if (!text->length || text->bytes[0] != c) return false;
    text->bytes++, text->length--;
    return true;
}

static bool starts_with_digit(cc_text text) {
    return text.length && text.bytes[0] >= '0' && text.bytes[0] <= '9';
}

static int take_sign(cc_text *text) { return take(text, '-') ? -1 : take(text, '+'); }

static int take_digit(cc_text *text) {
    if (!text->length) return -1;
    if ((uint8_t)text->bytes[0] < 0x80) {
        if (!starts_with_digit(*text)) return -1;
        text->length--;
        return *text->bytes++ - '0';
    }
    cc_text rest = *text;
    int digit = cc_digit(cc_next_char(&rest));
    if (digit >= 0) *text = rest;
    return digit;
}

/* digits * 10^exponent, correctly rounded. With no decimal point, strtod needs no locale. */
static double from_digits(char *digits, int n_digits, int64_t exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (!n_digits) return 0;
    if (n_digits <= 15 && llabs(exponent) <= 22) { /* both are exact, so one rounding is made */
        int64_t whole = 0;
        for (int i = 0; i < n_digits; i++) whole = 10 * whole + digits[i] - '0';
        return exponent < 0 ? (double)whole / powers[-exponent] : (double)whole * powers[exponent];
    }
    digits[n_digits++] = 'e';
    digits[n_digits++] = exponent < 0 ? '-' : '+';
    for (int64_t place = 1000; place; place /= 10)
        digits[n_digits++] = (char)('0' + cc_min(llabs(exponent), 9999) / place % 10);
    digits[n_digits] = 0;
    return strtod(digits, NULL);
}

static double parse_number(cc_text text) {
    char digits[MOST_DIGITS + 8];
    int n_digits = 0, sign = take_sign(&text), digit;
    int64_t exponent = 0;
    bool has_digit = false, has_point = false;
    for (;;) {
        if (!has_point) has_point = take(&text, '.');
        if ((digit = take_digit(&text)) < 0) break;
        has_digit = true;
        exponent += (n_digits == MOST_DIGITS) - has_point;
        if (n_digits < MOST_DIGITS && (n_digits || digit))
            digits[n_digits++] = (char)('0' + digit);
        else if (digit)
            digits[MOST_DIGITS - 1] = '1';
    }
    if (take(&text, 'e') || take(&text, 'E')) {
        int direction = take_sign(&text);
        int64_t power = take_digit(&text);
        if (power < 0) return NAN;
        while ((digit = take_digit(&text)) >= 0) power = cc_min(10 * power + digit, 1LL << 50);
        exponent += direction < 0 ? -power : power;
    }
    if (!has_digit || text.length) return NAN;
    return copysign(from_digits(digits, n_digits, exponent), sign);
}

/* The decimal of fewest digits that rounds to a positive float32. */
static double shortest_decimal(float single) {
    int first = (int)floor(log10(single));
    for (int exponent = first; exponent > first - 10; exponent--) {
        double scaled = exponent < 0 ? single * pow(10, -exponent) : single / pow(10, exponent);
        double nearest = rint(scaled);
        /* Above a power of two, floats lie twice as far apart, so the farther may be the one. */
        for (double whole = nearest; whole <= ceil(scaled); whole++) {
            char digits[32];
            int64_t rest = (int64_t)whole;
            for (int i = 11; i >= 0; i--, rest /= 10) digits[i] = (char)('0' + rest % 10);
            double decimal = from_digits(digits, 12, exponent);
            if ((float)decimal == single) return decimal;
        }
    }
    return single;
}

double cc_in_other_precision(double number) {
    if (!(fabs(number) < 0x1p23) || number == floor(number)) return number; /* both hold these */
    float single = (float)number;
    if (single == 0) return number;
    double decimal = copysign(shortest_decimal(fabsf(single)), number);
    return number == decimal ? single : number == single ? decimal : number;
}

/* Dates and times */

/* Exactly so many ASCII digits, or -1. */
static int take_field(cc_text *text, int width) {
    int field = 0;
    for (; width; width--, text->bytes++, text->length--) {
        if (!starts_with_digit(*text)) return -1;
        field = 10 * field + text->bytes[0] - '0';
    }
    return field;
}

/* YYYY-MM-DD, as days from 1970. */
static bool take_date(cc_text *text, int64_t *days) {
    static const int16_t before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year = take_field(text, 4);
    int month = take(text, '-') ? take_field(text, 2) : -1;
    int day = take(text, '-') ? take_field(text, 2) : -1;
    if (year < 1 || month < 1 || month > 12 || day < 1) return false;
    bool is_leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    if (day > before[month] - before[month - 1] + (is_leap && month == 2)) return false;
    int past = year - 1;
    *days = 365 * past + past / 4 - past / 100 + past / 400 - 719162;
    *days += before[month - 1] + (is_leap && month > 2) + day - 1;
    return true;
}

/* hh[:mm[:ss]], or the same without colons, and any fraction of a second; microseconds, or -1. */
static int64_t take_clock(cc_text *text) {
    int fields[3] = {take_field(text, 2), 0, 0};
    bool has_colons = text->length && text->bytes[0] == ':';
    for (int i = 1; i < 3 && (has_colons ? take(text, ':') : starts_with_digit(*text)); i++)
        fields[i] = take_field(text, 2);
    for (int i = 0; i < 3; i++)
        if (fields[i] < 0 || fields[i] >= (i ? 60 : 24)) return -1;
    int64_t clock = (int64_t)(3600 * fields[0] + 60 * fields[1] + fields[2]) * MILLION;
    if (take(text, '.') || take(text, ',')) {
        if (!starts_with_digit(*text)) return -1;
        for (int place = MILLION / 10; starts_with_digit(*text); place /= 10)
            clock += place * take_field(text, 1);
    }
    return clock;
}

/* A clock and perhaps its zone, which must end the text; microseconds, or -1. */
static int64_t parse_time(cc_text text, int64_t *zone) {
    int64_t clock = take_clock(&text);
    if (!text.length) return clock;
    take(&text, ' ');
    int sign = take_sign(&text);
    int64_t offset = sign ? take_clock(&text) : take(&text, 'Z') ? 0 : -1;
    if (clock < 0 || offset < 0 || text.length) return -1;
    *zone = sign * offset;
    return clock;
}

static catclust_value time_value(catclust_value_type type, int64_t microseconds) {
    int64_t fraction = (microseconds % MILLION + MILLION) % MILLION;
    return (catclust_value){.type = type,
                            .nanoseconds = (int32_t)(1000 * fraction),
                            .integer = (microseconds - fraction) / MILLION};
}

catclust_value cc_parse(cc_text text, int64_t *zone) {
    int64_t unwanted, days, clock;
    if (!zone) zone = &unwanted;
    *zone = CC_NO_ZONE;
    text = cc_strip(text);
    if (text.length > 7 && text.bytes[4] == '-' && text.bytes[7] == '-') {
        if (!take_date(&text, &days)) return catclust_null();
        if (!text.length) return time_value(CATCLUST_VALUE_DATE, days * DAY * MILLION);
        cc_next_char(&text); /* "T", a space, or any other */
        if ((clock = parse_time(text, zone)) < 0) return catclust_null();
        clock += days * DAY * MILLION;
        return *zone == CC_NO_ZONE ? time_value(CATCLUST_VALUE_DATETIME, clock)
                                   : time_value(CATCLUST_VALUE_INSTANT, clock - *zone);
    }
    if (text.length > 2 && text.bytes[2] == ':') {
        clock = parse_time(text, zone);
        return clock < 0 ? catclust_null() : time_value(CATCLUST_VALUE_TIME, clock);
    }
    double number = parse_number(text);
    return isnan(number) ? catclust_null() : catclust_number(number);
}

catclust_value cc_parse_level(cc_text text, int64_t *zone, cc_scratch *scratch) {
    static const cc_word booleans[] = {"false", "true", ""};
    if (cc_is_gap_word(text)) return catclust_null();
    catclust_value parsed = cc_parse(text, zone);
    if (parsed.type == CATCLUST_VALUE_NUMBER) return cc_text_value(text);
    if (parsed.type != CATCLUST_VALUE_NULL) return parsed;
    int truth = cc_find_word(cc_spell(text, CC_FOLD, scratch), booleans);
    return truth < 0 ? cc_text_value(text) : catclust_boolean(truth);
}

double cc_as_number(const catclust_value *value) {
    switch (value->type) {
    case CATCLUST_VALUE_NULL:
    case CATCLUST_VALUE_LIST: return NAN;
    case CATCLUST_VALUE_NUMBER: return value->number;
    case CATCLUST_VALUE_TEXT: return parse_number(cc_strip(cc_text_of(value)));
    case CATCLUST_VALUE_BOOLEAN: return value->integer != 0;
    case CATCLUST_VALUE_INTEGER:
    case CATCLUST_VALUE_PERIOD: return (double)value->integer;
    default: break;
    }
    double seconds = (double)value->integer, microseconds = value->nanoseconds / 1000;
    return fabs(seconds) < 9e9 ? (seconds * MILLION + microseconds) / MILLION /* the sum is exact */
                               : seconds + microseconds / MILLION;
}

double cc_distance_from(const catclust_value *value, double offset) {
    if (offset == 0) return cc_as_number(value);
    if (value->type == CATCLUST_VALUE_INTEGER)
        return ((double)(value->integer >> 32) * 0x1p32 - offset) +
               (double)(value->integer & 0xFFFFFFFF);
    if (value->type >= CATCLUST_VALUE_DATE && value->type <= CATCLUST_VALUE_DURATION)
        return ((double)value->integer - offset) + value->nanoseconds / 1e9;
    return cc_as_number(value) - offset;
}

/* Words */

bool cc_is_gap_word(cc_text text) { return cc_find_word(cc_strip(text), cc_gap_words) >= 0; }

int cc_as_presence(const catclust_value *value) {
    if (value->type == CATCLUST_VALUE_TEXT) {
        int word = cc_find_word(cc_strip(cc_text_of(value)), cc_presence_words);
        if (word >= 0) return word % 2;
    }
    double number = cc_as_number(value);
    return number == 0 ? 0 : number == 1 ? 1 : -1;
}

bool cc_is_tick(const catclust_value *value, cc_scratch *scratch) {
    if (value->type == CATCLUST_VALUE_TEXT)
        return cc_find_word(cc_spell(cc_text_of(value), CC_FOLD, scratch), cc_tick_words) >= 0;
    return cc_unit_of(value) == CC_UNIT_NUMBER && cc_as_number(value) == 1;
}

int cc_read_tick(const catclust_value *value, cc_scratch *scratch) {
    return cc_is_blank(value) ? 0 : cc_is_tick(value, scratch) ? 1 : cc_as_presence(value);
}
