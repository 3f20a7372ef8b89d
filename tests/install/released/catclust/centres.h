/* The nearest-centre engine: starts, assignment and Lloyd's iteration. */
#ifndef CATCLUST_CENTRES_H
#define CATCLUST_CENTRES_H

#include "catclust/table.h"

/* A centre is a row of doubles: a relative frequency f per slot, then a mean per number. A row's
 * cost is the weighted sum, over its observed cells, of (x - mean)^2 and, for level a: */
typedef enum {
    CATCLUST_MODES,      /* 1 unless a is the most frequent level; the lowest wins a tie */
    CATCLUST_MEANS,      /* the squared distance of a's indicator vector from f */
    CATCLUST_HISTOGRAMS, /* 1 - f[a] */
} catclust_centre_kind;

typedef struct {
    catclust_centre_kind kind;
    int32_t n_centres;
    double *values;
    /* The centre of the whole table. It fills the columns in which a cluster has no cell. */
    const double *background;
} catclust_centres;

CATCLUST_API int64_t catclust_centre_width(const catclust_layout *layout);

/* Writes the centre of a whole table. */
CATCLUST_API catclust_status catclust_background(const catclust_table *table, double *background,
                                                 const catclust_options *options);

/* Sets each centre from its summary. */
CATCLUST_API catclust_status catclust_centres_from_summaries(const catclust_layout *layout,
                                                             const double *summaries,
                                                             catclust_centres *centres);

typedef enum {
    CATCLUST_START_PLUS_PLUS, /* greedy k-means++ */
    CATCLUST_START_CAO,
    CATCLUST_START_HUANG,
    CATCLUST_START_ROWS,
    CATCLUST_START_PARTITION,
    CATCLUST_START_SWAP, /* keeps the centres given, but moves a random one by k-means++ */
} catclust_start;

CATCLUST_API catclust_status catclust_centres_start(const catclust_table *table,
                                                    catclust_start start, uint64_t seed,
                                                    catclust_centres *centres,
                                                    const catclust_options *options);

typedef struct {
    double cost;
    int32_t n_iterations;
    double *summaries; /* set by the caller: null, or room for the clusters', which lack squares */
} catclust_fit_result;

/* Refines the centres until no row moves, their summed squared movement is at most `tolerance`,
 * or `max_iterations` have run. Each label is then the row's nearest centre, and a cluster is
 * empty only if every row costs 0. */
CATCLUST_API catclust_status catclust_centres_fit(const catclust_table *table,
                                                  int32_t max_iterations, double tolerance,
                                                  catclust_centres *centres, int32_t *labels,
                                                  catclust_fit_result *result,
                                                  const catclust_options *options);

/* Centres prepared for any number of queries. The layout must outlive it. */
typedef struct catclust_assigner catclust_assigner;

CATCLUST_API catclust_status catclust_assigner_create(const catclust_layout *layout,
                                                      const catclust_centres *centres,
                                                      catclust_assigner **assigner);
CATCLUST_API void catclust_assigner_free(catclust_assigner *assigner);

/* Writes each row's nearest centre, the lowest on a tie and -1 for a row with no observed cell,
 * and its unweighted cost if `costs` is not null. */
CATCLUST_API catclust_status catclust_assign(const catclust_assigner *assigner,
                                             const catclust_table *table, int32_t *labels,
                                             double *costs, const catclust_options *options);

/* Writes every cost: rows x centres. */
CATCLUST_API catclust_status catclust_centre_costs(const catclust_assigner *assigner,
                                                   const catclust_table *table, double *costs,
                                                   const catclust_options *options);

#endif
