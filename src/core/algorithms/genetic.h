/* The two halves of a generation of the clustering genetic algorithm. */
#pragma once

#include "catclust/centres.h"

enum { CC_UNCHANGED = -1, CC_LLOYD_STEPS = 2 };

/* Each individual is a list of means. */
typedef struct {
    int32_t size, fewest, most; /* individuals, and the limits on the centres of one */
    double *values;             /* [individual][most][width] */
    int32_t *n_centres;
    double *fitness;
    int32_t *steps; /* the Lloyd steps due before it is scored, or CC_UNCHANGED if it has been */
    const double *global_centroid;
} cc_population;

typedef struct {
    double crossover, mutation, kmeans;
} cc_rates;

/* Fills a population of the same shape: first the fittest parent, then children of parents that
 * won tournaments of two. */
catclust_status cc_genetic_breed(const catclust_table *table, const cc_population *parents,
                                 cc_rates rates, uint64_t seed, cc_population *children,
                                 const catclust_options *options);

/* Takes each changed individual's steps, refills its empty clusters and sets its fitness: minus its
 * cost or, if the number of centres can vary, its simplified silhouette. */
catclust_status cc_genetic_score(const catclust_table *table, cc_population *population,
                                 const catclust_options *options);
