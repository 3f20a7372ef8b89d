/* TwoStep (Chiu, Fang, Chen, Wang and Jeris, 2001): rows to leaves, leaves to clusters, and rows to
 * their clusters. */
#pragma once

#include "kernels/likelihood.h"

typedef struct {
    double *summaries; /* room for most + 1 */
    int32_t most;      /* at least 2 */
    int32_t count;     /* set by the call */
} cc_leaves;

/* Reads each row once, in an order drawn from the seed, into a tree, and gives its leaves. */
catclust_status cc_twostep_grow(const cc_likelihood *model, const catclust_table *table,
                                uint64_t seed, cc_leaves *leaves, const catclust_options *options);

/* The same for summaries, in the order given, such as the leaves of several trees. */
catclust_status cc_twostep_condense(const cc_likelihood *model, const double *summaries,
                                    int64_t n_summaries, cc_leaves *leaves,
                                    const catclust_options *options);

/* Joins the two nearest clusters until one is left, and writes SciPy's (n - 1) x 4 matrix. */
catclust_status cc_twostep_merge(const cc_likelihood *model, const double *summaries, int32_t n,
                                 double *linkage, const catclust_options *options);

/* Writes ceil(n / CC_BATCH) panels for cc_twostep_assign. */
catclust_status cc_twostep_prepare(const cc_likelihood *model, const double *summaries, int32_t n,
                                   double *panels, const catclust_options *options);

/* Labels each row with its nearest cluster, or with -1 if it has no observed cell or is beyond its
 * limit, to which each observed cell adds its column's entry of `limits`; null is no limit. The
 * entries of the categories come first, and those of the blocks last. */
catclust_status cc_twostep_assign(const double *panels, int32_t n_panels, const double *limits,
                                  const catclust_table *table, int32_t *labels,
                                  const catclust_options *options);

bool cc_likelihood_is_valid(const cc_likelihood *model);

/* Whether the model is valid, and there are summaries, all finite and of positive weight. */
bool cc_summaries_are_valid(const cc_likelihood *model, const double *summaries, int64_t n);

static inline bool cc_leaves_are_valid(const cc_leaves *leaves) {
    return leaves && leaves->summaries && leaves->most >= 2 && leaves->most < INT32_MAX;
}
