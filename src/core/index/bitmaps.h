/* An index that rules out rows by their mismatches with a query, at about a bit operation per cell.
 *
 * Each level of a nominal column has a bitmap of the rows that hold another level. Adding up a
 * query's bitmaps counts its mismatches, and that count puts a floor under the distance, whatever
 * gaps and other columns the table has. */
#pragma once

#include "distance/reader.h"

typedef struct {
    cc_category category;
    int32_t first_bin, n_bins; /* levels share bins if they are many; one more is for unseen ones */
} cc_binned_column;

typedef struct {
    const catclust_table *table;
    cc_binned_column *columns;
    int64_t n_columns, n_bins, n_strips;
    cc_strip *strips; /* [strip][bin]; bin 0 is empty */
    double *floors;   /* per count of mismatches, rising */
    bool is_exact;    /* the floor is the distance itself */
} cc_bitmaps;

/* Indexes the reader's rows. Null if the run fails, or if mismatches tell nothing of distance. The
 * last `n_spare` bins are empty, for the caller's own use. */
cc_bitmaps *cc_bitmaps_new(cc_run *run, const cc_reader *reader, int n_spare);
double cc_bitmaps_bytes(const catclust_source *source);

/* Gives a row the bits of another. Call it just before the indexed table copies the cells. */
void cc_bitmaps_copy_row(const cc_bitmaps *bitmaps, int64_t row, int64_t from);

/* A seeker with room for any query. Its allowance is one for all rows, or one for each, and it
 * starts out letting every row pass. */
cc_seeker cc_seeker_new(cc_arena *arena, const cc_bitmaps *bitmaps, bool per_row);

/* Makes it seek for the reader's loaded query q. The rows in `extra_bin`, which is 0 or a spare
 * one, count one more mismatch. */
void cc_seeker_aim(cc_seeker *seeker, const cc_bitmaps *bitmaps, const cc_reader *reader, int q,
                   int64_t extra_bin);

/* What a seek in exact bitmaps has counted. They have at most CC_GROUP_COLUMNS columns. */
typedef struct {
    cc_strip bits[8];
    int n_bits;
} cc_counters;

/* How many mismatches fewer than it was allowed a row has, if it passed. */
static inline int64_t cc_mismatches_to_spare(cc_counters *counters, int64_t row) {
    uint64_t spare = 0;
    for (int bit = counters->n_bits - 1; bit >= 0; bit--)
        spare = 2 * spare + (~*cc_strip_word(&counters->bits[bit], row) >> (uint64_t)row % 64 & 1);
    return (int64_t)spare;
}

/* Both set the most mismatches that may pass. */
void cc_allow_all(cc_seeker *seeker, int64_t most);
void cc_allow_row(const cc_seeker *seeker, int64_t row, int64_t most);

/* Lowers `most` to the most mismatches that a row nearer than `bound` can have, or to 0. */
static inline int64_t cc_most_mismatches(const cc_bitmaps *bitmaps, int64_t most, double bound) {
    while (most > 0 && bitmaps->floors[most] >= bound) most--;
    return most;
}
