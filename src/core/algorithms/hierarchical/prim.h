/* The minimum spanning tree of a complete graph, by Prim's algorithm (Prim, 1957). */
#pragma once

#include "algorithms/hierarchical/agglomerate.h"

/* The vertices outside the tree fill the first `n_outside` places. */
typedef struct {
    int64_t n_outside;
    int64_t *vertices; /* per place */
    double *distances; /* per place: to the tree; infinite past n_outside */
    int64_t *ranks;    /* per place: the lowest wins a tie, and all differ; at first the vertex */
    double *minima;    /* of the distances, per tile */
    int64_t *least_ranks; /* per tile, among its places at the minimum */
    int64_t *firsts;      /* per tile: the place that has both */
    uint8_t *gone;        /* flags nothing */
} cc_prim;

/* Starts with every vertex in its own place. Check the run before use. */
cc_prim cc_prim_new(cc_run *run, int64_t n_vertices);

/* Takes an edge to a place if it comes before the one that the place has, and tells if it did.
 * Threads may do so at once, in different tiles. */
static inline bool cc_prim_offer(const cc_prim *prim, int64_t place, double length, int64_t rank) {
    const int64_t tile = place / CC_TILE;
    if (!cc_comes_before(length, rank, prim->distances[place], prim->ranks[place])) return false;
    prim->distances[place] = length, prim->ranks[place] = rank;
    if (cc_comes_before(length, rank, prim->minima[tile], prim->least_ranks[tile]))
        prim->minima[tile] = length, prim->least_ranks[tile] = rank, prim->firsts[tile] = place;
    return true;
}

/* The length of the first edge that has been taken, or infinity. */
double cc_prim_least(const cc_run *run, const cc_prim *prim);

/* Grows the tree from vertex 0. When a vertex joins, the one at place `n_outside` has taken its
 * place; `relax` moves its own data likewise, and offers the new vertex's edges. Each merge has the
 * rank of an edge, the vertex that it brought in, and its length. */
void cc_prim_grow(cc_run *run, cc_prim *prim,
                  void (*relax)(void *context, int64_t vertex, int64_t place), void *context,
                  cc_merge *merges);
