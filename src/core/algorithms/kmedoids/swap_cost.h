/* The swap costs of a whole stripe of candidates, as in FastPAM1 (Schubert and Rousseeuw, 2019).
 *
 * With candidate c added, a row costs min(d, nearest). If its own medoid goes too, it costs
 * min(d, second). So a swap costs the sum of the first, which is "kept", plus the "loss" that the
 * second adds over one cluster. Distances are symmetric, so the candidates can lie along a tile
 * while the rows come as queries, cluster by cluster. Both sums then run down vector lanes, and no
 * row scatters into its medoid's total. */
#pragma once

#include "algorithms/kmedoids/assignment.h"

/* Rows of one cluster, as a range of `order`. */
typedef struct {
    int64_t first, end;
} cc_piece;

typedef struct {
    cc_assignment *assignment;
    int64_t n_stripes, stripe_tiles; /* they depend on the number of rows alone */
    uint8_t *counts;                 /* [row][stride], if the distances are kept as counts */
    double *distances;               /* or as they are */

    int64_t n_changes; /* of the assignment, when the rows were last grouped */
    int64_t *order;    /* the rows by cluster */
    int64_t *ends;     /* per cluster: where its rows end in `order` */
    cc_piece *pieces;
    int64_t n_pieces;
    cc_swap_sums *sums; /* [piece][tile of the stripe] */

    int64_t first, count; /* the candidates of the last stripe */
    double *if_added;     /* the cost with each as one more medoid */
    double *if_swapped;   /* the cost after its best swap */
} cc_swap_costs;

/* Computes and keeps every distance if that takes at most `spare_bytes` and saves time. */
cc_swap_costs cc_swap_costs_new(cc_assignment *assignment, int32_t capacity, double spare_bytes);

/* Adds `share` to the run's progress on the way. Returns cc_ok. */
bool cc_evaluate_stripe(cc_swap_costs *swaps, int64_t stripe, double share);
