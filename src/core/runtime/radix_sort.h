/* A stable sort by 64-bit keys, from the least significant digit. */
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t key;
    int64_t item;
} cc_keyed;

/* Keys that sort as the numbers do, and the way back. */
static inline uint64_t cc_key_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits ^ (bits >> 63 ? UINT64_MAX : (uint64_t)1 << 63);
}

static inline double cc_number_of(uint64_t key) {
    double x;
    key ^= key >> 63 ? (uint64_t)1 << 63 : UINT64_MAX;
    memcpy(&x, &key, sizeof x);
    return x;
}

/* `spare` has room for n more. Bits that are the same in every key cost nothing. */
static inline void cc_radix_sort(cc_keyed *entries, cc_keyed *spare, int64_t n) {
    enum { BITS = 10, DIGITS = 1 << BITS };
    cc_keyed *from = entries, *to = spare;
    uint64_t varying = 0;
    for (int64_t i = 1; i < n; i++) varying |= entries[i].key ^ entries[0].key;
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        int64_t starts[DIGITS + 1] = {0};
        for (int64_t i = 0; i < n; i++) starts[(from[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < n; i++) to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
        cc_keyed *sorted = to;
        to = from, from = sorted;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (from != entries) memcpy(entries, from, (size_t)n * sizeof *entries);
}
