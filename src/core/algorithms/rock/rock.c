/* ROCK's merging (Guha, Rastogi and Shim, 1999). No link leaves a part, so each part is merged to
 * its end by itself, and the merges of all are then put in the order in which one greedy run would
 * have made them. */
#include <math.h>
#include <stdlib.h>

#include "algorithms/rock/links.h"
#include "algorithms/rock/rock.h"

typedef struct {
    int64_t low, high;  /* the first rows of the two clusters */
    int64_t step;       /* its place among the merges as they were found */
    int64_t more_large; /* the change in the number of large clusters */
    double level;       /* the least goodness in its part so far; goodness itself can rise */
} merge;

enum { STALE = -1 };

/* A cluster is named by its first row. Each knows its best partner among the lower clusters; if
 * that has merged, its goodness is kept as an upper bound until it comes to the top. */
typedef struct {
    cc_links links;
    int64_t large;
    double *expected; /* per size: size^exponent */
    int64_t *alive, n_alive;
    int64_t *sizes, *partners;
    double *best;
    merge *merges;
    int64_t n_merges;
} merging;

static double goodness(const merging *self, double links, int64_t a, int64_t b) {
    const double *expected = self->expected;
    int64_t m = self->sizes[a], n = self->sizes[b];
    return links / (expected[m + n] - (expected[m] + expected[n]));
}

static void find_partner(merging *self, int64_t cluster) {
    const double *links = cc_links_of(&self->links, cluster);
    double best = 0;
    int64_t partner = STALE;
    for (const int64_t *other = self->alive; *other < cluster; other++) {
        if (links[*other] == 0) continue;
        double found = goodness(self, links[*other], cluster, *other);
        if (found <= best) continue;
        best = found;
        partner = *other;
    }
    self->best[cluster] = best;
    self->partners[cluster] = partner;
}

/* The higher cluster of the best pair, the lowest on a tie, or -1 if no links are left. */
static int64_t find_best(merging *self) {
    for (;;) {
        int64_t top = -1;
        double best = 0;
        for (int64_t i = 0; i < self->n_alive; i++) {
            if (__builtin_expect(self->best[self->alive[i]] <= best, true)) continue;
            top = self->alive[i];
            best = self->best[top];
        }
        if (top < 0 || self->partners[top] != STALE) return top;
        find_partner(self, top);
    }
}

static double *links_between(const merging *self, int64_t a, int64_t b) {
    return cc_links_of(&self->links, cc_max(a, b)) + cc_min(a, b);
}

static void join(merging *self, int64_t low, int64_t high) {
    self->sizes[low] += self->sizes[high];
    int64_t n_kept = 0;
    for (int64_t i = 0; i < self->n_alive; i++) {
        int64_t other = self->alive[i];
        if (other == high) continue;
        self->alive[n_kept++] = other;
        if (other == low) continue;
        double links = *links_between(self, low, other) += *links_between(self, high, other);
        if (other < low || links == 0) continue;
        int64_t *partner = &self->partners[other];
        if (*partner == low || *partner == high) *partner = STALE;
        double found = goodness(self, links, low, other);
        if (found > self->best[other] || (found == self->best[other] && low < *partner)) {
            self->best[other] = found;
            *partner = low;
        }
    }
    self->n_alive = n_kept;
    find_partner(self, low);
}

static void find_first_partner(cc_worker worker, int64_t row) { find_partner(worker.context, row); }

static void merge_part(cc_run *run, merging *self, int64_t first, int64_t n, int64_t n_rows) {
    cc_count_links(run, &self->links, first, n);
    self->n_alive = n;
    for (int64_t i = 0; i < n; i++) {
        self->alive[i] = i;
        self->sizes[i] = 1;
    }
    cc_parallel_for(run, (cc_job){n, (double)n, .context = self}, find_first_partner);
    double level = INFINITY;
    for (int64_t high; cc_continue(run) && (high = find_best(self)) >= 0; self->n_merges++) {
        int64_t low = self->partners[high], a = self->sizes[low], b = self->sizes[high];
        int64_t more_large = (a + b >= self->large) - (a >= self->large) - (b >= self->large);
        level = fmin(level, self->best[high]);
        self->merges[self->n_merges] =
            (merge){first + low, first + high, self->n_merges, more_large, level};
        join(self, low, high);
        run->progress = (double)(first + n - self->n_alive) / (double)n_rows;
    }
}

static int in_greedy_order(const void *left, const void *right) {
    const merge *a = left, *b = right;
    if (a->level != b->level) return a->level > b->level ? -1 : 1;
    return a->step < b->step ? -1 : a->step > b->step;
}

/* The most merges that leave `wanted` large clusters or more; failing that, as many as can be. */
static int64_t count_kept_merges(const merging *self, int64_t n_rows, int64_t wanted) {
    int64_t n_large = self->large <= 1 ? n_rows : 0, most = cc_min(n_large, wanted), n_kept = 0;
    for (int64_t i = 0; i < self->n_merges; i++) {
        n_large += self->merges[i].more_large;
        if (n_large < most) continue;
        most = cc_min(n_large, wanted);
        n_kept = i + 1;
    }
    return n_kept;
}

/* The rows of the largest part, or -1 if the parts do not cover the rows in order. */
static int64_t largest_part(const int64_t *starts, int64_t n_parts, int64_t n_rows) {
    int64_t largest = 0;
    for (int64_t part = 0; part < n_parts; part++) {
        if (starts[part + 1] <= starts[part]) return -1;
        largest = cc_max(largest, starts[part + 1] - starts[part]);
    }
    return starts[0] == 0 && starts[n_parts] == n_rows ? largest : -1;
}

catclust_status cc_rock(const catclust_source *source, const int64_t *starts, int64_t n_parts,
                        cc_rock_settings settings, int64_t *leaders,
                        const catclust_options *options) {
    if (!starts || n_parts < 1 || !(settings.exponent > 1) || !leaders) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    const cc_reader *reader = cc_readers_new(&run, source, 1);
    if (!reader) return cc_end(&run);
    int64_t n = reader->source.n_rows, most = largest_part(starts, n_parts, n);
    if (!cc_require(&run, most >= 0 && cc_reader_is_square(reader))) return cc_end(&run);
    merging self = {cc_links_new(&run, source, settings.radius, most), settings.large};
    self.expected = CC_NEW(&run.arena, double, most + 1);
    self.alive = CC_NEW(&run.arena, int64_t, most);
    self.sizes = CC_NEW(&run.arena, int64_t, most);
    self.partners = CC_NEW(&run.arena, int64_t, most);
    self.best = CC_NEW(&run.arena, double, most);
    self.merges = CC_NEW(&run.arena, merge, n);
    for (int64_t size = 1; size <= most && cc_ok(&run); size++)
        self.expected[size] = pow((double)size, settings.exponent);
    for (int64_t part = 0; part < n_parts && cc_ok(&run); part++)
        merge_part(&run, &self, starts[part], starts[part + 1] - starts[part], n);
    if (!cc_ok(&run)) return cc_end(&run);

    qsort(self.merges, (size_t)self.n_merges, sizeof *self.merges, in_greedy_order);
    for (int64_t row = 0; row < n; row++) leaders[row] = row;
    for (int64_t i = count_kept_merges(&self, n, settings.n_clusters) - 1; i >= 0; i--)
        leaders[self.merges[i].high] = leaders[self.merges[i].low];
    return cc_end(&run);
}
