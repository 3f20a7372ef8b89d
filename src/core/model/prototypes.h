/* Prototypes that move toward one row at a time. kernels/online.h gives their layout. */
#pragma once

#include "catclust/maps.h"
#include "kernels/online.h"
#include "runtime/run.h"

/* Whether these are means, and the visits lie within the table. */
bool cc_can_train(const catclust_table *table, catclust_visits visits,
                  const catclust_centres *centres);

/* A store that holds `start`, or null if the run has failed. */
cc_prototypes *cc_prototypes_new(cc_run *run, const catclust_table *table,
                                 const catclust_centres *start, int32_t capacity);

void cc_prototype_set(cc_prototypes *store, int32_t index, const double *centre);
void cc_prototype_get(const cc_prototypes *store, int32_t index, double *centre);
void cc_prototypes_export(const cc_prototypes *store, catclust_centres *centres);

/* Loads the row of this step, sets `costs`, and returns the winner. Now and then it reports
 * progress and polls, so loops over steps need only test cc_ok. */
int32_t cc_prototypes_visit(cc_prototypes *store, cc_run *run, catclust_visits visits,
                            int64_t step);

/* Moves prototypes first .. end toward the loaded row by their rates, which return to 0. */
void cc_prototypes_pull(cc_prototypes *store, int32_t first, int32_t end);

/* Sets a centre's frequencies in one column in proportion to per-slot `amounts`, which may be the
 * centre itself. If they are all 0 it changes nothing. */
void cc_set_frequencies(const cc_category *column, const double *amounts, double *centre);
