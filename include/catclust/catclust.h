/* The whole C API. Calls share no state, and handles are read-only once created.
 *
 * A pointer may be null only where that is said; otherwise the call is CATCLUST_INVALID, or gives 0
 * if it returns no status. Freeing null does nothing. A call that fails makes no handle. */
#ifndef CATCLUST_H
#define CATCLUST_H

#include "catclust/centres.h"
#include "catclust/classes.h"
#include "catclust/density.h"
#include "catclust/distance.h"
#include "catclust/linkage.h"
#include "catclust/maps.h"
#include "catclust/medoids.h"
#include "catclust/model.h"
#include "catclust/neighbours.h"
#include "catclust/options.h"
#include "catclust/silhouette.h"
#include "catclust/summary.h"
#include "catclust/table.h"
#include "catclust/value.h"

#endif
