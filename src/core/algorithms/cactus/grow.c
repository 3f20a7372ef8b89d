/* CACTUS's candidates. A strong pair that lies in only one maximal region distinguishes it:
 * whatever is connected to both levels belongs to it, so growing the pair gives its projection on
 * every column. Other pairs grow towards their strongest connections. */
#include "algorithms/cactus/cactus.h"
#include "runtime/run.h"
#include "table/layout.h"

/* A level that could join the region, and its summed strength with the members. */
typedef struct {
    int64_t slot;
    double pull;
    bool is_new_column;
} option;

typedef struct {
    int64_t n_slots;
    const float *strengths;
    double bar;
    int64_t *columns; /* per slot */
    option *options;
    int64_t *members;
    int64_t n_options, n_members;
} growing;

static void admit(growing *self, int64_t slot) {
    const float *strengths = self->strengths + slot * self->n_slots;
    int64_t n_left = 0;
    for (int64_t i = 0; i < self->n_options; i++) {
        option other = self->options[i];
        bool is_sibling = self->columns[other.slot] == self->columns[slot];
        other.pull += strengths[other.slot];
        other.is_new_column &= !is_sibling;
        if (is_sibling ? other.slot != slot : strengths[other.slot] > 0)
            self->options[n_left++] = other;
    }
    self->n_options = n_left;
    self->members[self->n_members++] = slot;
}

/* A slot, or -1. New columns come first: widening early would join clusters that share a
 * projection. */
static int64_t best_option(const growing *self) {
    option best = {-1};
    for (int64_t i = 0; i < self->n_options; i++) {
        option other = self->options[i];
        bool is_better = other.is_new_column == best.is_new_column ? other.pull > best.pull
                                                                   : other.is_new_column;
        if (is_better && other.pull > self->bar) best = other;
    }
    return best.slot;
}

static void grow(growing *self, int64_t first, int64_t second) {
    for (int64_t slot = 0; slot < self->n_slots; slot++)
        self->options[slot] = (option){slot, .is_new_column = true};
    self->n_options = self->n_slots;
    self->n_members = 0;
    admit(self, first);
    for (int64_t slot = second; slot >= 0; slot = best_option(self)) admit(self, slot);
}

catclust_status cc_grow_regions(const catclust_layout *layout, cc_connections connections,
                                int64_t capacity, uint8_t *regions, int64_t *n_regions,
                                const catclust_options *options) {
    if (!layout || !connections.strengths || !regions || !n_regions) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int64_t n = layout->n_slots;
    growing self = {n, connections.strengths, connections.bar, CC_NEW(&run.arena, int64_t, n)};
    self.options = CC_NEW(&run.arena, option, n);
    self.members = CC_NEW(&run.arena, int64_t, n + 1);
    bool *is_held = CC_NEW(&run.arena, bool, n *n);
    for (int64_t j = 0; j < layout->n_categories && cc_ok(&run); j++)
        for (int32_t code = 0; code < layout->categories[j].n_levels + 2; code++)
            self.columns[layout->categories[j].slot + code] = j;

    *n_regions = 0;
    for (int64_t s = 0; s < connections.n_seeds && cc_ok(&run); s++) {
        int64_t seed = connections.seeds[s];
        if (!cc_require(&run, seed >= 0 && seed < n * n) || is_held[seed]) continue;
        if (++*n_regions > capacity) break;
        grow(&self, seed / n, seed % n);
        for (int64_t a = 0; a < self.n_members; a++) {
            regions[(*n_regions - 1) * n + self.members[a]] = 1;
            for (int64_t b = 0; b < self.n_members; b++)
                is_held[self.members[a] * n + self.members[b]] = true;
        }
        run.progress = (double)s / (double)connections.n_seeds;
        cc_continue(&run);
    }
    return cc_end(&run);
}
