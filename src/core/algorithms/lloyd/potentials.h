/* What starts choose rows by. A row's potential is its priority times its cost to the nearest
 * centre so far. */
#pragma once

#include "model/centres.h"

typedef struct {
    cc_run *run;
    const catclust_table *table;
    cc_blocks blocks;
    catclust_assigner *candidates; /* as modes: rows are compared by counting */
    int n_trials;                  /* the candidates of a greedy step */
    double *priorities;            /* [tile][CC_TILE], 0 in the padding; null if all are 1 */
    double *sums, *largest;        /* of the potentials, per tile */

    /* The costs, as [tile][CC_TILE]. One is null. Counts of mismatches stand for costs that are a
     * power of 2 times as much, which changes no choice. They keep up only what their start reads:
     * `largest` if there are priorities, and else `sums`. */
    double *nearest;
    uint8_t *counts;
    uint8_t *leaders; /* with counts and priorities: each tile's row of the largest potential */

    /* Null, or each candidate's costs as [tile][n_trials][CC_TILE], so that accepting the best does
     * not read wide rows again. `best` is that candidate, or -1. */
    double (*trials)[CC_TILE];
    int best;

    double full[CC_TILE], last[CC_TILE]; /* priorities of 1 for a full tile and for the last */
} cc_potentials;

/* Check cc_ok before use. For Cao's start, the caller then sets the priorities. */
cc_potentials cc_potentials_new(cc_run *run, const catclust_table *table,
                                const catclust_centres *centres, catclust_start start);

/* Gives every row the same cost, for the choice of a first centre. */
void cc_level_potentials(cc_potentials *self);

/* Makes every cost infinite. No potential may be read until a centre is accepted. */
void cc_forget_centres(cc_potentials *self);

/* Takes one row's level potential away. Only for the start from random rows. */
void cc_rule_out_row(cc_potentials *self, int64_t row);

void cc_tile_potentials(const cc_potentials *self, int64_t tile, double potentials[CC_TILE]);

/* Makes a centre the last of index + 1 candidates. */
void cc_propose(cc_potentials *self, int index, const double *centre);

/* The candidate that leaves the least potential in all. Only it may be accepted next. */
int cc_best_candidate(cc_potentials *self);

void cc_accept(cc_potentials *self, const double *centre);
