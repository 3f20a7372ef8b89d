/* The nearest rows so far, with the furthest on top. Of two at one distance, the higher row is the
 * further. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t *rows;
    double *distances;
    int64_t size;
} cc_heap;

static inline void cc_heap_clear(cc_heap self) {
    for (int64_t i = 0; i < self.size; i++) self.rows[i] = -1, self.distances[i] = INFINITY;
}

static inline bool cc_is_further(cc_heap self, int64_t at, double distance, int64_t row) {
    return (self.distances[at] > distance) |
           ((self.distances[at] == distance) & (self.rows[at] > row));
}

static inline void cc_replace_top(cc_heap self, double distance, int64_t row) {
    int64_t at = 0;
    for (int64_t child = 1; child < self.size; at = child, child = 2 * at + 1) {
        if (child + 1 < self.size)
            child += cc_is_further(self, child + 1, self.distances[child], self.rows[child]);
        if (!cc_is_further(self, child, distance, row)) break;
        self.distances[at] = self.distances[child];
        self.rows[at] = self.rows[child];
    }
    self.distances[at] = distance;
    self.rows[at] = row;
}

/* Puts the nearest first. */
static inline void cc_heap_sort(cc_heap self) {
    while (--self.size > 0) {
        double distance = self.distances[0];
        int64_t row = self.rows[0];
        cc_replace_top(self, self.distances[self.size], self.rows[self.size]);
        self.distances[self.size] = distance;
        self.rows[self.size] = row;
    }
}
