/* A set of medoids, with each row's nearest two. Those are enough to cost any swap in one pass. */
#pragma once

#include "distance/reader.h"

typedef struct {
    cc_run *run;
    cc_reader *readers;
    int64_t n_rows, stride; /* a stride is the rows with their padding */
    const double *weights;
    bool counted, linear; /* linear: distance is in proportion to the count, which stands for it */
    double distance_of[256];

    int32_t n_medoids;
    int64_t *medoids;
    double **to_medoids; /* [medoid][row] */
    double *to_candidate;
    int32_t *labels, *runners_up; /* 0 until there are enough medoids */
    double *nearest, *second;     /* infinite until then */
    double cost;
    int64_t n_changes;
    double *losses; /* scratch, per medoid */
} cc_assignment;

/* Whether a cost is lower by more than rounding could explain. */
static inline bool cc_is_cheaper(double cost, double than) { return cost < than * (1 - 1e-12); }

/* Room for `capacity` medoids; check the run before use. */
cc_assignment cc_assignment_new(cc_run *run, const catclust_source *source, const double *weights,
                                int32_t capacity);

void cc_assignment_clear(cc_assignment *assignment);
void cc_add_medoid(cc_assignment *assignment, int64_t row);

/* Puts the row in place of the medoid that is then missed least, if that lowers the cost. */
bool cc_try_swap(cc_assignment *assignment, int64_t row);
