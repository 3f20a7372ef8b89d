/* PAM (Kaufman and Rousseeuw, 1990) and FasterPAM (Schubert and Rousseeuw, 2021): starts, swaps
 * and restarts. The swap costs propose candidates, and the assignment has the last word. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algorithms/kmedoids/kmedoids.h"
#include "algorithms/kmedoids/swap_cost.h"
#include "distance/checked.h"
#include "distance/dedup.h"
#include "runtime/random.h"
#include "runtime/stage.h"

typedef struct {
    cc_run *run;
    const catclust_medoid_spec *plan;
    cc_assignment assignment;
    cc_swap_costs swaps;
    cc_random random;
    double *chances; /* per row */
    int32_t *homes;  /* per candidate of a stripe: its cluster when it was evaluated */
    int32_t n_runs_done;
    int64_t n_evaluated; /* stripes, in this run */
} search;

/* The passes that a run needs are not known ahead, so each takes the bar part of the way. */
static bool evaluate(search *self, int64_t stripe) {
    const double passes = (double)++self->n_evaluated / (double)self->swaps.n_stripes;
    const double halfway = self->plan->eager ? 2 : 2.0 * self->plan->n_medoids;
    const double after = (self->n_runs_done + passes / (passes + halfway)) / self->plan->n_runs;
    return cc_evaluate_stripe(&self->swaps, stripe, after - self->run->progress);
}

/* The first of the lowest costs, if it is below *bound, which it then replaces; otherwise -1. */
static int64_t cheapest(const double *costs, int64_t count, double *bound) {
    int64_t best = -1;
    for (int64_t c = 0; c < count; c++)
        if (cc_is_cheaper(costs[c], *bound)) *bound = costs[best = c];
    return best;
}

/* The row that lowers the cost most by these swap `costs`, or -1. */
static int64_t best_of_pass(search *self, const double *costs) {
    cc_swap_costs *swaps = &self->swaps;
    int64_t best = -1;
    double bound = self->assignment.cost;
    for (int64_t s = 0; s < swaps->n_stripes && evaluate(self, s); s++) {
        int64_t c = cheapest(costs, swaps->count, &bound);
        if (c >= 0) best = swaps->first + c;
    }
    return best;
}

/* A row that no medoid stands on, or -1. */
static int64_t draw_row(search *self, bool by_cost) {
    const cc_assignment *assignment = &self->assignment;
    double target = 0;
    for (int64_t row = 0; row < assignment->n_rows; row++) {
        double nearest = assignment->nearest[row];
        double pull = by_cost && assignment->n_medoids ? nearest : nearest > 0;
        target += self->chances[row] = pull * cc_weight(assignment->weights, row);
    }
    target *= cc_random_unit(&self->random);
    return cc_locate(self->chances, assignment->n_rows, &target);
}

static void start(search *self, catclust_medoid_start method) {
    cc_assignment *assignment = &self->assignment;
    cc_assignment_clear(assignment);
    for (int32_t m = 0; m < self->plan->n_given; m++)
        cc_add_medoid(assignment, self->plan->given[m]);
    while (assignment->n_medoids < self->plan->n_medoids && assignment->cost > 0 &&
           cc_ok(self->run)) {
        int64_t row =
            method == CATCLUST_MEDOIDS_BUILD ? best_of_pass(self, self->swaps.if_added) : -1;
        if (row < 0) row = draw_row(self, method != CATCLUST_MEDOIDS_RANDOM);
        if (row < 0) break;
        cc_add_medoid(assignment, row);
    }
}

static int32_t swap_after_each_pass(search *self) {
    int32_t n_passes = 0;
    while (n_passes < self->plan->max_iterations) {
        int64_t row = best_of_pass(self, self->swaps.if_swapped);
        n_passes++;
        if (row < 0 || !cc_try_swap(&self->assignment, row)) break;
    }
    return n_passes;
}

/* One swap makes the other costs stale, above all in its own cluster. So only the best candidate
 * of each cluster is tried, the most promising first. */
static bool swap_from_stripe(search *self) {
    const cc_swap_costs *swaps = &self->swaps;
    double *costs = swaps->if_swapped, cost = self->assignment.cost;
    memcpy(self->homes, self->assignment.labels + swaps->first,
           (size_t)swaps->count * sizeof *self->homes);
    bool swapped = false;
    while (cc_ok(self->run)) {
        double bound = cost;
        int64_t best = cheapest(costs, swaps->count, &bound);
        if (best < 0) break;
        swapped |= cc_try_swap(&self->assignment, swaps->first + best);
        for (int64_t c = 0; c < swaps->count; c++)
            if (self->homes[c] == self->homes[best]) costs[c] = INFINITY;
    }
    return swapped;
}

/* Goes round the stripes until each has been evaluated since the last swap. */
static int32_t swap_eagerly(search *self) {
    int64_t n_stripes = self->swaps.n_stripes, step = 0;
    for (int64_t quiet = 0; quiet < n_stripes && step < self->plan->max_iterations * n_stripes;) {
        if (!evaluate(self, step++ % n_stripes)) break;
        quiet = swap_from_stripe(self) ? 0 : quiet + 1;
    }
    return (int32_t)cc_ceil_div(step, n_stripes);
}

static bool is_valid(const catclust_medoid_spec *plan, const catclust_source *source) {
    for (int32_t m = 0; m < plan->n_given; m++)
        if (plan->given[m] < 0 || plan->given[m] >= source->n_rows) return false;
    return !source->queries && source->n_queries == source->n_rows &&
           plan->n_given <= plan->n_medoids && plan->n_runs > 0 && plan->max_iterations >= 0;
}

static void search_all(cc_run *run, const catclust_source *source, const double *weights,
                       const catclust_medoid_spec *plan, int64_t *medoids,
                       catclust_medoid_result *result) {
    search self = {run, plan, cc_assignment_new(run, source, weights, plan->n_medoids),
                   .random = {plan->seed}};
    cc_assignment *assignment = &self.assignment;
    if (!cc_ok(run) || !cc_require(run, is_valid(plan, &assignment->readers->source))) return;
    self.swaps = cc_swap_costs_new(assignment, plan->n_medoids, plan->spare_bytes);
    self.chances = CC_NEW(&run->arena, double, assignment->n_rows);
    self.homes = CC_NEW(&run->arena, int32_t, self.swaps.stripe_tiles *CC_TILE);

    double least = INFINITY;
    for (; self.n_runs_done < plan->n_runs && least > 0 && cc_ok(run); self.n_runs_done++) {
        self.n_evaluated = 0;
        start(&self, self.n_runs_done ? plan->later_start : plan->first_start);
        int32_t n_iterations = plan->eager ? swap_eagerly(&self) : swap_after_each_pass(&self);
        if (!cc_is_cheaper(assignment->cost, least)) continue;
        least = assignment->cost;
        *result = (catclust_medoid_result){assignment->n_medoids, n_iterations};
        memcpy(medoids, assignment->medoids, (size_t)assignment->n_medoids * sizeof *medoids);
    }
    cc_require(run, isfinite(least)); /* the costs may overflow */
}

catclust_status cc_find_medoids(const catclust_source *source, const double *weights,
                                const catclust_medoid_spec *plan, int64_t *medoids,
                                catclust_medoid_result *result, const catclust_options *options) {
    if (!source || !plan || !medoids || !result || plan->n_medoids < 1) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup = {*source, weights};
    if (!plan->n_given) cc_deduplicate(&run, source, weights, &dedup);
    catclust_medoid_spec own = *plan;
    if (dedup.firsts && own.n_medoids <= dedup.n_given)
        own.n_medoids = (int32_t)cc_min(own.n_medoids, dedup.n_kept);
    search_all(&run, &dedup.source, dedup.weights, &own, medoids, result);
    for (int32_t m = 0; dedup.firsts && cc_ok(&run) && m < result->n_medoids; m++)
        medoids[m] = dedup.firsts[medoids[m]];
    cc_dedup_close(&dedup);
    return cc_end(&run);
}

static int compare_rows(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static bool is_sound(const catclust_medoid_spec *spec, int64_t n_rows) {
    if (spec->n_medoids < 1 || spec->n_medoids > n_rows || spec->n_given < 0 ||
        spec->n_given > spec->n_medoids || (spec->n_given && !spec->given))
        return false;
    for (int32_t m = 0; m < spec->n_given; m++)
        for (int32_t other = 0; other < m; other++)
            if (spec->given[m] == spec->given[other]) return false;
    return (unsigned)spec->first_start <= CATCLUST_MEDOIDS_RANDOM &&
           (unsigned)spec->later_start <= CATCLUST_MEDOIDS_RANDOM && spec->spare_bytes >= 0;
}

/* Labels the rows, and gives their cost. This is slight beside the search, so it is serial. */
static double label_rows(cc_run *run, const catclust_source *source, cc_checked checked,
                         const int64_t *medoids, int32_t k, int32_t *labels) {
    cc_reader *reader = cc_readers_new(run, source, 1);
    double *nearest = CC_NEW(&run->arena, double, checked.n_rows), cost = 0;
    for (int32_t first = 0; first < k && cc_continue(run); first += CC_BATCH) {
        cc_reader_load(reader, medoids, first, k);
        for (int64_t tile = 0; tile < reader->n_tiles; tile++) {
            _Alignas(64) double distances[CC_BATCH][CC_TILE];
            cc_read_distances(reader, tile, distances);
            for (int q = 0; q < reader->count; q++)
                for (int r = 0; r < cc_rows_in_tile(checked.n_rows, tile); r++) {
                    const int64_t row = tile * CC_TILE + r;
                    if (first + q == 0 || distances[q][r] < nearest[row])
                        nearest[row] = distances[q][r], labels[row] = first + q;
                }
        }
    }
    if (!cc_ok(run)) return 0;
    for (int32_t m = 0; m < k; m++) labels[medoids[m]] = m;
    for (int64_t row = 0; row < checked.n_rows; row++)
        cost += cc_weight(checked.weights, row) * nearest[row];
    return cost;
}

catclust_status catclust_kmedoids(const catclust_source *source, const double *weights,
                                  const catclust_medoid_spec *spec, int64_t *medoids,
                                  int32_t *labels, catclust_medoid_result *result,
                                  const catclust_options *options) {
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, weights);
    cc_require(&run, checked.is_square && spec && is_sound(spec, checked.n_rows) && labels);
    CC_STAGE(&run, 1, cc_find_medoids, source, checked.weights, spec, medoids, result);
    if (!cc_ok(&run) || !cc_require(&run, result->n_medoids > 0)) return cc_end(&run);
    qsort(medoids, (size_t)result->n_medoids, sizeof *medoids, compare_rows);
    result->cost = label_rows(&run, source, checked, medoids, result->n_medoids, labels);
    return cc_end(&run);
}
