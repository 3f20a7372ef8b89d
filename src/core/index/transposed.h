/* The transposed search: the nearest of a few rows to each of many queries. Loading a query costs
 * more than measuring it against a tile, so the roles are exchanged: the rows are loaded, and the
 * queries' tiles are read. */
#pragma once

#include "distance/reader.h"

bool cc_transposing_pays(const catclust_source *source);

/* The same results as cc_find_nearest with one place for each query. */
void cc_nearest_transposed(cc_run *run, const catclust_source *source, double radius, int64_t *rows,
                           double *distances);
