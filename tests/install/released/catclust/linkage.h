/* Agglomerative hierarchies. */
#ifndef CATCLUST_LINKAGE_H
#define CATCLUST_LINKAGE_H

#include "catclust/distance.h"

/* The distance between two clusters. Ward, centroid and median linkage square the source's
 * distances and give roots as heights. The last two can merge below an earlier merge. */
typedef enum {
    CATCLUST_SINGLE,
    CATCLUST_COMPLETE,
    CATCLUST_AVERAGE,  /* the mean over pairs across the two */
    CATCLUST_WITHIN,   /* the mean over all pairs in their union */
    CATCLUST_WEIGHTED, /* the two parts of a cluster count alike, whatever their sizes */
    CATCLUST_FLEXIBLE, /* (1 - beta) times that, plus beta times the distance between the parts */
    CATCLUST_WARD,
    CATCLUST_CENTROID,
    CATCLUST_MEDIAN,
} catclust_linkage_method;

typedef struct {
    catclust_linkage_method method;
    double beta; /* for CATCLUST_FLEXIBLE: at least -1, and below 1 */
    /* One positive number per row, or null for the table's own. A row counts as that many copies
     * at distance 0. Where copies are counted, weights under 1 are scaled to make the least 1. */
    const double *weights;
} catclust_linkage_spec;

/* Writes the n - 1 merges of the source's n rows as SciPy does: for each, the two nodes, the height
 * and the number of rows. Rows are nodes 0 .. n - 1, and merge i makes node n + i.
 *
 * The source has no queries, or is a symmetric matrix with no negative or NaN entry; it is only
 * read. CATCLUST_BAD_CELL means that a distance between clusters was not finite. */
CATCLUST_API catclust_status catclust_linkage(const catclust_source *source,
                                              const catclust_linkage_spec *spec, double *tree,
                                              const catclust_options *options);

/* About the most bytes that the call can take, or 0 if the arguments are invalid. */
CATCLUST_API double catclust_linkage_bytes(const catclust_source *source,
                                           const catclust_linkage_spec *spec);

#endif
