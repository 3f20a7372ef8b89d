/* The clustering genetic algorithm (after Kudova, 2007). */
#include "algorithms/genetic.h"

#include <math.h>
#include <string.h>

#include "model/centres.h"
#include "runtime/random.h"

static const double SHIFT = 0.1;           /* of the way to a row, at most */
static const double LONGEST_TASK_NS = 1e8; /* tasks cannot be interrupted */

static catclust_centres individual(const catclust_layout *layout, const cc_population *population,
                                   int64_t index) {
    double *values = population->values + index * population->most * catclust_centre_width(layout);
    return (catclust_centres){CATCLUST_MEANS, population->n_centres[index], values,
                              population->global_centroid};
}

static bool is_valid(const cc_population *population) {
    for (int32_t i = 0; i < population->size; i++)
        if (population->n_centres[i] < population->fewest ||
            population->n_centres[i] > population->most)
            return false;
    return population->size > 0 && population->fewest > 0 && population->global_centroid;
}

typedef struct {
    const catclust_table *table;
    const cc_population *parents;
    cc_population *children;
    cc_rates rates;
    uint64_t *seeds; /* per child */
    bool *paired;    /* [child][most] */
    double *rows;    /* a centre per child */
} breeding;

static bool happens(cc_random *random, double rate) { return cc_random_unit(random) < rate; }

static int64_t tournament(const cc_population *parents, cc_random *random) {
    int64_t first = cc_random_below(random, parents->size);
    int64_t second = cc_random_below(random, parents->size);
    return parents->fitness[second] > parents->fitness[first] ? second : first;
}

static void move_toward(double *centre, const double *target, double share, int64_t width) {
    for (int64_t i = 0; i < width; i++) centre[i] += share * (target[i] - centre[i]);
}

/* The order of centres means nothing, so each of the child's is first paired with the father's
 * nearest unpaired one. Then either those after a cut are replaced, or all move part of the way. */
static void cross(const catclust_layout *layout, catclust_centres child, catclust_centres father,
                  bool *paired, cc_random *random) {
    int64_t n_pairs = cc_min(child.n_centres, father.n_centres);
    bool combines = happens(random, 0.5);
    int64_t cut = 1 + cc_random_below(random, n_pairs - 1);
    for (int64_t c = 0; c < n_pairs; c++) {
        double *centre = cc_centre(layout, &child, c), least = INFINITY;
        int64_t partner = -1;
        for (int64_t f = 0; f < father.n_centres; f++) {
            if (paired[f]) continue;
            double distance =
                cc_centre_distance(layout, child.kind, centre, cc_centre(layout, &father, f));
            if (partner >= 0 && distance >= least) continue;
            least = distance;
            partner = f;
        }
        paired[partner] = true;
        move_toward(centre, cc_centre(layout, &father, partner),
                    combines ? cc_random_unit(random) : c >= cut, catclust_centre_width(layout));
    }
}

static double *draw_centre(const breeding *self, const catclust_centres *child, cc_random *random) {
    return cc_centre(self->table->layout, child, cc_random_below(random, child->n_centres));
}

static void draw_row(const breeding *self, cc_random *random, double *centre) {
    cc_centre_from_row(self->table, cc_random_below(random, self->table->n_rows),
                       self->parents->global_centroid, centre);
}

/* Replaces, shifts, adds and removes a centre, each by chance. Returns whether any happened. A
 * shift is toward a row, which keeps frequencies valid and needs no unit. */
static bool mutate(const breeding *self, catclust_centres *child, double *row, cc_random *random) {
    const catclust_layout *layout = self->table->layout;
    int64_t width = catclust_centre_width(layout);
    double rate = self->rates.mutation;
    bool replaces = happens(random, rate), shifts = happens(random, rate);
    bool adds = happens(random, rate) && child->n_centres < self->parents->most;
    bool removes = happens(random, rate) && child->n_centres > self->parents->fewest;
    if (replaces) draw_row(self, random, draw_centre(self, child, random));
    if (shifts) {
        double *centre = draw_centre(self, child, random);
        draw_row(self, random, row);
        move_toward(centre, row, SHIFT * cc_random_unit(random), width);
    }
    if (removes) {
        double *centre = draw_centre(self, child, random);
        memmove(centre, cc_centre(layout, child, --child->n_centres),
                (size_t)width * sizeof *centre);
    }
    if (adds) draw_row(self, random, cc_centre(layout, child, child->n_centres++));
    return replaces || shifts || adds || removes;
}

static catclust_centres inherit(const breeding *self, int64_t index, int64_t parent) {
    const catclust_layout *layout = self->table->layout;
    self->children->n_centres[index] = self->parents->n_centres[parent];
    self->children->fitness[index] = self->parents->fitness[parent];
    self->children->steps[index] = CC_UNCHANGED;
    catclust_centres child = individual(layout, self->children, index);
    memcpy(child.values, individual(layout, self->parents, parent).values,
           (size_t)(child.n_centres * catclust_centre_width(layout)) * sizeof(double));
    return child;
}

static void breed_child(cc_worker worker, int64_t task) {
    const breeding *self = worker.context;
    const catclust_layout *layout = self->table->layout;
    int64_t index = task + 1;
    cc_random random = {self->seeds[index]};
    catclust_centres child = inherit(self, index, tournament(self->parents, &random));
    bool crosses = happens(&random, self->rates.crossover);
    if (crosses)
        cross(layout, child, individual(layout, self->parents, tournament(self->parents, &random)),
              self->paired + index * self->parents->most, &random);
    bool mutates =
        mutate(self, &child, self->rows + index * catclust_centre_width(layout), &random);
    self->children->n_centres[index] = child.n_centres;
    if (happens(&random, self->rates.kmeans))
        self->children->steps[index] = CC_LLOYD_STEPS;
    else if (crosses || mutates)
        self->children->steps[index] = 0;
}

catclust_status cc_genetic_breed(const catclust_table *table, const cc_population *parents,
                                 cc_rates rates, uint64_t seed, cc_population *children,
                                 const catclust_options *options) {
    if (!is_valid(parents) || children->size != parents->size || children->most != parents->most)
        return CATCLUST_INVALID;
    int64_t size = parents->size, most = parents->most;
    int64_t width = catclust_centre_width(table->layout);
    cc_run run = cc_begin(options);
    breeding self = {table, parents, children, rates, CC_NEW(&run.arena, uint64_t, size)};
    self.paired = cc_allocate(&run.arena, size, (size_t)most * sizeof(bool));
    self.rows = cc_allocate(&run.arena, size, (size_t)width * sizeof(double));
    if (!cc_ok(&run)) return cc_end(&run);
    cc_random random = {seed};
    for (int64_t i = 1; i < size; i++) self.seeds[i] = cc_random_bits(&random);
    inherit(&self, 0, cc_argmax(parents->fitness, size));
    cc_parallel_for(&run,
                    (cc_job){size - 1, (double)(most * most) * (double)width, .context = &self},
                    breed_child);
    return cc_end(&run);
}

typedef struct {
    const catclust_table *table;
    const cc_probes *probes;
} evaluating;

enum { SILHOUETTES, COPIES, N_SUMS }; /* per cluster */

/* A margin is the root cost to the second centre less that to the first. */
static void add_silhouettes(cc_worker worker, int64_t tile) {
    const evaluating *self = worker.context;
    _Alignas(64) double costs[CC_TILE], margins[CC_TILE];
    _Alignas(64) int32_t labels[CC_TILE];
    worker.kernels->nearest(self->probes, self->table, tile, labels, costs, margins);
    for (int r = 0; r < cc_rows_in_tile(self->table->n_rows, tile); r++) {
        double weight = cc_weight(self->table->weights, tile * CC_TILE + r);
        double *own = worker.sums + labels[r] * N_SUMS;
        own[COPIES] += weight > 1 ? weight : 1;
        if (margins[r] > 0) own[SILHOUETTES] += weight * margins[r] / (margins[r] + sqrt(costs[r]));
    }
}

/* A row alone in its cluster would score 1, and is given 0. */
static catclust_status silhouette(const catclust_table *table, const catclust_centres *centres,
                                  double *mean, const catclust_options *options) {
    int64_t k = centres->n_centres;
    cc_run run = cc_begin(options);
    double *sums = cc_allocate(&run.arena, k, N_SUMS * sizeof(double));
    catclust_assigner *assigner =
        cc_assigner_new(&run.arena, table->layout, centres->kind, centres->n_centres);
    if (!assigner) return cc_end(&run);
    assigner->probes.rounded = NULL, assigner->probes.floats = NULL; /* their margins are bounds */
    cc_assigner_load(assigner, centres->values);
    evaluating self = {table, &assigner->probes};
    cc_parallel_sum(&run, cc_tile_job(cc_assigner_blocks(assigner, table), &self), add_silhouettes,
                    k * N_SUMS, sums);
    *mean = 0;
    for (const double *own = sums; own < sums + k * N_SUMS; own += N_SUMS)
        if (own[COPIES] > 1) *mean += own[SILHOUETTES] / table->total_weight;
    return cc_end(&run);
}

typedef struct {
    const catclust_table *table;
    cc_population *population;
    catclust_options options;  /* of each individual's calls */
    int32_t *labels;           /* [worker][row] */
    catclust_status *statuses; /* per individual */
} scoring;

static void score_individual(cc_worker worker, int64_t index) {
    const scoring *self = worker.context;
    cc_population *population = self->population;
    if (population->steps[index] == CC_UNCHANGED) return;
    catclust_centres centres = individual(self->table->layout, population, index);
    catclust_fit_result result = {0};
    catclust_status status = catclust_centres_fit(
        self->table, population->steps[index], 0, &centres,
        self->labels + worker.id * self->table->n_rows, &result, &self->options);
    population->fitness[index] = -result.cost;
    if (!status && population->fewest < population->most)
        status = silhouette(self->table, &centres, &population->fitness[index], &self->options);
    population->steps[index] = CC_UNCHANGED;
    self->statuses[index] = status;
}

static int poll_outer_run(void *run, double progress) {
    (void)progress;
    return !cc_continue(run);
}

/* Threads share out the individuals, or on a large table the rows of each. The bits are the same.
 */
catclust_status cc_genetic_score(const catclust_table *table, cc_population *population,
                                 const catclust_options *options) {
    if (!is_valid(population)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    scoring self = {table, population, {.n_threads = 1, .isa = run.options.isa}};
    double n_cells = (double)table->n_rows * cc_row_cells(table);
    double task_ns = population->most * (n_cells / 4 + 20 * (double)table->layout->n_slots);
    cc_job job = {population->size, task_ns + n_cells + 5e3, run.n_threads, true, &self};
    if (job.task_ns > LONGEST_TASK_NS) {
        job.max_workers = 1;
        self.options = (catclust_options){run.n_threads, run.options.isa, poll_outer_run, &run};
    }
    self.labels = cc_allocate(&run.arena, table->n_rows, (size_t)job.max_workers * sizeof(int32_t));
    self.statuses = CC_NEW(&run.arena, catclust_status, population->size);
    cc_parallel_for(&run, job, score_individual);
    for (int32_t i = 0; i < population->size && cc_ok(&run); i++) run.status = self.statuses[i];
    return cc_end(&run);
}
