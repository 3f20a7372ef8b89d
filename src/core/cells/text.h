/* UTF-8 text, and the spellings under which two texts count as one. No locale is consulted. */
#pragma once

#include <string.h>

#include "runtime/arena.h"

typedef struct {
    const char *bytes;
    int64_t length;
} cc_text;

/* Room for one result, on the stack unless it is long. Set `arena` to zero, and free it. */
typedef struct {
    cc_arena arena;
    char local[256];
} cc_scratch;

static inline char *cc_scratch_room(cc_scratch *scratch, int64_t size) {
    if (size <= (int64_t)sizeof scratch->local) return scratch->local;
    return CC_NEW(&scratch->arena, char, size);
}

typedef enum {
    CC_TIDY,       /* NFKC, with single spaces between words and none around */
    CC_FOLD,       /* case folded too */
    CC_FOLD_WORDS, /* the same, unless its case may matter */
} cc_spelling;

/* Gives empty text if the scratch's arena fails. */
cc_text cc_spell(cc_text text, cc_spelling spelling, cc_scratch *scratch);

/* Tells a code from a word: it has a digit, at most two letters, or a capital within. */
bool cc_case_may_matter(cc_text text);

cc_text cc_strip(cc_text text);

/* Takes one code point from text that is not empty. A stray byte becomes a lone surrogate. */
uint32_t cc_next_char(cc_text *text);

/* The value of a decimal digit of any script, or -1. */
int cc_digit(uint32_t code_point);

/* Takes the stripped text up to the next separator. After the last, `rest->length` is -1. */
cc_text cc_next_item(cc_text *rest, cc_text separator);

/* The position of text among `words`, whatever its ASCII case, or -1. An empty word ends them. */
typedef char cc_word[8];
int cc_find_word(cc_text text, const cc_word *words);
