/* Making metrics and probes. */
#pragma once

#include "kernels/probes.h"

/* As catclust_metric_create, with a period per number, or null. Numbers with a finite period lie
 * within one period of each other, and differ by the shorter way round. Not for the cosine. */
catclust_status cc_metric_create(const catclust_layout *layout, const catclust_metric_spec *spec,
                                 const double *periods, catclust_metric **metric);

/* Borrows the spec's level scores. */
catclust_metric cc_metric(cc_arena *arena, const catclust_layout *layout,
                          catclust_metric_spec spec);

cc_probes cc_probes_new(cc_arena *arena, const catclust_metric *metric, int64_t capacity);

/* Sets a probe's numbers, and clears it for one cc_probe_add_code call
 * per categorical column. */
void cc_probe_begin(cc_probes *probes, int64_t probe, cc_numbers numbers);
void cc_probe_add_code(cc_probes *probes, int64_t probe, const cc_category *column, int32_t code);

void cc_probe_set_row(cc_probes *probes, int64_t probe, const catclust_table *table, int64_t row);

cc_scatter *cc_scatter_new(cc_arena *arena, const catclust_table *queries);

/* Replaces the scattered rows with up to CC_BATCH others. */
void cc_scatter_rows(cc_scatter *scatter, const catclust_metric *metric,
                     const catclust_table *queries, const int64_t *rows, int count);

/* The distance of rows that differ in `count` of n_columns nominal columns of this weight, with the
 * same bits as the kernels'. Not for CATCLUST_ODDS or look-ups. */
double cc_mismatch_distance(const catclust_metric *metric, double weight, double count,
                            double n_columns);

/* A rough time to measure one probe against one tile. */
double cc_tile_ns(const catclust_metric *metric);
