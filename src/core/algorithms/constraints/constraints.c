/* Local searches over colourings: a random walk that repairs conflicts, and exchanges of two
 * colours that keep a colouring valid. Neither can prove that there is none; backtrack.c can. */
#include "algorithms/constraints/constraints.h"

#include <string.h>

static const double CONFLICT_ODDS = 0.04; /* of a colour, for each neighbour more that has it */
static const double CHEAPEST_ODDS = 3;    /* of a group's cheapest colour */

/* Effort is counted in edges and colours visited. */
enum { PASSES_PER_REPAIR = 8, MOST_PASSES = 256, MOST_EFFORT = 1 << 28 };

typedef struct {
    cc_run *run;
    const cc_graph *graph;
    const double *costs;
    int64_t pass; /* the effort of looking at everything once */
    cc_random random;
    int32_t *cheapest;
    int32_t *list; /* the groups in hand, of which `listed` flags each */
    bool *listed;
    int32_t *counts; /* per colour */
    double *odds;    /* the same */
    bool *tried;     /* [group][colour] */
} solving;

static double cost_of(const solving *self, int32_t g, int32_t colour) {
    return self->costs[(int64_t)g * self->graph->n_colours + colour];
}

static bool is_valid(const cc_graph *graph) {
    if (graph->n_groups < 1 || graph->n_colours < 1 || graph->starts[0] != 0) return false;
    for (int32_t g = 0; g < graph->n_groups; g++)
        if (graph->starts[g] > graph->starts[g + 1]) return false;
    for (int32_t g = 0; g < graph->n_groups; g++) CC_FOR_NEIGHBOURS(other, graph, g)
    if (*other < 0 || *other >= graph->n_groups || *other == g) return false;
    return true;
}

static solving begin(cc_run *run, const cc_graph *graph, const double *costs) {
    int64_t n = graph->n_groups, k = graph->n_colours;
    solving self = {run, graph, costs, .pass = graph->starts[n] + n * k};
    self.cheapest = CC_NEW(&run->arena, int32_t, n);
    self.list = CC_NEW(&run->arena, int32_t, n);
    self.listed = CC_NEW(&run->arena, bool, n);
    self.counts = CC_NEW(&run->arena, int32_t, k);
    self.odds = CC_NEW(&run->arena, double, k);
    self.tried = cc_allocate(&run->arena, n, (size_t)k * sizeof(bool));
    for (int32_t g = 0; g < n && cc_ok(run); g++)
        self.cheapest[g] = (int32_t)cc_argmin(costs + g * k, k);
    return self;
}

static void enlist(const solving *self, int32_t g, int32_t *length) {
    if (!self->listed[g]) self->list[(*length)++] = g;
    self->listed[g] = true;
}

static void clear_list(const solving *self, int32_t length) {
    for (int32_t i = 0; i < length; i++) self->listed[self->list[i]] = false;
}

/* Draws from `counts`, the neighbours of each colour. */
static int32_t draw_colour(solving *self, int32_t g) {
    int32_t k = self->graph->n_colours, fewest = INT32_MAX;
    double total = 0;
    for (int32_t c = 0; c < k; c++) fewest = (int32_t)cc_min(fewest, self->counts[c]);
    for (int32_t c = 0; c < k; c++) {
        double odds = c == self->cheapest[g] ? CHEAPEST_ODDS : 1;
        for (int64_t i = cc_min(self->counts[c] - fewest, 8); i > 0; i--) odds *= CONFLICT_ODDS;
        total += self->odds[c] = odds;
    }
    total *= cc_random_unit(&self->random);
    return (int32_t)cc_locate(self->odds, k, &total);
}

/* Recolours random groups that are in conflict. Returns whether none is left. */
static bool repair(solving *self, int32_t *colours, int64_t effort) {
    const cc_graph *graph = self->graph;
    int32_t length = 0;
    for (int32_t g = 0; g < graph->n_groups; g++) enlist(self, g, &length);
    for (int64_t step = 1; length && effort > 0 && (step % 1024 || cc_continue(self->run));
         step++) {
        int64_t at = cc_random_below(&self->random, length);
        int32_t g = self->list[at];
        memset(self->counts, 0, (size_t)graph->n_colours * sizeof *self->counts);
        CC_FOR_NEIGHBOURS(other, graph, g) self->counts[colours[*other]]++;
        effort -= graph->n_colours + graph->starts[g + 1] - graph->starts[g];
        if (self->counts[colours[g]]) colours[g] = draw_colour(self, g);
        if (self->counts[colours[g]]) {
            CC_FOR_NEIGHBOURS(other, graph, g)
            if (colours[*other] == colours[g]) enlist(self, *other, &length);
        } else {
            self->listed[g] = false;
            self->list[at] = self->list[--length];
        }
    }
    clear_list(self, length);
    return length == 0;
}

/* Exchanges the group's colour and another over all the groups that they connect (a Kempe chain),
 * if that is cheaper. */
static bool exchange(const solving *self, int32_t *colours, int32_t first, int32_t colour) {
    int32_t both = colours[first] ^ colour, length = 0;
    double before = 0, after = 0;
    enlist(self, first, &length);
    for (int32_t i = 0; i < length; i++) {
        int32_t g = self->list[i], opposite = colours[g] ^ both;
        self->tried[(int64_t)g * self->graph->n_colours + opposite] = true;
        before += cost_of(self, g, colours[g]);
        after += cost_of(self, g, opposite);
        CC_FOR_NEIGHBOURS(other, self->graph, g)
        if (colours[*other] == opposite) enlist(self, *other, &length);
    }
    bool gains = after < before * (1 - 1e-12);
    for (int32_t i = 0; gains && i < length; i++) colours[self->list[i]] ^= both;
    clear_list(self, length);
    return gains;
}

/* Makes exchanges until none gains. A sweep tries each chain once. */
static void descend(const solving *self, int32_t *colours) {
    int64_t n = self->graph->n_groups, k = self->graph->n_colours;
    for (bool gained = true; gained && cc_ok(self->run);) {
        gained = false;
        memset(self->tried, 0, (size_t)(n * k) * sizeof *self->tried);
        for (int32_t g = 0; g < n && (g % 256 || cc_continue(self->run)); g++)
            for (int32_t c = 0; c < k; c++)
                if (cost_of(self, g, c) < cost_of(self, g, colours[g]) && !self->tried[g * k + c])
                    gained |= exchange(self, colours, g, c);
    }
}

/* Takes the proposal in each connected part where it is valid and cheaper. */
static void adopt(const solving *self, const int32_t *proposal, int32_t *colours) {
    for (int32_t root = 0, length = 0; root < self->graph->n_groups; root++) {
        int32_t first = length;
        double before = 0, after = 0;
        bool valid = true;
        enlist(self, root, &length);
        for (int32_t i = first; i < length; i++) {
            int32_t g = self->list[i];
            before += cost_of(self, g, colours[g]);
            after += cost_of(self, g, proposal[g]);
            CC_FOR_NEIGHBOURS(other, self->graph, g) {
                valid &= proposal[*other] != proposal[g];
                enlist(self, *other, &length);
            }
        }
        for (int32_t i = first; valid && after < before && i < length; i++)
            colours[self->list[i]] = proposal[self->list[i]];
    }
    clear_list(self, self->graph->n_groups);
}

catclust_status cc_links_improve(const cc_graph *graph, const double *costs, int32_t *colours,
                                 const catclust_options *options) {
    if (!is_valid(graph)) return CATCLUST_INVALID;
    for (int32_t g = 0; g < graph->n_groups; g++)
        if (colours[g] < 0 || colours[g] >= graph->n_colours) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    solving self = begin(&run, graph, costs);
    int32_t *proposal = CC_COPY(&run.arena, self.cheapest, graph->n_groups);
    if (!cc_ok(&run)) return cc_end(&run);
    repair(&self, proposal, PASSES_PER_REPAIR * self.pass);
    descend(&self, proposal);
    descend(&self, colours);
    adopt(&self, proposal, colours);
    return cc_end(&run);
}

/* The walk and the exact search take turns, with ever more effort. */
catclust_status cc_links_colour(const cc_graph *graph, const double *costs, int32_t *colours,
                                bool *blamed, cc_verdict *verdict,
                                const catclust_options *options) {
    if (!is_valid(graph)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    solving self = begin(&run, graph, costs);
    cc_backtracker *backtracker = cc_backtracker_new(&run, graph);
    if (!backtracker) return cc_end(&run);
    memcpy(colours, self.cheapest, (size_t)graph->n_groups * sizeof *colours);
    int64_t left = MOST_EFFORT + MOST_PASSES * self.pass;
    *verdict = CC_UNDECIDED;
    for (int64_t effort = 2 * self.pass; *verdict == CC_UNDECIDED && left > 0 && cc_ok(&run);
         effort += effort / 2) {
        *verdict = repair(&self, colours, 4 * effort)
                       ? CC_COLOURED
                       : cc_backtrack(backtracker, effort, colours, blamed);
        left -= 5 * effort;
    }
    return cc_end(&run);
}
