#include "algorithms/gcs/complex.h"

#include <string.h>

static void link_corners(cc_complex *self) {
    memset(self->first, -1, (size_t)self->max_cells * sizeof *self->first);
    for (int64_t corner = self->n_corners - 1; corner >= 0; corner--) {
        self->next[corner] = self->first[self->cells[corner]];
        self->first[self->cells[corner]] = corner;
    }
}

/* Growing loses the links. */
static bool reserve(cc_complex *self, int64_t n_corners) {
    if (n_corners <= self->capacity) return true;
    int32_t *cells = CC_NEW(self->arena, int32_t, 2 * n_corners);
    int64_t *next = CC_NEW(self->arena, int64_t, 2 * n_corners);
    if (self->arena->failed) return false;
    if (self->cells) memcpy(cells, self->cells, (size_t)self->n_corners * sizeof *cells);
    self->cells = cells;
    self->next = next;
    self->capacity = 2 * n_corners;
    return true;
}

cc_complex cc_complex_new(cc_arena *arena, int32_t size, int32_t max_cells) {
    cc_complex self = {arena, size, max_cells, .first = CC_NEW(arena, int64_t, max_cells)};
    if (!reserve(&self, size)) return self;
    for (int32_t cell = 0; cell < size; cell++) self.cells[self.n_corners++] = cell;
    link_corners(&self);
    return self;
}

/* Where the simplex holds the cell, or -1. */
static int32_t position(const cc_complex *self, const int32_t *simplex, int32_t cell) {
    for (int32_t i = 0; i < self->size; i++)
        if (simplex[i] == cell) return i;
    return -1;
}

void cc_complex_split(cc_complex *self, int32_t a, int32_t b, int32_t middle) {
    int64_t end = self->n_corners;
    if (!reserve(self, 2 * end)) return;
    for (int32_t *simplex = self->cells; simplex < self->cells + end; simplex += self->size) {
        int32_t at_a = position(self, simplex, a), at_b = position(self, simplex, b);
        if (at_a < 0 || at_b < 0) continue;
        int32_t *copy = self->cells + self->n_corners;
        memcpy(copy, simplex, (size_t)self->size * sizeof *copy);
        simplex[at_a] = copy[at_b] = middle;
        self->n_corners += self->size;
    }
    link_corners(self);
}

bool cc_complex_outlasts(const cc_complex *self, int32_t other, int32_t cell) {
    for (int64_t corner = self->first[other]; corner >= 0; corner = self->next[corner])
        if (position(self, cc_simplex_at(self, corner), cell) < 0) return true;
    return false;
}

void cc_complex_remove(cc_complex *self, int32_t cell) {
    int64_t n_kept = 0;
    for (int64_t at = 0; at < self->n_corners; at += self->size) {
        if (position(self, self->cells + at, cell) >= 0) continue;
        memmove(self->cells + n_kept, self->cells + at, (size_t)self->size * sizeof *self->cells);
        n_kept += self->size;
    }
    self->n_corners = n_kept;
    link_corners(self);
}

void cc_complex_rename(cc_complex *self, int32_t from, int32_t to) {
    for (int64_t corner = self->first[from]; corner >= 0; corner = self->next[corner])
        self->cells[corner] = to;
    self->first[to] = self->first[from];
    self->first[from] = -1;
}
