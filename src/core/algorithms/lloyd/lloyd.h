/* The state of one run of Lloyd's iteration. */
#pragma once

#include "model/centres.h"
#include "summary/summary.h"

typedef struct {
    cc_run *run;
    const catclust_table *table;
    catclust_centres *centres;
    int32_t *labels;
    catclust_assigner *assigner;
    cc_tally tally;
    cc_blocks blocks;
    double *worst_costs;      /* per tile: its highest cost, unweighted so that copies act alike */
    double *summary, *centre; /* scratch */
    double *margins;          /* per row: how far centres may move before its label can; or null */
    double *shifts;           /* per centre: how far it last moved */
    catclust_table *gathered; /* a tile per worker */
    double ones[CC_TILE];
} cc_lloyd;

/* Passes over one table, whose centres the caller changes in between. It borrows the table and
 * the centres' arrays. A result depends on the centres alone, not on the steps before it. */
typedef struct cc_stepper cc_stepper;

typedef struct {
    double *summaries, *worst_row; /* set by the caller */
    double cost, worst_cost;
} cc_step_result;

catclust_status cc_stepper_create(const catclust_table *table, const catclust_centres *centres,
                                  const catclust_options *options, cc_stepper **stepper);
void cc_stepper_free(cc_stepper *stepper);
catclust_status cc_step(cc_stepper *stepper, const catclust_options *options,
                        cc_step_result *result);

/* Allocates the margins, where they hold and would save time. */
void cc_prepare_bounds(cc_lloyd *lloyd);

/* Gives the labels of a full pass but no costs. Returns how many rows moved. */
int64_t cc_reassign_doubtful(cc_lloyd *lloyd);
