/* The minimum spanning tree of a complete graph, by Prim's algorithm (Prim, 1957). */
#pragma once

#include "algorithms/hierarchical/agglomerate.h"

/* The vertices outside the tree fill the first `n_outside` places. */
typedef struct {
    int64_t n_outside;
    int64_t *vertices;   /* per place */
    double *distances;   /* per place: to the tree; infinite past n_outside */
    double *minima;      /* of the distances, per tile */
    uint8_t *gone;       /* flags nothing */
    bool ties_by_vertex; /* the lowest vertex wins a tie, not the lowest place */
} cc_prim;

/* Starts with every vertex in its own place. Check the run before use. */
cc_prim cc_prim_new(cc_run *run, int64_t n_vertices, bool ties_by_vertex);

/* Grows the tree from vertex 0. When a vertex joins, the one at place `n_outside` has taken its
 * place; `relax` moves its own data likewise, and lowers the `distances` and `minima` that the new
 * vertex improves. Each merge has the vertex that joined last, the next, and the next one's
 * distance. */
void cc_prim_grow(cc_run *run, cc_prim *prim,
                  void (*relax)(void *context, int64_t vertex, int64_t place), void *context,
                  cc_merge *merges);
