/* A trial of fuzz_arguments, and the makers of its arguments. */
#ifndef FUZZ_H
#define FUZZ_H

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/arena.h"
#include "runtime/random.h"
#include "samples.h"

static const double ODDS = 0.04; /* that any one argument is changed */

/* The state of one trial. */
extern struct trial {
    cc_random random;
    cc_arena arena;
    const sample *data;
    const catclust_table *foreign; /* of another layout */
    int forbidden, extreme;        /* the line that last made such an argument, or 0 */
    bool unsound;                  /* a result is out of range */
} trial;

static inline int64_t below(int64_t n) { return cc_random_below(&trial.random, n); }

static inline bool strikes(int *note, int line) {
    bool struck = cc_random_unit(&trial.random) < ODDS;
    if (struck) *note = line;
    return struck;
}

#define COUNT(array) (int64_t)(sizeof array / sizeof *array)
#define ANY(type, ...) (type[]){__VA_ARGS__}[below(COUNT(((type[]){__VA_ARGS__})))]

/* Each gives `good`, or at times one of the other values. */
#define FORBID(type, good, ...)                                                                    \
    (strikes(&trial.forbidden, __LINE__) ? ANY(type, __VA_ARGS__) : (good))
#define STRAIN(type, good, ...)                                                                    \
    (strikes(&trial.extreme, __LINE__) ? ANY(type, __VA_ARGS__) : (good))
#define NEEDED(pointer) (strikes(&trial.forbidden, __LINE__) ? NULL : (pointer))
#define ENUM(type, last)                                                                           \
    (type) FORBID(int, (int)below((last) + 1), -1, (last) + 1, INT_MAX, INT_MIN)
#define BAD_COUNTS 0, -1, INT32_MIN
#define BAD_SIZES -1, -DBL_MIN, NAN, -INFINITY, INFINITY
#define EXTREMES 0, -1, DBL_TRUE_MIN, 1e200, DBL_MAX, -DBL_MAX, INFINITY, -INFINITY, NAN

/* Arrays have their exact size, so that a sanitizer sees any overrun. */
#define NEW(type, count) CC_NEW(&trial.arena, type, count)

static inline double *strained_copy(const double *values, int64_t count) {
    double *copy = memcpy(NEW(double, count), values, (size_t)count * sizeof *values);
    for (int i = 0; count > 0 && i < 3; i++) {
        int64_t at = below(count);
        copy[at] = STRAIN(double, copy[at], EXTREMES);
    }
    if (strikes(&trial.extreme, __LINE__))
        for (int64_t i = 0, kind = below(9); i < count; i++) copy[i] = (double[]){EXTREMES}[kind];
    return copy;
}

static inline void expect_labels(catclust_status status, const int32_t *labels, int64_t n,
                                 int32_t end) {
    for (int64_t i = 0; !status && i < n; i++) trial.unsound |= labels[i] < -1 || labels[i] >= end;
}

static inline const catclust_options *options(void) {
    if (below(4) == 0) return NULL;
    catclust_options *made = NEW(catclust_options, 1);
    made->n_threads = FORBID(int, (int)below(3), -1, INT_MIN);
    made->isa = (catclust_isa)FORBID(int, (int)below(2), -1, CATCLUST_ISA_AVX512 + 1, INT_MAX);
    return made;
}

static inline const double *weights(void) {
    if (below(2)) return NULL;
    double *made = NEW(double, N_ROWS);
    for (int r = 0; r < N_ROWS; r++) made[r] = 1 + r % 3;
    made[0] = STRAIN(double, 1, DBL_TRUE_MIN, 1e100, DBL_MAX);
    made[N_ROWS - 1] = FORBID(double, 1, 0, BAD_SIZES);
    return made;
}

/* A source of distances among n rows, which are few so that the trials are quick. */
catclust_status with_source(catclust_status (*use)(const catclust_source *, int64_t n));

catclust_status try_neighbours(void), try_dbscan(void), try_hdbscan(void), try_kmedoids(void),
    try_silhouette(void), try_classes(void);

#endif
