/* Exact graph colouring by backtracking, after DSATUR (Brelaz, 1979). A group with fewer neighbours
 * than colours can always be coloured last, so those are peeled off. The core that remains is
 * searched most constrained group first. */
#include <string.h>

#include "algorithms/constraints/constraints.h"

enum { NONE = -1, PEELED = -2 };

struct cc_backtracker {
    cc_run *run;
    const cc_graph *graph;
    int32_t *peeled, n_peeled;
    int32_t *colours;
    int32_t *blockers; /* [group][colour]: its neighbours of that colour */
    int32_t *n_blocked;
    double *troubles; /* a group's degree in the core, plus the dead ends that it took part in */
    int32_t
        *winners; /* a tournament tree whose leaves begin at n_groups; the most urgent is at 1 */
    double *urgencies;
    int32_t *trail, *n_used; /* per depth: the group, and the colours in use before it */
    int64_t effort;
};

static int32_t degree(const cc_graph *graph, int32_t g) {
    return (int32_t)(graph->starts[g + 1] - graph->starts[g]);
}

static void peel_if_loose(cc_backtracker *self, int32_t g) {
    if (self->colours[g] == PEELED || self->troubles[g] >= self->graph->n_colours) return;
    self->colours[g] = PEELED;
    self->peeled[self->n_peeled++] = g;
}

static void peel(cc_backtracker *self) {
    for (int32_t g = 0; g < self->graph->n_groups; g++) {
        self->colours[g] = NONE;
        self->troubles[g] = degree(self->graph, g);
        peel_if_loose(self, g);
    }
    for (int32_t i = 0; i < self->n_peeled; i++) {
        CC_FOR_NEIGHBOURS(other, self->graph, self->peeled[i]) {
            self->troubles[*other]--;
            peel_if_loose(self, *other);
        }
    }
}

static int32_t *blockers_of(const cc_backtracker *self, int32_t g) {
    return self->blockers + (int64_t)g * self->graph->n_colours;
}

/* Groups with at most one choice come first, and those that nothing touches yet come last. So one
 * connected part is finished before the next is begun. */
static void rank(cc_backtracker *self, int32_t g) {
    int32_t n_free = self->graph->n_colours - self->n_blocked[g];
    double scale = n_free == 0           ? 0x1p128
                   : !self->n_blocked[g] ? 0x1p-96
                   : n_free == 1         ? 0x1p64
                                         : 1.0 / n_free;
    self->urgencies[g] = self->colours[g] == NONE ? scale * self->troubles[g] : 0;
    int32_t *winners = self->winners;
    for (int64_t at = ((int64_t)self->graph->n_groups + g) / 2; at > 0; at /= 2) {
        int32_t left = winners[2 * at], right = winners[2 * at + 1];
        winners[at] = self->urgencies[right] > self->urgencies[left] ? right : left;
    }
}

cc_backtracker *cc_backtracker_new(cc_run *run, const cc_graph *graph) {
    int64_t n = graph->n_groups;
    cc_arena *arena = &run->arena;
    cc_backtracker parts = {run, graph, .peeled = CC_NEW(arena, int32_t, n)};
    parts.colours = CC_NEW(arena, int32_t, n);
    parts.blockers = cc_allocate(arena, n, (size_t)graph->n_colours * sizeof(int32_t));
    parts.n_blocked = CC_NEW(arena, int32_t, n);
    parts.troubles = CC_NEW(arena, double, n);
    parts.winners = CC_NEW(arena, int32_t, 2 * n);
    parts.urgencies = CC_NEW(arena, double, n);
    parts.trail = CC_NEW(arena, int32_t, n);
    parts.n_used = CC_NEW(arena, int32_t, n + 1);
    cc_backtracker *self = CC_COPY(arena, &parts, 1);
    if (!self) return NULL;
    peel(self);
    for (int32_t g = 0; g < n; g++) self->winners[n + g] = g;
    for (int32_t g = 0; g < n; g++) rank(self, g);
    return self;
}

/* Gives a group a colour, or with NONE takes its colour away. */
static void paint(cc_backtracker *self, int32_t g, int32_t colour) {
    int32_t changed = colour == NONE ? self->colours[g] : colour, step = colour == NONE ? -1 : 1;
    self->colours[g] = colour;
    rank(self, g);
    self->effort -= degree(self->graph, g);
    CC_FOR_NEIGHBOURS(other, self->graph, g) {
        int32_t n_blockers = blockers_of(self, *other)[changed] += step;
        if (n_blockers != (step > 0)) continue;
        self->n_blocked[*other] += step;
        if (self->colours[*other] == NONE) rank(self, *other);
    }
}

/* The first colour after `tried` that the group at this depth may have. Colours that are not yet
 * in use are all alike, so one of them is enough. */
static int32_t next_colour(const cc_backtracker *self, int32_t depth, int32_t tried) {
    int64_t end = cc_min(self->graph->n_colours, self->n_used[depth] + 1);
    for (int32_t colour = tried + 1; colour < end; colour++)
        if (!blockers_of(self, self->trail[depth])[colour]) return colour;
    return NONE;
}

/* Colours the connected part of the most urgent group. Its trail starts at *top. */
static cc_verdict search_part(cc_backtracker *self, int32_t *top, bool *blamed) {
    int32_t base = *top, tried = NONE;
    self->trail[base] = self->winners[1];
    self->n_used[base] = 0;
    for (int64_t step = 1; self->effort > 0 && (step % 1024 || cc_continue(self->run)); step++) {
        int32_t g = self->trail[*top], colour = next_colour(self, *top, tried);
        blamed[g] = true;
        if (colour == NONE) {
            self->troubles[g] += tried == NONE ? 1 : 0.5;
            if (*top == base) return CC_IMPOSSIBLE;
            g = self->trail[--*top];
            tried = self->colours[g];
            paint(self, g, NONE);
            continue;
        }
        paint(self, g, colour);
        self->n_used[*top + 1] = (int32_t)cc_max(self->n_used[*top], colour + 1);
        ++*top;
        int32_t next = self->winners[1];
        if (self->colours[next] != NONE || !self->n_blocked[next]) return CC_COLOURED;
        self->trail[*top] = next;
        tried = NONE;
    }
    return CC_UNDECIDED;
}

static void colour_peeled(cc_backtracker *self) {
    for (int32_t i = self->n_peeled - 1; i >= 0; i--) {
        int32_t g = self->peeled[i], colour = 0;
        while (blockers_of(self, g)[colour]) colour++;
        paint(self, g, colour);
    }
}

cc_verdict cc_backtrack(cc_backtracker *self, int64_t effort, int32_t *colours, bool *blamed) {
    int32_t n = self->graph->n_groups, top = 0;
    cc_verdict verdict = CC_COLOURED;
    self->effort = effort;
    memset(blamed, 0, (size_t)n * sizeof *blamed);
    while (verdict == CC_COLOURED && top < n - self->n_peeled) {
        int32_t base = top;
        verdict = search_part(self, &top, blamed);
        for (; verdict == CC_COLOURED && base < top; base++) blamed[self->trail[base]] = false;
    }
    if (verdict == CC_COLOURED) {
        colour_peeled(self);
        memcpy(colours, self->colours, (size_t)n * sizeof *colours);
    } else {
        while (top > 0) paint(self, self->trail[--top], NONE);
        for (int32_t g = 0; g < n; g++) rank(self, g);
    }
    return verdict;
}
