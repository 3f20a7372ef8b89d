#include "scorer/arrow.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    NULLS,
    BITS,
    SIGNED,
    UNSIGNED,
    FLOATS,
    DECIMALS,
    TIMES,
    STRINGS,
    STRING_VIEWS,
    LISTS, /* this and the later ones have a child */
    LIST_VIEWS,
    FIXED_LISTS,
} storage;

/* A format that ends with a colon has parameters after it. */
typedef struct {
    char format[5];
    storage kind;
    int size, n_buffers; /* the bytes of an element or an offset; the fewest buffers */
    catclust_value_type type;
    int64_t per_second; /* 0 for days */
} arrow_type;

enum { MILLI = 1000, MICRO = 1000000, NANO = 1000000000, DAY = 86400, VIEW = 16, INLINED = 12 };

static const arrow_type TYPES[] = {
    {"n", NULLS},
    {"b", BITS, 0, 2},
    {"c", SIGNED, 1, 2},
    {"s", SIGNED, 2, 2},
    {"i", SIGNED, 4, 2},
    {"l", SIGNED, 8, 2},
    {"C", UNSIGNED, 1, 2},
    {"S", UNSIGNED, 2, 2},
    {"I", UNSIGNED, 4, 2},
    {"L", UNSIGNED, 8, 2},
    {"e", FLOATS, 2, 2},
    {"f", FLOATS, 4, 2},
    {"g", FLOATS, 8, 2},
    {"d:", DECIMALS, 16, 2},
    {"u", STRINGS, 4, 3},
    {"U", STRINGS, 8, 3},
    {"vu", STRING_VIEWS, VIEW, 3},
    {"tdD", TIMES, 4, 2, CATCLUST_VALUE_DATE},
    {"tdm", TIMES, 8, 2, CATCLUST_VALUE_DATE, MILLI},
    {"tts", TIMES, 4, 2, CATCLUST_VALUE_TIME, 1},
    {"ttm", TIMES, 4, 2, CATCLUST_VALUE_TIME, MILLI},
    {"ttu", TIMES, 8, 2, CATCLUST_VALUE_TIME, MICRO},
    {"ttn", TIMES, 8, 2, CATCLUST_VALUE_TIME, NANO},
    {"tss:", TIMES, 8, 2, CATCLUST_VALUE_DATETIME, 1},
    {"tsm:", TIMES, 8, 2, CATCLUST_VALUE_DATETIME, MILLI},
    {"tsu:", TIMES, 8, 2, CATCLUST_VALUE_DATETIME, MICRO},
    {"tsn:", TIMES, 8, 2, CATCLUST_VALUE_DATETIME, NANO},
    {"tDs", TIMES, 8, 2, CATCLUST_VALUE_DURATION, 1},
    {"tDm", TIMES, 8, 2, CATCLUST_VALUE_DURATION, MILLI},
    {"tDu", TIMES, 8, 2, CATCLUST_VALUE_DURATION, MICRO},
    {"tDn", TIMES, 8, 2, CATCLUST_VALUE_DURATION, NANO},
    {"+l", LISTS, 4, 2},
    {"+L", LISTS, 8, 2},
    {"+vl", LIST_VIEWS, 4, 3},
    {"+vL", LIST_VIEWS, 8, 3},
    {"+w:", FIXED_LISTS, 0, 1},
};

struct cc_arrow_column {
    arrow_type as;
    const struct ArrowArray *array;
    const cc_arrow_column *inner; /* a list's items, or the dictionary that integers index */
    int64_t parameter;            /* a fixed list's length, or a decimal's scale */
};

static const catclust_value MALFORMED = {CATCLUST_VALUE_PERIOD + 1};

static bool read_parameters(cc_arrow_column *column, const char *text) {
    char *end;
    if (column->as.kind == TIMES) {
        if (*text) column->as.type = CATCLUST_VALUE_INSTANT;
        return true;
    }
    column->parameter = strtoll(text, &end, 10);
    if (column->as.kind == FIXED_LISTS)
        return !*end && column->parameter >= 0 && column->parameter <= INT32_MAX;
    if (*end != ',') return false;
    column->parameter = strtoll(end + 1, &end, 10);
    const long long bits = *end == ',' ? strtoll(end + 1, &end, 10) : 128;
    column->as.size = bits == 32 ? 4 : bits == 64 ? 8 : bits == 128 ? 16 : 0;
    return !*end && column->as.size && column->parameter > -100 && column->parameter < 100;
}

static bool read_format(cc_arrow_column *column, const char *format) {
    for (size_t i = 0; format && i < sizeof TYPES / sizeof *TYPES; i++) {
        const size_t length = strlen(TYPES[i].format);
        if (strncmp(format, TYPES[i].format, length)) continue;
        column->as = TYPES[i];
        return format[length - 1] == ':' ? read_parameters(column, format + length)
                                         : !format[length];
    }
    return false;
}

static bool has_buffers(const cc_arrow_column *column) {
    const struct ArrowArray *array = column->array;
    if (array->length < 0 || array->offset < 0 || array->offset > INT64_MAX / VIEW - array->length)
        return false;
    if (column->as.kind == NULLS || !array->length) return true;
    if (array->n_buffers < column->as.n_buffers || !array->buffers) return false;
    return column->as.kind == FIXED_LISTS ||
           (array->buffers[1] && (column->as.kind != LIST_VIEWS || array->buffers[2]));
}

static const cc_arrow_column *open_at(const struct ArrowSchema *schema,
                                      const struct ArrowArray *array, int depth, cc_arena *arena) {
    if (!schema || !array || depth > CATCLUST_MODEL_MAX_NESTING) return NULL;
    cc_arrow_column column = {.array = array};
    if (!read_format(&column, schema->format) || !has_buffers(&column)) return NULL;
    if (schema->dictionary) {
        if (column.as.kind != SIGNED && column.as.kind != UNSIGNED) return NULL;
        column.inner = open_at(schema->dictionary, array->dictionary, depth + 1, arena);
        if (!column.inner) return NULL;
    } else if (column.as.kind >= LISTS) {
        if (schema->n_children != 1 || array->n_children != 1 || !schema->children ||
            !array->children)
            return NULL;
        column.inner = open_at(*schema->children, *array->children, depth + 1, arena);
        if (!column.inner) return NULL;
    }
    return CC_COPY(arena, &column, 1);
}

const cc_arrow_column *cc_arrow_open(const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, cc_arena *arena) {
    return open_at(schema, array, 0, arena);
}

/* Buffers need not be aligned. */
#define LOAD(type, buffer, at)                                                                     \
    (*(type *)memcpy(&(type){0}, (const char *)(buffer) + (at) * (int64_t)sizeof(type),            \
                     sizeof(type)))

static inline int64_t signed_at(const void *buffer, int size, int64_t at) {
    switch (size) {
    case 1: return LOAD(int8_t, buffer, at);
    case 2: return LOAD(int16_t, buffer, at);
    case 4: return LOAD(int32_t, buffer, at);
    default: return LOAD(int64_t, buffer, at);
    }
}

static double half_float(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static catclust_value read_decimal(const cc_arrow_column *column, const void *data, int64_t at) {
    const bool is_wide = column->as.size == 16;
    const int64_t low = signed_at(data, column->as.size, is_wide ? 2 * at + CC_IS_BIG_ENDIAN : at);
    const int64_t high = is_wide ? LOAD(int64_t, data, 2 * at + !CC_IS_BIG_ENDIAN) : -(low < 0);
    const bool is_short = high == -(low < 0);
    if (is_short && !column->parameter) return catclust_integer(low);
    const double digits = is_short ? (double)low : ldexp((double)high, 64) + (double)(uint64_t)low;
    const double power = pow(10, (double)llabs(column->parameter));
    return catclust_number(column->parameter > 0 ? digits / power : digits * power);
}

static catclust_value read_time(const arrow_type *as, int64_t ticks) {
    if (!as->per_second) return (catclust_value){as->type, .integer = ticks * DAY};
    const int64_t rest = ticks % as->per_second, borrow = rest < 0;
    const int64_t nanoseconds = (rest + borrow * as->per_second) * (NANO / as->per_second);
    return (catclust_value){as->type, (int32_t)nanoseconds,
                            .integer = ticks / as->per_second - borrow};
}

static catclust_value text_at(const char *data, int64_t start, int64_t end) {
    if (start < 0 || end < start || (!data && end > start)) return MALFORMED;
    return (catclust_value){CATCLUST_VALUE_TEXT, .text = data ? data + start : "", end - start};
}

/* A view is a length and then the text, or else a prefix, a buffer's number and an offset. The
 * array's last buffer has the sizes of those. */
static catclust_value read_view(const struct ArrowArray *array, int64_t at) {
    const char *view = (const char *)array->buffers[1] + at * VIEW;
    const int64_t length = LOAD(int32_t, view, 0);
    if (length <= INLINED) return text_at(view + 4, 0, length);
    const int64_t buffer = LOAD(int32_t, view, 2), start = LOAD(int32_t, view, 3);
    const void *sizes = array->buffers[array->n_buffers - 1];
    if (buffer < 0 || buffer >= array->n_buffers - 3 || !sizes ||
        start + length > LOAD(int64_t, sizes, buffer))
        return MALFORMED;
    return text_at(array->buffers[2 + buffer], start, start + length);
}

static catclust_value read_list(const cc_arrow_column *column, int64_t at, cc_arena *arena) {
    const void **buffers = column->array->buffers;
    const int size = column->as.size;
    int64_t start, length = column->parameter;
    if (column->as.kind == FIXED_LISTS) {
        if (__builtin_mul_overflow(at, length, &start)) return MALFORMED;
    } else {
        start = signed_at(buffers[1], size, at);
        if (column->as.kind == LIST_VIEWS)
            length = signed_at(buffers[2], size, at);
        else if (__builtin_sub_overflow(signed_at(buffers[1], size, at + 1), start, &length))
            return MALFORMED;
    }
    if (start < 0 || length < 0 || length > column->inner->array->length - start) return MALFORMED;
    catclust_value *items = CC_NEW(arena, catclust_value, length);
    if (!items) return MALFORMED;
    cc_arrow_read(column->inner, start, length, items, arena);
    return catclust_list(items, length);
}

static catclust_value read_integer(const cc_arrow_column *column, int64_t at, cc_arena *arena) {
    const int size = column->as.size;
    int64_t integer = signed_at(column->array->buffers[1], size, at);
    if (column->as.kind == UNSIGNED && integer < 0) {
        if (size < 8)
            integer += INT64_C(1) << 8 * size;
        else if (!column->inner)
            return catclust_number((double)(uint64_t)integer);
    }
    if (!column->inner) return catclust_integer(integer);
    catclust_value value = MALFORMED;
    if (integer >= 0 && integer < column->inner->array->length)
        cc_arrow_read(column->inner, integer, 1, &value, arena);
    return value;
}

static inline catclust_value read_cell(const cc_arrow_column *column, int64_t index,
                                       cc_arena *arena) {
    const struct ArrowArray *array = column->array;
    if (column->as.kind == NULLS || cc_arrow_is_null(array, index)) return catclust_null();
    const int64_t at = array->offset + index;
    if (column->as.kind >= LISTS) return read_list(column, at, arena);
    const uint8_t *data = array->buffers[1];
    const int size = column->as.size;
    switch (column->as.kind) {
    case BITS: return catclust_boolean(data[at >> 3] >> (at & 7) & 1);
    case FLOATS:
        return catclust_number(size == 8   ? LOAD(double, data, at)
                               : size == 4 ? LOAD(float, data, at)
                                           : half_float(LOAD(uint16_t, data, at)));
    case DECIMALS: return read_decimal(column, data, at);
    case TIMES: return read_time(&column->as, signed_at(data, size, at));
    case STRINGS:
        return text_at(array->buffers[2], signed_at(data, size, at), signed_at(data, size, at + 1));
    case STRING_VIEWS: return read_view(array, at);
    default: return read_integer(column, at, arena);
    }
}

void cc_arrow_read(const cc_arrow_column *column, int64_t first, int64_t count,
                   catclust_value *cells, cc_arena *arena) {
    for (int64_t i = 0; i < count; i++) cells[i] = read_cell(column, first + i, arena);
}
