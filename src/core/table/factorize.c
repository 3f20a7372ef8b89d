/* Numbering a column's distinct keys, with a hash table per column. */
#include <string.h>

#include "table/scan.h"

#define INLINE static inline __attribute__((always_inline))

enum { KEY_BYTES = 16, VIEW_BYTES = 16, VIEW_INLINE_BYTES = 12, FIRST_BUCKET_BITS = 10 };
static const uint64_t GOLDEN = 0x9e3779b97f4a7c15u;

INLINE uint64_t load_word(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* `readable` bytes may be read. Masking whole words avoids a branch on every length. */
INLINE cc_key make_key(const char *bytes, int64_t length, int64_t readable) {
    static const uint8_t ONES_THEN_ZEROS[2 * KEY_BYTES] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                           255, 255, 255, 255, 255, 255, 255, 255};
    char padded[KEY_BYTES] = {0};
    const char *head = bytes;
    if (readable < KEY_BYTES) head = length ? memcpy(padded, bytes, (size_t)length) : padded;
    const uint8_t *mask = ONES_THEN_ZEROS + KEY_BYTES - cc_min(length, KEY_BYTES);
    cc_key key = {load_word(head) & load_word(mask), load_word(head + 8) & load_word(mask + 8),
                  length, bytes};
    for (int64_t at = KEY_BYTES; at < length; at += 8) {
        key.high = (key.high ^ load_word(bytes + cc_min(at, length - 8))) * GOLDEN;
        key.high ^= key.high >> 32;
    }
    return key;
}

INLINE cc_key text_key(cc_key_format format, const cc_key_chunk *chunk, int64_t i) {
    const uint8_t *validity = chunk->buffers[0];
    i += chunk->offset;
    if (validity && !(validity[i / 8] >> i % 8 & 1)) return (cc_key){.length = -1};
    if (format == CC_TEXT_VIEWS) {
        const char *view = (const char *)chunk->buffers[1] + VIEW_BYTES * i;
        int32_t fields[4]; /* length, prefix, buffer, offset */
        memcpy(fields, view, sizeof fields);
        if (fields[0] <= VIEW_INLINE_BYTES) /* Arrow pads these with zeros */
            return (cc_key){load_word(view), load_word(view + 8), fields[0], view + 4};
        return make_key((const char *)chunk->buffers[2 + fields[2]] + fields[3], fields[0],
                        fields[0]);
    }
    const int32_t *narrow = chunk->buffers[1];
    const int64_t *wide = chunk->buffers[1];
    int64_t last = chunk->offset + chunk->length;
    int64_t start = format == CC_TEXT_32 ? narrow[i] : wide[i];
    int64_t stop = format == CC_TEXT_32 ? narrow[i + 1] : wide[i + 1];
    int64_t end = format == CC_TEXT_32 ? narrow[last] : wide[last];
    return make_key((const char *)chunk->buffers[2] + start, stop - start, end - start);
}

INLINE uint64_t first_bucket(cc_key key, int bits) {
    uint64_t mixed = (key.low ^ key.low >> 29) * GOLDEN + key.high;
    return (mixed ^ mixed >> 32) * GOLDEN >> (64 - bits);
}

INLINE bool are_equal(const cc_key *a, cc_key b) {
    return a->low == b.low && a->high == b.high && a->length == b.length &&
           (b.length <= KEY_BYTES || !memcmp(a->bytes, b.bytes, (size_t)b.length));
}

INLINE int32_t *find_bucket(const cc_factor *self, cc_key key) {
    uint64_t mask = ((uint64_t)1 << self->bucket_bits) - 1;
    for (uint64_t at = first_bucket(key, self->bucket_bits);; at = (at + 1) & mask)
        if (!self->buckets[at] || are_equal(&self->distinct[self->buckets[at] - 1].key, key))
            return &self->buckets[at];
}

/* At most a quarter of the buckets are ever in use. */
static int64_t capacity(int bucket_bits) { return (int64_t)1 << bucket_bits >> 2; }

static bool grow(cc_factor *self) {
    cc_factor old = *self;
    self->arena = (cc_arena){0};
    self->bucket_bits = old.buckets ? old.bucket_bits + 1 : FIRST_BUCKET_BITS;
    self->buckets = CC_NEW(&self->arena, int32_t, (int64_t)1 << self->bucket_bits);
    self->distinct = CC_NEW(&self->arena, cc_distinct, capacity(self->bucket_bits));
    for (int32_t code = 0; !self->arena.failed && code < old.n_distinct; code++) {
        self->distinct[code] = old.distinct[code];
        *find_bucket(self, old.distinct[code].key) = code + 1;
    }
    cc_arena_free(old.arena);
    return !self->arena.failed;
}

/* Returns 1 + the new code, or 0 if the scan must stop. */
static __attribute__((noinline)) int32_t insert(cc_factor *self, cc_key key, int64_t row) {
    self->overflowed = self->n_distinct == (self->wide ? 1 << 30 : 256);
    if (self->overflowed) return 0;
    if (self->n_distinct == capacity(self->bucket_bits) && !grow(self)) return 0;
    self->distinct[self->n_distinct++] = (cc_distinct){key, row, 0};
    return *find_bucket(self, key) = (int32_t)self->n_distinct;
}

INLINE void store_code(void *codes, bool fixed_wide, int64_t row, int32_t code) {
    if (fixed_wide)
        ((int32_t *)codes)[row] = code;
    else
        ((uint8_t *)codes)[row] = (uint8_t)code;
}

INLINE void number_keys(cc_factor *self, cc_key_format fixed_format, int64_t row, int64_t count) {
    const cc_key_chunk chunk = self->chunks[self->chunk];
    cc_factor table = *self; /* a copy that stores to the codes cannot alias */
    for (int64_t i = self->chunk_row, end = i + count; i < end; i++, row++) {
        cc_key key = fixed_format == CC_FIXED_KEYS
                         ? make_key(chunk.data + i * table.stride, table.width, table.width)
                         : text_key(fixed_format, &chunk, i);
        int32_t entry = *find_bucket(&table, key);
        if (__builtin_expect(!entry, false)) {
            if (!(entry = insert(self, key, row))) return;
            table = *self;
        }
        store_code(table.codes, table.wide, row, entry - 1);
    }
}

static __attribute__((noinline)) int32_t find_word(cc_factor *self, uint64_t word, int64_t row) {
    cc_key key = {.low = word};
    int32_t entry = *find_bucket(self, key);
    return entry ? entry : insert(self, key, row);
}

/* Keys of up to 8 bytes first try a direct-mapped cache, in which small integers never collide. */
INLINE void number_words(cc_factor *self, size_t fixed_width, int64_t row, int64_t count) {
    uint64_t words[256];
    int32_t entries[256] = {0};
    int64_t stride = self->stride;
    const char *bytes = self->chunks[self->chunk].data + self->chunk_row * stride;
    void *codes = self->codes;
    bool wide = self->wide;
#pragma GCC unroll 4
    for (int64_t end = row + count; row < end; row++, bytes += stride) {
        uint64_t word = 0;
        memcpy(&word, bytes, fixed_width);
        uint8_t slot = (uint8_t)(fixed_width == 1 ? word : word + ((word >> 8) * GOLDEN >> 56));
        if (__builtin_expect(!entries[slot] || (fixed_width > 1 && words[slot] != word), false)) {
            if (!(entries[slot] = find_word(self, word, row))) return;
            words[slot] = word;
        }
        store_code(codes, wide, row, entries[slot] - 1);
    }
}

static void number_chunk(cc_factor *self, int64_t row, int64_t count) {
    switch (self->format) {
    case CC_TEXT_32: number_keys(self, CC_TEXT_32, row, count); return;
    case CC_TEXT_64: number_keys(self, CC_TEXT_64, row, count); return;
    case CC_TEXT_VIEWS: number_keys(self, CC_TEXT_VIEWS, row, count); return;
    case CC_FIXED_KEYS: break;
    }
    switch (self->width) {
    case 1: number_words(self, 1, row, count); return;
    case 2: number_words(self, 2, row, count); return;
    case 4: number_words(self, 4, row, count); return;
    case 8: number_words(self, 8, row, count); return;
    default: number_keys(self, CC_FIXED_KEYS, row, count);
    }
}

/* With few levels, a vectorised pass for each beats one pass of scattered increments. */
static void count_codes(cc_factor *self, int64_t row, int64_t end) {
    enum { FEW_LEVELS = 24, RUN = 240 };
    const uint8_t *narrow = self->codes;
    for (; !self->wide && self->n_distinct <= FEW_LEVELS && row + RUN <= end; row += RUN) {
        for (uint8_t code = 0; code < self->n_distinct; code++) {
            uint8_t count = 0;
            for (int i = 0; i < RUN; i++) count = (uint8_t)(count + (narrow[row + i] == code));
            self->distinct[code].count += count;
        }
    }
    for (; row < end; row++)
        self->distinct[self->wide ? ((const int32_t *)self->codes)[row] : narrow[row]].count++;
}

static void number_rows(void *context, int64_t j, int64_t row, int64_t end) {
    cc_factor *shared = (cc_factor *)context + j, self = *shared;
    if (!self.buckets && !self.arena.failed) grow(&self);
    while (row < end && !self.overflowed && !self.arena.failed) {
        int64_t left = self.chunks[self.chunk].length - self.chunk_row;
        int64_t count = cc_min(left, end - row);
        number_chunk(&self, row, count);
        if (!self.overflowed && !self.arena.failed) count_codes(&self, row, row + count);
        row += count;
        self.chunk += count == left;
        self.chunk_row = count == left ? 0 : self.chunk_row + count;
    }
    *shared = self;
}

catclust_status cc_factorize(cc_factor *columns, int64_t n_columns, int64_t n_rows,
                             const catclust_options *options) {
    cc_run run = cc_begin(options);
    cc_scan(&run, n_columns, n_rows, columns, number_rows);
    for (int64_t j = 0; j < n_columns; j++) run.arena.failed |= columns[j].arena.failed;
    return cc_end(&run);
}
