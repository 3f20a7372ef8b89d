#include "cells/text.h"

#include <stdlib.h>

enum { SPACE = 1, LETTER = 2, DIGIT = 4, LOWER = 8, UPPER = 16, TITLE = 32 };

/* The decomposition (NFKD) and the case folding lie in `expansions`; a length of 0 is no change. */
typedef struct {
    uint8_t flags, combining_class;
    int8_t decimal;
    uint8_t n_decomposed;
    uint16_t decomposed;
    uint8_t n_folded;
    uint16_t folded;
} character;

typedef struct {
    uint32_t first, second, composed;
} composition;

#include <unicode_tables.h> /* from write_unicode.py */

enum { SYLLABLE = 0xAC00, LEAD = 0x1100, VOWEL = 0x1161, TAIL = 0x11A7 };
enum { N_LEADS = 19, N_VOWELS = 21, N_TAILS = 28, N_SYLLABLES = N_LEADS * N_VOWELS * N_TAILS };
enum { LOCAL_CHARS = 128, MOST_FOLDED = 3, MOST_BYTES = 4 };

static const character *look_up(uint32_t c) {
    return &characters[c < TABLES_END ? pages[page_of[c / PAGE] * PAGE + c % PAGE] : 0];
}

static bool is_space(uint32_t c) { return look_up(c)->flags & SPACE; }
static char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }

int cc_digit(uint32_t code_point) { return look_up(code_point)->decimal; }

uint32_t cc_next_char(cc_text *text) {
    const uint8_t *bytes = (const uint8_t *)text->bytes;
    uint32_t c = bytes[0];
    int n = 1;
    if (c >= 0x80) {
        int wanted = c >= 0xF0 ? 4 : c >= 0xE0 ? 3 : 2;
        c &= 0x7Fu >> wanted;
        while (n < wanted && n < text->length && (bytes[n] & 0xC0) == 0x80)
            c = c << 6 | (bytes[n++] & 0x3F);
        uint32_t least = wanted == 4 ? 0x10000 : wanted == 3 ? 0x800 : 0x80;
        if (n < wanted || c < least || c > 0x10FFFF || bytes[0] < 0xC0 || bytes[0] > 0xF4)
            c = 0xDC00 + bytes[0], n = 1;
    }
    text->bytes += n, text->length -= n;
    return c;
}

static char *put_char(char *out, uint32_t c) {
    int n_more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (char)(n_more ? (0xFF80u >> n_more) | c >> 6 * n_more : c);
    while (n_more--) *out++ = (char)(0x80 | (c >> 6 * n_more & 0x3F));
    return out;
}

static bool is_visible_ascii(char c) { return (uint8_t)c > ' ' && (uint8_t)c < 0x80; }

cc_text cc_strip(cc_text text) {
    if (!text.length ||
        (is_visible_ascii(text.bytes[0]) && is_visible_ascii(text.bytes[text.length - 1])))
        return text;
    const char *first = NULL, *end = NULL;
    while (text.length) {
        const char *at = text.bytes;
        if (is_space(cc_next_char(&text))) continue;
        if (!first) first = at;
        end = text.bytes;
    }
    return first ? (cc_text){first, end - first} : text;
}

cc_text cc_next_item(cc_text *rest, cc_text separator) {
    cc_text item = *rest;
    for (int64_t i = 0; i + separator.length <= item.length; i++)
        if (item.bytes[i] == separator.bytes[0] &&
            !memcmp(item.bytes + i, separator.bytes, (size_t)separator.length)) {
            rest->bytes += i + separator.length, rest->length -= i + separator.length;
            return cc_strip((cc_text){item.bytes, i});
        }
    rest->length = -1;
    return cc_strip(item);
}

int cc_find_word(cc_text text, const cc_word *words) {
    cc_word key = {0};
    if (text.length >= (int64_t)sizeof key) return -1;
    for (int64_t i = 0; i < text.length; i++)
        if (!(key[i] = ascii_lower(text.bytes[i]))) return -1;
    for (int i = 0; words[i][0]; i++)
        if (!memcmp(key, words[i], sizeof key)) return i;
    return -1;
}

bool cc_case_may_matter(cc_text text) {
    static const cc_word short_words[] = {"no", "y", "n", "ok", ""};
    int64_t n_chars = 0;
    int in_word = 0, previous = 0; /* the flags met in this word, and those of the last letter */
    bool is_title = true;
    for (cc_text rest = text;; n_chars++) {
        bool is_end = !rest.length;
        int flags = is_end ? 0 : look_up(cc_next_char(&rest))->flags;
        if (flags & DIGIT) return true;
        if (flags & LETTER) {
            bool follows_case = previous & (LOWER | UPPER | TITLE);
            is_title &= flags & (UPPER | TITLE) ? !follows_case : !(flags & LOWER) || follows_case;
            in_word |= previous = flags;
        } else if (in_word) {
            int cases = in_word & (LOWER | UPPER | TITLE);
            if (!(cases == LOWER || cases == UPPER || (cases && is_title))) return true;
            in_word = previous = 0, is_title = true;
        }
        if (is_end) return n_chars <= 2 && cc_find_word(text, short_words) < 0;
    }
}

static int compare_pairs(const void *left, const void *right) {
    const composition *a = left, *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

/* The character that two make, or 0. */
static uint32_t compose(uint32_t first, uint32_t second) {
    if (second < 0x300) return 0;
    if (first - LEAD < N_LEADS && second - VOWEL < N_VOWELS)
        return SYLLABLE + ((first - LEAD) * N_VOWELS + second - VOWEL) * N_TAILS;
    if (first - SYLLABLE < N_SYLLABLES && (first - SYLLABLE) % N_TAILS == 0 &&
        second - TAIL - 1 < N_TAILS - 1)
        return first + second - TAIL;
    const composition *found =
        bsearch(&(composition){first, second}, compositions,
                sizeof compositions / sizeof *compositions, sizeof *compositions, compare_pairs);
    return found ? found->composed : 0;
}

/* Unicode's annex 15: decompose, put marks in order, and compose. Gives the new length. */
static int64_t normalise(cc_text text, uint32_t *chars) {
    int64_t n = 0;
    while (text.length) {
        uint32_t c = cc_next_char(&text);
        const character *found = look_up(c);
        const uint32_t *parts = found->n_decomposed ? expansions + found->decomposed : &c;
        for (int i = 0; i < cc_max(found->n_decomposed, 1); i++) {
            int64_t at = n++;
            int class = look_up(parts[i])->combining_class;
            for (; class && at && look_up(chars[at - 1])->combining_class > class; at--)
                chars[at] = chars[at - 1];
            chars[at] = parts[i];
        }
    }
    int64_t n_kept = 0, starter = -1;
    for (int64_t i = 0; i < n; i++) {
        int class = look_up(chars[i])->combining_class;
        bool reaches = starter >= 0 && (starter == n_kept - 1 ||
                                        look_up(chars[n_kept - 1])->combining_class < class);
        uint32_t composed = reaches ? compose(chars[starter], chars[i]) : 0;
        if (composed) {
            chars[starter] = composed;
        } else {
            if (!class) starter = n_kept;
            chars[n_kept++] = chars[i];
        }
    }
    return n_kept;
}

static bool drops_case(cc_spelling spelling, cc_text tidied) {
    return spelling == CC_FOLD || (spelling == CC_FOLD_WORDS && !cc_case_may_matter(tidied));
}

static cc_text spell_ascii(cc_text text, cc_spelling spelling, cc_scratch *scratch) {
    char *out = cc_scratch_room(scratch, text.length);
    if (!out) return (cc_text){"", 0};
    int64_t n = 0;
    for (int64_t i = 0; i < text.length; i++)
        if (text.bytes[i] > ' ' || !is_space((uint8_t)text.bytes[i]))
            out[n++] = text.bytes[i];
        else if (n && out[n - 1] != ' ')
            out[n++] = ' ';
    n -= n && out[n - 1] == ' ';
    if (drops_case(spelling, (cc_text){out, n}))
        for (int64_t i = 0; i < n; i++) out[i] = ascii_lower(out[i]);
    return (cc_text){out, n};
}

static cc_text write_words(const uint32_t *chars, int64_t n, bool folds, char *start) {
    char *out = start;
    for (int64_t i = 0; i < n; i++) {
        const character *found = look_up(chars[i]);
        if (found->flags & SPACE) {
            if (out > start && out[-1] != ' ') *out++ = ' ';
        } else if (folds && found->n_folded) {
            for (int j = 0; j < found->n_folded; j++)
                out = put_char(out, expansions[found->folded + j]);
        } else {
            out = put_char(out, chars[i]);
        }
    }
    return (cc_text){start, out - start - (out > start && out[-1] == ' ')};
}

cc_text cc_spell(cc_text text, cc_spelling spelling, cc_scratch *scratch) {
    uint8_t bits = 0;
    for (int64_t i = 0; i < text.length; i++) bits |= (uint8_t)text.bytes[i];
    if (bits < 0x80) return spell_ascii(text, spelling, scratch);

    int64_t n = 0;
    for (cc_text rest = text; rest.length;)
        n += cc_max(look_up(cc_next_char(&rest))->n_decomposed, 1);
    uint32_t local[LOCAL_CHARS];
    uint32_t *chars = n <= LOCAL_CHARS ? local : CC_NEW(&scratch->arena, uint32_t, n);
    char *out = cc_scratch_room(scratch, n * MOST_FOLDED * MOST_BYTES);
    if (!chars || !out) return (cc_text){"", 0};
    n = normalise(text, chars);
    cc_text tidied = write_words(chars, n, false, out);
    return drops_case(spelling, tidied) ? write_words(chars, n, true, out) : tidied;
}
