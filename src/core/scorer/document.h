/* Reading the `scorer` record of a saved file (docs/saving.md).
 *
 * The first failure sticks, and every later read gives zero, null or its default. So a series of
 * reads needs one check, which must come before anything that was read is used. */
#pragma once

#include "scorer/scorer.h"

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

/* A JSON value, by its index. The record itself is 0, and one that is absent or null is -1. */
typedef int cc_node;

typedef struct {
    const char *json;
    const jsmntok_t *tokens;
    int n_tokens;
    const uint8_t *arrays;
    int64_t n_bytes, n_unread; /* of the arrays, which may not be read more than once over */
    cc_arena *kept;            /* takes the arrays and strings */
    cc_arena scratch;
    catclust_status status;
    catclust_error *error;
} cc_document;

/* Checks the header and the checksum, and parses the record. The caller frees `scratch`. */
cc_document cc_document_open(const uint8_t *bytes, int64_t n_bytes, cc_arena *kept,
                             catclust_error *error);

/* Fails unless the condition holds. Returns whether all is well so far. */
bool cc_expect(cc_document *self, bool condition, const char *what);

/* The same for the status of a call that checks what it is given. */
bool cc_expect_ok(cc_document *self, catclust_status status, const char *what);

cc_node cc_member(const cc_document *self, cc_node object, const char *key);

/* The length of a JSON array, from 1 to `most`. Its first item is the node after it. */
int64_t cc_get_length(cc_document *self, cc_node object, const char *key, int64_t most);
cc_node cc_next_node(const cc_document *self, cc_node item);

/* These give false, 0 or `fallback` for a member that is absent. */
bool cc_get_flag(cc_document *self, cc_node object, const char *key);
int64_t cc_get_count(cc_document *self, cc_node object, const char *key, int64_t most);
double cc_get_number(cc_document *self, cc_node object, const char *key, double fallback);

const char *cc_get_string(cc_document *self, cc_node object, const char *key);

/* The index of a string among `choices`, each of which ends with a space. */
int cc_get_choice(cc_document *self, cc_node object, const char *key, const char *choices);

/* A copy of an array, or null if it is absent. The dtype is "<f8", "<i8", "<i4" or "|u1". */
void *cc_get_array(cc_document *self, cc_node object, const char *key, const char *dtype,
                   int64_t *count);

/* The same, where it must have so many entries if it is there. */
void *cc_get_sized(cc_document *self, cc_node object, const char *key, const char *dtype,
                   int64_t count);

/* Raw values, whose texts end with a zero byte. There are none if the member is absent. */
const catclust_value *cc_get_values(cc_document *self, cc_node object, const char *key,
                                    int64_t *count);

/* Reads a model's rule, once it has its layout. */
void cc_load_rule(cc_document *self, cc_node rule, catclust_model *model);
