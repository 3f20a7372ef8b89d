/* The active set: a source whose rows can be rearranged, so that those still needed lie together in
 * few tiles. Queries keep the source's own numbers. */
#pragma once

#include "distance/reader.h"

typedef struct {
    catclust_source source;
    int64_t n_rows, n_tiles;
    int64_t *rows;         /* per place: the source's row, or -1 if its distances may be anything */
    catclust_table *table; /* their cells, or null for a matrix */
    cc_reader *readers;    /* one per thread */
    double tile_ns;
    bool rearranged;
    bool narrow; /* distance rows hold counts, which stand for these distances: */
    double distance_of[256];
    int64_t first_unrelated;
} cc_active_set;

/* The rows of a source that measures them against themselves, or 0 for any other. */
int64_t cc_count_leaves(const catclust_source *source);

/* Starts with every row in its own place. Null if the run has failed. `by_order` tells that only
 * the order of distances matters, so that distance rows can be narrow if the source is counted. */
cc_active_set *cc_active_open(cc_run *run, const catclust_source *source, bool by_order);

/* Passes on any pair of unrelated rows that was met. Takes null too. */
void cc_active_close(cc_active_set *active);

void cc_active_put(cc_active_set *active, int64_t place, int64_t row);

/* Writes a tile for each query that the reader has loaded. A row need not be at 0 from itself. */
void cc_active_read(const cc_active_set *active, const cc_reader *reader, int64_t tile, void *out);

static inline size_t cc_entry_size(const cc_active_set *active) {
    return active->narrow ? 1 : sizeof(double);
}

static inline void *cc_entry(const cc_active_set *active, void *distances, int64_t index) {
    return (char *)distances + (size_t)index * cc_entry_size(active);
}

static inline void cc_copy_entry(const cc_active_set *active, void *to, int64_t to_index,
                                 const void *from, int64_t from_index) {
    if (active->narrow)
        ((uint8_t *)to)[to_index] = ((const uint8_t *)from)[from_index];
    else
        ((double *)to)[to_index] = ((const double *)from)[from_index];
}

/* Turns the least entry of a distance row into a distance. */
static inline cc_least cc_as_distance(const cc_active_set *active, cc_least least) {
    if (active->narrow && least.index >= 0) least.value = active->distance_of[(int)least.value];
    return least;
}
