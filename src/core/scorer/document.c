#include "scorer/document.h"

#include <string.h>

#include "scorer/sha256.h"

enum {
    FORMAT = 2,
    VERSION_AT = 8,
    CHECKSUM_AT = 12,
    LENGTH_AT = CHECKSUM_AT + CC_SHA256_BYTES,
    JSON_AT = LENGTH_AT + 8,
    MOST_DEPTH = 8, /* the parser's time grows with the depth */
    MOST_RECORD_BYTES = 1 << 28,
};

static const char OPENING[] = "{\"scorer\":";

static uint64_t little_endian(const uint8_t *bytes, int size) {
    uint64_t number = 0;
    while (size--) number = number << 8 | bytes[size];
    return number;
}

/* The length of the object that the text starts with, or 0 if it is too long or too deep. */
static size_t measure_object(const char *text, int64_t length) {
    bool is_quoted = false;
    for (int64_t i = 0, depth = 0; i < cc_min(length, MOST_RECORD_BYTES) && *text == '{'; i++) {
        const char c = text[i];
        if (c == '"') is_quoted = !is_quoted;
        if (is_quoted)
            i += c == '\\';
        else if ((c == '{' || c == '[') && ++depth > MOST_DEPTH)
            break;
        else if ((c == '}' || c == ']') && --depth == 0)
            return (size_t)i + 1;
    }
    return 0;
}

static const char *check_header(const uint8_t *bytes, int64_t n_bytes) {
    if (memcmp(bytes, "CATCLUST", (size_t)cc_min(n_bytes, VERSION_AT)))
        return "is not a model saved by catclust";
    if (n_bytes < JSON_AT) return "is truncated";
    if (n_bytes > CATCLUST_MODEL_MAX_BYTES) return "is larger than 4 GiB";
    const uint64_t version = little_endian(bytes + VERSION_AT, 4);
    if (version > FORMAT) return "has a newer format than this release reads. Upgrade catclust";
    uint8_t checksum[CC_SHA256_BYTES];
    cc_sha256(bytes + LENGTH_AT, n_bytes - LENGTH_AT, checksum);
    if (!version || memcmp(checksum, bytes + CHECKSUM_AT, sizeof checksum))
        return "is truncated or has been altered: its checksum does not match";
    if (version < FORMAT)
        return "has format 1, which holds no scorer. Load it in Python, and save it again";
    const uint64_t length = little_endian(bytes + LENGTH_AT, 8);
    if (length > (uint64_t)(n_bytes - JSON_AT)) return "is truncated";
    if (length < sizeof OPENING || memcmp(bytes + JSON_AT, OPENING, sizeof OPENING - 1))
        return "holds no scorer. Load it in Python, and save it again";
    return NULL;
}

cc_document cc_document_open(const uint8_t *bytes, int64_t n_bytes, cc_arena *kept,
                             catclust_error *error) {
    cc_document self = {.kept = kept, .error = error};
    const char *fault = check_header(bytes, n_bytes);
    if (fault) {
        self.status = cc_fail(error, CATCLUST_INVALID, "The file %s.", fault);
        return self;
    }
    const int64_t length = (int64_t)little_endian(bytes + LENGTH_AT, 8);
    const int64_t skip = sizeof OPENING - 1 + (bytes[JSON_AT + sizeof OPENING - 1] == ' ');
    self.json = (const char *)bytes + JSON_AT + skip;
    self.arrays = bytes + JSON_AT + length;
    self.n_bytes = self.n_unread = n_bytes - JSON_AT - length;

    const size_t size = measure_object(self.json, length - skip);
    jsmn_parser parser;
    jsmn_init(&parser);
    const int n = jsmn_parse(&parser, self.json, size, NULL, 0);
    jsmntok_t *tokens = n > 0 ? CC_NEW(&self.scratch, jsmntok_t, n) : NULL;
    jsmn_init(&parser);
    cc_expect(&self, tokens && jsmn_parse(&parser, self.json, size, tokens, (unsigned)n) == n,
              "JSON");
    self.tokens = tokens, self.n_tokens = n;
    return self;
}

bool cc_expect(cc_document *self, bool condition, const char *what) {
    if (self->status) return false;
    if (self->kept->failed || self->scratch.failed)
        self->status = cc_explain(self->error, CATCLUST_NO_MEMORY);
    else if (!condition)
        self->status = cc_fail(self->error, CATCLUST_INVALID,
                               "The file does not hold a valid scorer: '%s' is wrong.", what);
    return !self->status;
}

bool cc_expect_ok(cc_document *self, catclust_status status, const char *what) {
    self->scratch.failed |= status == CATCLUST_NO_MEMORY;
    return cc_expect(self, !status, what);
}

static bool has_type(const cc_document *self, cc_node node, jsmntype_t type) {
    return !self->status && node >= 0 && node < self->n_tokens && self->tokens[node].type == type;
}

static bool reads(const cc_document *self, cc_node node, jsmntype_t type, const char *text,
                  size_t length) {
    return has_type(self, node, type) &&
           (size_t)(self->tokens[node].end - self->tokens[node].start) == length &&
           !memcmp(self->json + self->tokens[node].start, text, length);
}

cc_node cc_next_node(const cc_document *self, cc_node item) {
    if (self->status || item < 0 || item >= self->n_tokens) return self->n_tokens;
    cc_node next = item + 1;
    while (next < self->n_tokens && self->tokens[next].start < self->tokens[item].end) next++;
    return next;
}

cc_node cc_member(const cc_document *self, cc_node object, const char *key) {
    if (!has_type(self, object, JSMN_OBJECT)) return -1;
    for (cc_node at = object + 1;
         at + 1 < self->n_tokens && self->tokens[at + 1].start < self->tokens[object].end;
         at = cc_next_node(self, at + 1))
        if (reads(self, at, JSMN_STRING, key, strlen(key)))
            return reads(self, at + 1, JSMN_PRIMITIVE, "null", 4) ? -1 : at + 1;
    return -1;
}

int64_t cc_get_length(cc_document *self, cc_node object, const char *key, int64_t most) {
    const cc_node node = cc_member(self, object, key);
    const int64_t length = has_type(self, node, JSMN_ARRAY) ? self->tokens[node].size : 0;
    if (length > most)
        self->status =
            cc_fail(self->error, CATCLUST_INVALID, "The model has %lld %s; the limit is %lld.",
                    (long long)length, key, (long long)most);
    return cc_expect(self, length > 0, key) ? length : 0;
}

bool cc_get_flag(cc_document *self, cc_node object, const char *key) {
    const cc_node node = cc_member(self, object, key);
    const bool flag = reads(self, node, JSMN_PRIMITIVE, "true", 4);
    cc_expect(self, flag || node < 0 || reads(self, node, JSMN_PRIMITIVE, "false", 5), key);
    return flag;
}

static int64_t read_count(cc_document *self, cc_node node, const char *what, int64_t most) {
    if (!cc_expect(self, has_type(self, node, JSMN_PRIMITIVE), what)) return 0;
    int64_t count = 0;
    for (int at = self->tokens[node].start; at < self->tokens[node].end; at++) {
        const int digit = self->json[at] - '0';
        count = 10 * count + digit;
        if (!cc_expect(self, digit >= 0 && digit <= 9 && count <= most, what)) return 0;
    }
    return count;
}

int64_t cc_get_count(cc_document *self, cc_node object, const char *key, int64_t most) {
    const cc_node node = cc_member(self, object, key);
    return node < 0 ? 0 : read_count(self, node, key, most);
}

static char *copy_text(cc_document *self, const void *text, int64_t length) {
    char *copy = CC_NEW(self->kept, char, length + 1);
    return cc_expect(self, true, "") ? memcpy(copy, text, (size_t)length) : NULL;
}

const char *cc_get_string(cc_document *self, cc_node object, const char *key) {
    const cc_node node = cc_member(self, object, key);
    if (!cc_expect(self, has_type(self, node, JSMN_STRING), key)) return NULL;
    const jsmntok_t token = self->tokens[node];
    return copy_text(self, self->json + token.start, token.end - token.start);
}

int cc_get_choice(cc_document *self, cc_node object, const char *key, const char *choices) {
    const cc_node node = cc_member(self, object, key);
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, " ");
        if (reads(self, node, JSMN_STRING, choices, length)) return index;
        choices += length + 1;
    }
    cc_expect(self, false, key);
    return 0;
}

/* Where an array lies in the file, which may be unaligned. */
static const uint8_t *find_array(cc_document *self, cc_node object, const char *key,
                                 const char *dtype, int64_t *count) {
    const cc_node node = cc_member(self, object, key), shape = cc_member(self, node, "shape");
    *count = 0;
    if (node < 0) return NULL;
    const bool has_dtype = reads(self, cc_member(self, node, "dtype"), JSMN_STRING, dtype, 3);
    if (!cc_expect(self, has_dtype && has_type(self, shape, JSMN_ARRAY), key)) return NULL;
    const int64_t offset = read_count(self, cc_member(self, node, "offset"), key, self->n_bytes);
    int64_t size = dtype[2] - '0';
    for (int axis = 1; axis <= self->tokens[shape].size; axis++) {
        const int64_t length = read_count(self, shape + axis, key, INT32_MAX);
        if (!cc_expect(self, !__builtin_mul_overflow(size, length, &size), key)) return NULL;
    }
    if (!cc_expect(self, size <= cc_min(self->n_bytes - offset, self->n_unread), key)) return NULL;
    self->n_unread -= size;
    *count = size / (dtype[2] - '0');
    return self->arrays + offset;
}

static double read_double(const uint8_t *bytes) {
    const uint64_t bits = little_endian(bytes, 8);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

double cc_get_number(cc_document *self, cc_node object, const char *key, double fallback) {
    int64_t count;
    const uint8_t *bytes = find_array(self, object, key, "<f8", &count);
    return bytes && cc_expect(self, count == 1, key) ? read_double(bytes) : fallback;
}

void *cc_get_array(cc_document *self, cc_node object, const char *key, const char *dtype,
                   int64_t *count) {
    const uint8_t *bytes = find_array(self, object, key, dtype, count);
    const int64_t size = dtype[2] - '0';
    uint8_t *copy = bytes ? cc_copy(self->kept, bytes, *count, (size_t)size) : NULL;
    for (int64_t i = 0; CC_IS_BIG_ENDIAN && copy && i < *count * size; i++)
        copy[i] = bytes[i ^ (size - 1)];
    if (!cc_expect(self, true, key)) *count = 0;
    return copy;
}

void *cc_get_sized(cc_document *self, cc_node object, const char *key, const char *dtype,
                   int64_t count) {
    int64_t found;
    void *array = cc_get_array(self, object, key, dtype, &found);
    return cc_expect(self, !array || found == count, key) ? array : NULL;
}

/* A value is three words: its type, its content or length, and its nanoseconds. The items of a
 * list are the first values that nothing has claimed, so they follow it and there is no cycle. */
const catclust_value *cc_get_values(cc_document *self, cc_node object, const char *key,
                                    int64_t *count) {
    const cc_node node = cc_member(self, object, key);
    *count = 0;
    if (node < 0) return NULL;
    int64_t n_words, n_text;
    const uint8_t *words = find_array(self, node, "words", "<i8", &n_words);
    const char *text = cc_get_array(self, node, "text", "|u1", &n_text);
    const int64_t n = n_words / 3, n_outer = cc_get_count(self, node, "count", n);
    catclust_value *values = CC_NEW(self->kept, catclust_value, n);
    if (!cc_expect(self, words && text && n_words % 3 == 0, key)) return NULL;

    for (int64_t i = 0, claimed = n_outer, depth_end = n_outer, depth = 0; i < n; i++) {
        const uint64_t type = little_endian(words + 24 * i, 8);
        const uint64_t content = little_endian(words + 24 * i + 8, 8);
        const uint64_t nanoseconds = little_endian(words + 24 * i + 16, 8);
        if (i == depth_end) depth++, depth_end = claimed;
        bool valid = i < claimed && depth <= CATCLUST_MODEL_MAX_NESTING &&
                     type <= CATCLUST_VALUE_PERIOD && nanoseconds < 1000000000;
        if (type == CATCLUST_VALUE_TEXT) valid &= content < (uint64_t)n_text && !text[content];
        if (type == CATCLUST_VALUE_LIST) valid &= content <= (uint64_t)(n - claimed);
        if (!cc_expect(self, valid, key)) return NULL;

        catclust_value *value = &values[i];
        *value = (catclust_value){(catclust_value_type)type, (int32_t)nanoseconds};
        if (type == CATCLUST_VALUE_TEXT) {
            value->text = text, value->length = (int64_t)content;
            text += content + 1, n_text -= value->length + 1;
        } else if (type == CATCLUST_VALUE_LIST) {
            value->items = values + claimed, value->length = (int64_t)content;
            claimed += value->length;
        } else {
            value->integer = (int64_t)content; /* the bits of a number too */
        }
    }
    *count = n_outer;
    return values;
}
