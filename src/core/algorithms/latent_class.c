/* Latent class analysis (Lazarsfeld and Henry, 1968) by EM, on a table in memory. */
#include <math.h>
#include <string.h>

#include "algorithms/e_step.h"
#include "catclust/classes.h"
#include "model/centres.h"
#include "runtime/radix_sort.h"
#include "runtime/random.h"
#include "runtime/stage.h"
#include "summary/summary.h"

enum { LLOYD_PASSES = 5 }; /* they cost far less than the iterations of EM that they save */
static const double LEAST_PROBABILITY = 1e-300;

static double cost_of(double probability) { return -log(fmax(probability, LEAST_PROBABILITY)); }

/* Writes one class as the E-step takes it, and returns whether all of that is finite. */
static bool write_costs(const catclust_classes *classes, int64_t c, double *costs) {
    const catclust_layout *layout = classes->layout;
    const cc_summary_parts parts = cc_parts(layout);
    const double *centre = classes->centres + c * catclust_centre_width(layout);
    memset(costs, 0, (size_t)parts.width * sizeof *costs);
    costs[0] = cost_of(classes->shares[c]);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (cc_mode(column, centre) == CC_MISSING) continue; /* it was never observed */
        double *by_code = costs + parts.slots + column->slot;
        for (int32_t code = 1; code <= column->n_levels; code++)
            by_code[code] = column->weight * cost_of(centre[column->slot + code]);
        by_code[column->n_levels + 1] = column->weight * cost_of(classes->unseen);
    }
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        const double variance = classes->variances[c * layout->n_numbers + j];
        const double half = layout->number_weights[j] / 2;
        costs[parts.means + j] = centre[layout->n_slots + j];
        if (variance == 0) continue;
        costs[parts.observed + j] = half * log(2 * M_PI * variance);
        costs[parts.squares + j] = half / variance;
    }
    for (int64_t i = 0; i < parts.width; i++)
        if (!isfinite(costs[i])) return false;
    return true;
}

static bool write_all_costs(const catclust_classes *classes, double *costs) {
    for (int64_t c = 0; c < classes->n_classes; c++)
        if (!write_costs(classes, c, costs + c * cc_parts(classes->layout).width)) return false;
    return true;
}

typedef struct {
    catclust_classes classes;
    cc_arena arena;
} owned_classes;

static catclust_classes classes_new(cc_arena *arena, const catclust_layout *layout, int32_t k) {
    catclust_classes classes = {layout, k, CC_NEW(arena, double, k)};
    classes.centres = cc_allocate(arena, k * catclust_centre_width(layout), sizeof(double));
    classes.variances = cc_allocate(arena, k * layout->n_numbers, sizeof(double));
    return classes;
}

typedef struct {
    cc_run *run;
    const catclust_table *table;
    const catclust_class_spec *spec;
    double pseudo_weight; /* of the average rows that each class is given besides its own */
    double *background;
    double *variances, *floors; /* per number: the table's variance, and the least of a class's */
    double *summaries, *costs;  /* per class */
    int32_t *labels;
    catclust_classes classes; /* of the present run */
} fitting;

/* The chance that two observed cells of a number are equal. `cells` has room for twice the rows. */
static double chance_of_tie(const catclust_table *table, int64_t j, cc_keyed *cells) {
    int64_t n = 0;
    for (int64_t row = 0; row < table->n_rows; row++) {
        const double x = cc_number(cc_row_numbers(table, row), j);
        if (!isnan(x)) cells[n++] = (cc_keyed){cc_key_of(x + 0), row};
    }
    cc_radix_sort(cells, cells + n, n);
    if (!n || cells[0].key == cells[n - 1].key) return 1;
    double total = 0, tied = 0, squares = 0;
    for (int64_t i = 0; i < n; i++) {
        tied += cc_weight(table->weights, cells[i].item) / table->total_weight;
        if (i + 1 < n && cells[i + 1].key == cells[i].key) continue;
        total += tied, squares += tied * tied, tied = 0;
    }
    return squares / (total * total);
}

/* Takes what the classes need from the table as a whole. The labels are still all 0. */
static void study(fitting *self) {
    cc_run *run = self->run;
    const catclust_table *table = self->table;
    const cc_summary_parts parts = cc_parts(table->layout);
    /* Weights that sum to 1 do not make the table one row. */
    const double row = fmin(1, table->total_weight / (double)table->n_rows);
    self->pseudo_weight = self->spec->smoothing * row;
    self->classes.unseen = row / (table->total_weight + row);
    CC_STAGE(run, 0, catclust_background, table, self->background);
    CC_STAGE(run, 0, catclust_summarise, table, self->labels, 1, self->summaries);
    const cc_arena mark = run->arena;
    cc_keyed *cells =
        CC_NEW(&run->arena, cc_keyed, table->layout->n_numbers ? 2 * table->n_rows : 0);
    for (int64_t j = 0; j < table->layout->n_numbers && cc_continue(run); j++) {
        const double chance = chance_of_tie(table, j, cells), *whole = self->summaries;
        if (chance < 1) self->variances[j] = whole[parts.squares + j] / whole[parts.observed + j];
        self->floors[j] = chance * self->variances[j];
    }
    cc_arena_rewind(&run->arena, mark);
}

/* The M-step, which uses up the summaries. A start goes only halfway from the whole table to each
 * cluster, so that no row is shut out of any. Pseudo-rows spread a k-th as widely as the table. */
static void estimate(fitting *self, bool is_start) {
    const catclust_layout *layout = self->table->layout;
    const cc_summary_parts parts = cc_parts(layout);
    const catclust_classes *classes = &self->classes;
    const double k = classes->n_classes;
    double total = 0;
    for (int64_t c = 0; c < classes->n_classes; c++) {
        double *summary = self->summaries + c * parts.width;
        const double pseudo = self->pseudo_weight + (is_start ? summary[0] : 0);
        total += classes->shares[c] = summary[0] += pseudo;
        for (int64_t slot = 0; slot < layout->n_slots; slot++)
            summary[parts.slots + slot] += pseudo * self->background[slot];
        cc_centre_from_summary(layout, summary, self->background,
                               classes->centres + c * catclust_centre_width(layout));
        for (int64_t j = 0; j < layout->n_numbers; j++) {
            const double squares =
                summary[parts.squares + j] + pseudo * self->variances[j] / (k * k);
            const double observed = fmax(summary[parts.observed + j] + pseudo, LEAST_PROBABILITY);
            classes->variances[c * layout->n_numbers + j] =
                self->variances[j] > 0 ? fmax(squares / observed, self->floors[j]) : 0;
        }
    }
    for (int64_t c = 0; c < classes->n_classes; c++) classes->shares[c] /= total;
}

static void start(fitting *self, const int32_t *given, uint64_t seed) {
    cc_run *run = self->run;
    const int32_t k = self->classes.n_classes;
    catclust_centres means = {CATCLUST_MEANS, k, self->classes.centres, self->background};
    catclust_fit_result fitted = {0};
    if (!given) {
        CC_STAGE(run, run->progress, catclust_centres_start, self->table, CATCLUST_START_PLUS_PLUS,
                 seed, &means);
        CC_STAGE(run, run->progress, catclust_centres_fit, self->table, LLOYD_PASSES, 0, &means,
                 self->labels, &fitted);
    }
    CC_STAGE(run, run->progress, catclust_summarise, self->table, given ? given : self->labels, k,
             self->summaries);
    if (cc_ok(run)) estimate(self, true);
}

/* An E-step, which gives the log-likelihood. */
static double expect(fitting *self, cc_e_step_result wanted, double progress) {
    cc_run *run = self->run;
    const cc_mixture model = {.classes = self->costs, self->classes.n_classes};
    if (cc_ok(run) && !write_all_costs(&self->classes, self->costs))
        run->status = CATCLUST_BAD_CELL;
    CC_STAGE(run, progress, cc_e_step, self->table, &model, &wanted);
    if (cc_ok(run) && !isfinite(wanted.cost)) run->status = CATCLUST_BAD_CELL;
    return -wanted.cost;
}

/* The iterations that a run needs are not known ahead, so each takes the bar part of the way. */
static catclust_class_result iterate(fitting *self, double progress) {
    cc_run *run = self->run;
    catclust_class_result result = {-INFINITY};
    for (; result.n_iterations < self->spec->max_iterations && !result.converged && cc_ok(run);
         result.n_iterations++) {
        const double found = expect(self, (cc_e_step_result){.summaries = self->summaries},
                                    run->progress + (progress - run->progress) / 32);
        if (cc_ok(run)) estimate(self, false);
        result.converged =
            fabs(found - result.log_likelihood) < self->spec->tolerance * self->table->total_weight;
        result.log_likelihood = found;
    }
    result.log_likelihood = expect(self, (cc_e_step_result){.labels = self->labels}, progress);
    return result;
}

static int32_t count_used(const fitting *self, bool *is_used) {
    int32_t count = 0;
    memset(is_used, 0, (size_t)self->classes.n_classes * sizeof *is_used);
    for (int64_t row = 0; row < self->table->n_rows; row++) {
        const int32_t label = self->labels[row];
        if (label >= 0) count += !is_used[label], is_used[label] = true;
    }
    return count;
}

static void copy_classes(catclust_classes *to, const catclust_classes *from) {
    const size_t bytes = (size_t)from->n_classes * sizeof(double);
    memcpy(to->shares, from->shares, bytes);
    memcpy(to->centres, from->centres, bytes * (size_t)catclust_centre_width(from->layout));
    memcpy(to->variances, from->variances, bytes * (size_t)from->layout->n_numbers);
    to->unseen = from->unseen;
}

static catclust_class_result search(fitting *self, catclust_classes *kept, int32_t *labels) {
    cc_run *run = self->run;
    const catclust_class_spec *spec = self->spec;
    bool *is_used = CC_NEW(&run->arena, bool, spec->n_classes);
    cc_random random = {spec->seed};
    catclust_class_result best = {0};
    for (int32_t i = 0, most_used = -1; i < spec->n_runs && cc_ok(run); i++) {
        start(self, i ? NULL : spec->start, cc_random_bits(&random));
        const catclust_class_result found = iterate(self, (i + 1.0) / spec->n_runs);
        if (!cc_ok(run)) break;
        const int32_t n_used = count_used(self, is_used);
        if (n_used == most_used ? found.log_likelihood <= best.log_likelihood : n_used < most_used)
            continue;
        best = found, most_used = n_used;
        copy_classes(kept, &self->classes);
        if (labels) memcpy(labels, self->labels, (size_t)self->table->n_rows * sizeof *labels);
    }
    return best;
}

static bool is_valid(const catclust_table *table, const catclust_class_spec *spec) {
    return table && !table->layout->n_blocks && spec && spec->n_classes > 0 &&
           spec->n_classes <= table->n_rows && spec->n_runs > 0 && spec->max_iterations >= 0 &&
           spec->tolerance >= 0 && spec->smoothing >= 0 && spec->smoothing < INFINITY;
}

catclust_status catclust_classes_fit(const catclust_table *table, const catclust_class_spec *spec,
                                     catclust_classes **classes, int32_t *labels,
                                     catclust_class_result *result,
                                     const catclust_options *options) {
    if (classes) *classes = NULL;
    if (!classes || !is_valid(table, spec)) return CATCLUST_INVALID;
    const catclust_layout *layout = table->layout;
    const int64_t n_entries = spec->n_classes * cc_parts(layout).width;
    cc_run run = cc_begin(options);
    cc_arena arena = {0};
    owned_classes *made = CC_NEW(&arena, owned_classes, 1);
    catclust_classes kept = classes_new(&arena, layout, spec->n_classes);
    run.arena.failed |= arena.failed;
    fitting self = {&run, table, spec, .classes = classes_new(&run.arena, layout, spec->n_classes)};
    self.background = CC_NEW(&run.arena, double, catclust_centre_width(layout));
    self.variances = CC_NEW(&run.arena, double, layout->n_numbers);
    self.floors = CC_NEW(&run.arena, double, layout->n_numbers);
    self.summaries = CC_NEW(&run.arena, double, n_entries);
    self.costs = CC_NEW(&run.arena, double, n_entries);
    self.labels = CC_NEW(&run.arena, int32_t, table->n_rows);
    study(&self);
    const catclust_class_result best = search(&self, &kept, labels);
    if (cc_ok(&run)) {
        *made = (owned_classes){kept, arena};
        *classes = &made->classes;
        if (result) *result = best;
    } else {
        cc_arena_free(arena);
    }
    return cc_end(&run);
}

void catclust_classes_free(catclust_classes *classes) {
    if (classes) cc_arena_free(((owned_classes *)classes)->arena);
}

static bool are_probabilities(const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!(values[i] >= 0 && values[i] < INFINITY)) return false;
    return true;
}

static bool are_valid(const catclust_classes *classes, const catclust_layout *layout) {
    if (classes->layout != layout || layout->n_blocks || classes->n_classes < 1 ||
        !classes->shares || !classes->centres || (layout->n_numbers && !classes->variances))
        return false;
    for (int64_t c = 0; c < classes->n_classes; c++)
        if (!are_probabilities(classes->centres + c * catclust_centre_width(layout),
                               layout->n_slots))
            return false;
    return are_probabilities(classes->shares, classes->n_classes) &&
           are_probabilities(&classes->unseen, 1);
}

catclust_status catclust_classes_predict(const catclust_classes *classes,
                                         const catclust_table *table, int32_t *labels,
                                         double *posteriors, double *log_likelihoods,
                                         const catclust_options *options) {
    if (!classes || !table || !are_valid(classes, table->layout)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    const int64_t n_entries = classes->n_classes * cc_parts(table->layout).width;
    double *costs = CC_NEW(&run.arena, double, n_entries);
    if (costs) cc_require(&run, write_all_costs(classes, costs));
    const cc_mixture model = {.classes = costs, classes->n_classes};
    cc_e_step_result wanted = {.responsibilities = posteriors, log_likelihoods, labels};
    CC_STAGE(&run, 1, cc_e_step, table, &model, &wanted);
    for (int64_t row = 0; log_likelihoods && cc_ok(&run) && row < table->n_rows; row++)
        log_likelihoods[row] = -log_likelihoods[row];
    return cc_end(&run);
}
