/* The E-step, which gives each cluster a responsibility for each row. */
#pragma once

#include "algorithms/gaussians.h"
#include "catclust/centres.h"

/* Fuzzy centres, or else latent classes. A class is a row of doubles in the layout of a summary:
 *   its own cost | cost per slot | then per number: offset | mean | scale
 * A number x costs offset + scale (x - mean)^2. Costs are minus logs of probabilities, finite, and
 * hold the columns' weights already. */
typedef struct {
    const catclust_assigner *centres;
    double fuzziness; /* of the centres; above 1 */
    const double *classes;
    int32_t n_classes;
    cc_gaussians correlated; /* numbers whose scale is 0 in `classes`; there may be none */
} cc_mixture;

/* Any of the arrays may be null, but `summaries` and `responsibilities` cannot both be had in one
 * step. */
typedef struct {
    double cost;       /* the weighted sum of `row_costs` */
    double *summaries; /* per cluster; a fuzzy row counts as its membership to the fuzziness */
    double *responsibilities; /* rows x clusters: posterior probabilities, or memberships */
    double *row_costs; /* minus the log-likelihood, or the row's part of the fuzzy objective */
    int32_t *labels;   /* the cheapest cluster, or -1 for a row with no observed cell */
    double *scatters;  /* as in cc_add_scatters; it comes with `summaries` */
} cc_e_step_result;

catclust_status cc_e_step(const catclust_table *table, const cc_mixture *model,
                          cc_e_step_result *result, const catclust_options *options);

/* The least cc_centre_distance of two centres, or infinity if there is only one. */
catclust_status cc_least_separation(const catclust_layout *layout, const catclust_centres *centres,
                                    double *separation, const catclust_options *options);
