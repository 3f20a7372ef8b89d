/* Leader-follower clustering (Duda, Hart and Stork, 2001), after the leader algorithm (Hartigan,
 * 1975). */
#include <math.h>

#include "algorithms/leader.h"
#include "model/centres.h"
#include "model/prototypes.h"

/* The most that a follower may cost. The cost of levels is a difference of running sums, so it
 * gets room for their rounding: a row exactly at the threshold must follow. */
static double cost_limit(const catclust_layout *layout, double threshold) {
    double limit = threshold * threshold * (1 + 1e-12);
    for (int64_t j = 0; j < layout->n_categories; j++) limit += 1e-9 * layout->categories[j].weight;
    return limit;
}

/* The same room for blocks, whose rounding grows with the size of the loaded row. */
static double block_rounding(const cc_prototypes *store) {
    double squares = 0;
    for (const cc_band *band = store->bands; band < store->bands + store->n_bands; band++)
        if (band->block) squares += band->observed_weight;
    return 1e-12 * squares;
}

static void follow(cc_run *run, cc_prototypes *store, double limit, double rate,
                   cc_leaders *leaders) {
    const catclust_table *table = store->table;
    catclust_visits in_order = {.n_steps = table->n_rows};
    for (; leaders->next_row < table->n_rows && cc_ok(run); leaders->next_row++) {
        int32_t nearest = cc_prototypes_visit(store, run, in_order, leaders->next_row);
        double weight = cc_weight(table->weights, leaders->next_row);
        if (store->count > 0 && store->costs[nearest] <= limit + block_rounding(store)) {
            double total = leaders->weights[nearest] += weight;
            if (weight == 0) continue; /* rounded away beside far greater ones */
            store->rates[nearest] = rate < 0 ? weight / total : 1 - pow(1 - rate, weight);
            cc_prototypes_pull(store, nearest, nearest + 1);
        } else if (store->count < leaders->capacity) {
            double *centre = cc_centre(table->layout, &leaders->centres, store->count);
            cc_centre_from_row(table, leaders->next_row, leaders->centres.background, centre);
            leaders->weights[store->count] = weight;
            cc_prototype_set(store, store->count++, centre);
        } else {
            return;
        }
    }
}

catclust_status cc_follow_leaders(const catclust_table *table, double threshold, double rate,
                                  cc_leaders *leaders, const catclust_options *options) {
    if (!table || !leaders || !leaders->weights || !leaders->centres.values ||
        !leaders->centres.background || leaders->centres.n_centres < 0 ||
        leaders->centres.n_centres > leaders->capacity || leaders->next_row < 0 ||
        !(threshold >= 0) || !(rate <= 1))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_prototypes *store = cc_prototypes_new(&run, table, &leaders->centres, leaders->capacity);
    if (store) follow(&run, store, cost_limit(table->layout, threshold), rate, leaders);
    if (cc_ok(&run)) cc_prototypes_export(store, &leaders->centres);
    return cc_end(&run);
}
