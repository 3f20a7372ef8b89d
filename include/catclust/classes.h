/* Latent classes: a mixture in which the columns are independent within a class. A category has a
 * probability per level, and a number is Gaussian. A missing cell drops out of the likelihood, and
 * a column of weight w counts w times. */
#ifndef CATCLUST_CLASSES_H
#define CATCLUST_CLASSES_H

#include "catclust/centres.h"

typedef struct {
    const catclust_layout *layout;
    int32_t n_classes;
    double *shares;    /* per class: its prior probability */
    double *centres;   /* [class][catclust_centre_width]: a probability per slot, then the means */
    double *variances; /* [class][number]; 0 for a constant number, which has no say */
    double unseen;     /* the probability of an unseen level, in every class */
} catclust_classes;

typedef struct {
    int32_t n_classes;      /* at most the number of rows */
    int32_t n_runs;         /* at least 1; the likeliest is kept */
    int32_t max_iterations; /* per run */
    double tolerance;       /* a run ends once a row's mean log-likelihood changes by less */
    double smoothing;       /* the average rows that each class is given besides its own */
    uint64_t seed;
    const int32_t *start; /* null, or per row: its class at the start of the first run, or -1 */
} catclust_class_spec;

typedef struct {
    double log_likelihood; /* the weighted sum over the rows, in the units of the table */
    int32_t n_iterations;
    bool converged;
} catclust_class_result;

/* Fits by EM. Runs start from k-means, so standardise the numbers as they are packed. No variance
 * falls below the column's own times the chance that two of its cells are equal. A class may be the
 * likeliest of no row, but a run without such a class is preferred.
 *
 * The layout must outlive the classes. `labels` and `result` may be null. CATCLUST_BAD_CELL means
 * that the likelihood was not finite. */
CATCLUST_API catclust_status catclust_classes_fit(const catclust_table *table,
                                                  const catclust_class_spec *spec,
                                                  catclust_classes **classes, int32_t *labels,
                                                  catclust_class_result *result,
                                                  const catclust_options *options);
CATCLUST_API void catclust_classes_free(catclust_classes *classes);

/* Writes each row's likeliest class, the lowest on a tie and -1 for a row with no observed cell;
 * its posterior probabilities, rows x classes; and its log-likelihood. Any of the three may be
 * null. The classes may also be the caller's own struct and arrays. */
CATCLUST_API catclust_status catclust_classes_predict(const catclust_classes *classes,
                                                      const catclust_table *table, int32_t *labels,
                                                      double *posteriors, double *log_likelihoods,
                                                      const catclust_options *options);

#endif
