/* Supervised grouping. Under single linkage the group nearest to another lies across its shortest
 * edge in the spanning tree. So the edges are taken from the shortest: one between classes closes
 * both its groups for good, and so does one that reaches a closed group; any other merges two. */
#include <stdlib.h>

#include "algorithms/eccas/eccas.h"
#include "algorithms/hierarchical/prim.h"
#include "model/block_centres.h"
#include "runtime/union_find.h"

/* The squared distance of two clusters is own[a] + own[b] - overlap * (the weighted product of
 * their frequencies) + the numbers' part. Most frequencies are 0, and cost nothing. */
typedef struct {
    const catclust_layout *layout;
    const catclust_centres *centres;
    cc_prim prim;
    double *weights, *overlaps; /* per entry of a centre */
    double *features;           /* [entry][place] */
    double *own;                /* per cluster */
    double *lengths;            /* per place: scratch */
    int64_t *nearest;           /* per cluster: its nearest in the tree */
} spanning;

static void prepare(spanning *self, const double *relevance) {
    const catclust_layout *layout = self->layout;
    int64_t k = self->centres->n_centres, width = catclust_centre_width(layout);
    bool means = self->centres->kind == CATCLUST_MEANS;
    double whole_mismatch = 0;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        for (int64_t slot = column->slot + 1; slot <= column->slot + column->n_levels; slot++) {
            self->weights[slot] = column->weight * relevance[slot];
            self->overlaps[slot] = means ? 2 : 1;
        }
        whole_mismatch += self->weights[column->slot + 1];
    }
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        for (int64_t slot = block->slot + 1; slot <= block->slot + block->width; slot++) {
            self->weights[slot] = cc_block_scale(block, self->centres->kind) * relevance[slot];
            self->overlaps[slot] = 2;
        }
    }
    for (int64_t j = 0, at = layout->n_slots; j < layout->n_numbers; j++, at++)
        self->weights[at] = layout->number_weights[j] * relevance[at];
    for (int32_t c = 0; c < k; c++) {
        const double *centre = cc_centre(layout, self->centres, c);
        for (int64_t i = 0; i < width; i++) self->features[i * k + c] = centre[i];
        self->own[c] = means ? 0 : whole_mismatch / 2;
        for (int64_t slot = 0; means && slot < layout->n_slots; slot++)
            self->own[c] += self->weights[slot] * centre[slot] * centre[slot];
        for (int64_t b = 0; !means && b < layout->n_blocks; b++) {
            const cc_block_column *block = &layout->blocks[b];
            for (int64_t slot = block->slot + 1; slot <= block->slot + block->width; slot++)
                self->own[c] += self->weights[slot] * centre[slot] *
                                (block->role == CC_SPARSE ? centre[slot] : 1);
        }
    }
}

static void measure_from(const spanning *self, int64_t cluster) {
    const double *centre = cc_centre(self->layout, self->centres, cluster);
    double *restrict lengths = self->lengths;
    int64_t n = self->prim.n_outside, width = catclust_centre_width(self->layout);
    for (int64_t p = 0; p < n; p++)
        lengths[p] = self->own[cluster] + self->own[self->prim.vertices[p]];
    for (int64_t i = 0; i < width; i++) {
        const double *restrict others = self->features + i * self->centres->n_centres;
        double x = centre[i], weight = self->weights[i], gain = self->overlaps[i] * weight * x;
        if (i >= self->layout->n_slots && weight > 0)
            for (int64_t p = 0; p < n; p++)
                lengths[p] += weight * (x - others[p]) * (x - others[p]);
        else if (gain != 0)
            for (int64_t p = 0; p < n; p++) lengths[p] -= gain * others[p];
    }
}

static void relax(void *context, int64_t cluster, int64_t place) {
    const spanning *self = context;
    const cc_prim prim = self->prim;
    int64_t k = self->centres->n_centres, width = catclust_centre_width(self->layout);
    for (int64_t i = 0; i < width; i++)
        self->features[i * k + place] = self->features[i * k + prim.n_outside];
    measure_from(self, cluster);
    for (int64_t p = 0; p < prim.n_outside; p++)
        if (cc_prim_offer(&prim, p, self->lengths[p], prim.vertices[p]))
            self->nearest[prim.vertices[p]] = cluster;
}

static int compare_edges(const void *left, const void *right) {
    const cc_merge *x = left, *y = right;
    if (x->height != y->height) return x->height < y->height ? -1 : 1;
    return (x->b > y->b) - (x->b < y->b);
}

catclust_status cc_eccas_group(const cc_eccas_clusters *clusters, const catclust_layout *layout,
                               int32_t *groups, const catclust_options *options) {
    int64_t k = clusters->centres.n_centres, width = catclust_centre_width(layout);
    if (!cc_eccas_is_valid(clusters) || k < 1) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    spanning self = {layout, &clusters->centres, cc_prim_new(&run, k)};
    self.weights = CC_NEW(&run.arena, double, width);
    self.overlaps = CC_NEW(&run.arena, double, width);
    self.features = cc_allocate(&run.arena, width, (size_t)k * sizeof(double));
    self.own = CC_NEW(&run.arena, double, k);
    self.lengths = CC_NEW(&run.arena, double, k);
    self.nearest = CC_NEW(&run.arena, int64_t, k);
    cc_merge *edges = CC_NEW(&run.arena, cc_merge, k);
    int64_t *parents = cc_forest_new(&run.arena, k);
    bool *closed = CC_NEW(&run.arena, bool, k);
    if (!cc_ok(&run)) return cc_end(&run);
    prepare(&self, clusters->relevance);
    cc_prim_grow(&run, &self.prim, relax, &self, edges);
    if (!cc_ok(&run)) return cc_end(&run);

    qsort(edges, (size_t)k - 1, sizeof *edges, compare_edges);
    for (const cc_merge *edge = edges; edge < edges + k - 1; edge++) {
        int64_t a = cc_find(parents, self.nearest[edge->b]), b = cc_find(parents, edge->b);
        if (closed[a] || closed[b] || clusters->classes[a] != clusters->classes[b])
            closed[a] = closed[b] = true;
        else
            cc_union(parents, a, b);
    }
    for (int64_t c = 0; c < k; c++) groups[c] = (int32_t)cc_find(parents, c);
    return cc_end(&run);
}
