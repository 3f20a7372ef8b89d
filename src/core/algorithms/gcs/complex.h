/* A complex of simplices of one size. Edges are derived: they cannot tell a triangle from a hole.
 */
#pragma once

#include "runtime/arena.h"

/* A corner is a position in `cells`. The corners that hold one cell are linked in a list. */
typedef struct {
    cc_arena *arena;
    int32_t size, max_cells; /* size: corners per simplex */
    int64_t n_corners, capacity;
    int32_t *cells;
    int64_t *first, *next; /* per cell, and per corner; -1 ends a list */
} cc_complex;

/* One simplex of the cells 0 .. size. Here and below, check the arena for failure. */
cc_complex cc_complex_new(cc_arena *arena, int32_t size, int32_t max_cells);

/* Replaces each simplex on the edge (a, b) by two, with `middle` in place of either end. */
void cc_complex_split(cc_complex *self, int32_t a, int32_t b, int32_t middle);

/* Whether `other` lies in a simplex that `cell` does not. */
bool cc_complex_outlasts(const cc_complex *self, int32_t other, int32_t cell);

/* Removes every simplex that holds the cell. */
void cc_complex_remove(cc_complex *self, int32_t cell);

/* Renames a cell to a number that is not in use. */
void cc_complex_rename(cc_complex *self, int32_t from, int32_t to);

static inline int32_t *cc_simplex_at(const cc_complex *self, int64_t corner) {
    return self->cells + (corner - corner % self->size);
}

/* Points `other` at each cell of each simplex that holds `cell`, itself and repeats included. */
#define CC_FOR_STAR(other, self, cell)                                                             \
    for (int64_t corner_ = (self)->first[cell]; corner_ >= 0; corner_ = (self)->next[corner_])     \
        for (const int32_t *other = cc_simplex_at(self, corner_), *end_ = other + (self)->size;    \
             other < end_; other++)
