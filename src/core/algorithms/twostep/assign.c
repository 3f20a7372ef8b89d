/* Measuring rows against finished clusters. */
#include <math.h>
#include <string.h>

#include "algorithms/twostep/features.h"
#include "algorithms/twostep/twostep.h"
#include "kernels/kernels.h"
#include "summary/summary.h"

bool cc_likelihood_is_valid(const cc_likelihood *model) {
    if (!model || !model->layout || !isfinite(model->row_weight) || model->row_weight <= 0)
        return false;
    for (int64_t j = 0; j < model->layout->n_numbers + model->layout->n_blocks; j++)
        if (!isfinite(model->precisions[j]) || model->precisions[j] < 0) return false;
    for (int64_t b = 0; b < model->layout->n_blocks; b++)
        if ((model->layout->blocks[b].role == CC_SPARSE) != model->layout->blocks[b].has_squares)
            return false;
    return true;
}

bool cc_summaries_are_valid(const cc_likelihood *model, const double *summaries, int64_t n) {
    if (!cc_likelihood_is_valid(model) || !summaries || n < 1) return false;
    int64_t width = cc_parts(model->layout).width;
    bool valid = true;
    for (int64_t i = 0; i < n; i++) valid &= summaries[i * width] > 0;
    for (int64_t at = 0; at < n * width; at++) valid &= fabs(summaries[at]) < 1e150;
    return valid;
}

catclust_status cc_twostep_prepare(const cc_likelihood *model, const double *summaries, int32_t n,
                                   double *panels, const catclust_options *options) {
    if (!cc_summaries_are_valid(model, summaries, n) || !panels) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    const cc_features room = cc_features_new(&run.arena, model->layout, CC_BATCH);
    uint64_t *written = CC_NEW(&run.arena, uint64_t, room.n_words);
    for (int64_t first = 0; first < n && cc_continue(&run); first += CC_BATCH) {
        cc_feature batch[CC_BATCH];
        int count = (int)cc_min(CC_BATCH, n - first);
        for (int i = 0; i < count; i++) {
            batch[i] = cc_feature_at(&room, i);
            cc_feature_set_summary(model->layout, batch[i], summaries + (first + i) * room.width);
        }
        memset(panels, 0, (size_t)cc_panel_size(model->layout) * sizeof *panels);
        memset(written, 0, (size_t)room.n_words * sizeof *written);
        run.kernels->prepare_panel(model, batch, count, panels, written);
        panels += cc_panel_size(model->layout);
    }
    return cc_end(&run);
}

typedef struct {
    const double *panels;
    int32_t n_panels;
    const double *limits;
    const catclust_table *table;
    int32_t *labels;
} assigning;

static void sum_limits(const assigning *self, int64_t tile, double sums[CC_TILE]) {
    const catclust_layout *layout = self->table->layout;
    const uint8_t *codes = cc_row_codes(self->table, tile * CC_TILE);
    const double *limits = self->limits;
    memset(sums, 0, CC_TILE * sizeof *sums);
    for (int64_t j = 0; j < layout->n_categories; j++, limits++)
        for (int r = 0; r < CC_TILE; r++)
            if (cc_read_code(&layout->categories[j], codes + r, CC_TILE) != CC_MISSING)
                sums[r] += *limits;
    for (int64_t j = 0; j < layout->n_numbers; j++, limits++)
        for (int r = 0; r < CC_TILE; r++)
            if (!isnan(cc_number(cc_row_numbers(self->table, tile * CC_TILE + r), j)))
                sums[r] += *limits;
    for (int64_t b = 0; b < layout->n_blocks; b++, limits++)
        for (int r = 0; r < CC_TILE; r++)
            if (!cc_is_missing(cc_row_entries(self->table, tile * CC_TILE + r) + b))
                sums[r] += *limits;
}

static void assign_tile(cc_worker worker, int64_t tile) {
    const assigning *self = worker.context;
    const catclust_table *table = self->table;
    int32_t *labels = self->labels + tile * CC_TILE, lanes[CC_TILE];
    int count = cc_rows_in_tile(table->n_rows, tile);
    const double *panels[CC_TILE];
    double least[CC_TILE], distances[CC_TILE];
    for (int32_t p = 0; p < self->n_panels; p++) {
        const double *panel = self->panels + p * cc_panel_size(table->layout);
        for (int r = 0; r < CC_TILE; r++) panels[r] = panel;
        worker.kernels->likeliest(panels, table, tile, lanes, p ? distances : least);
        if (p == 0) memcpy(labels, lanes, (size_t)count * sizeof *labels);
        for (int r = 0; p > 0 && r < count; r++) {
            int32_t nearer = -(distances[r] < least[r]); /* a branch here would be unpredictable */
            labels[r] += nearer & (p * CC_BATCH + lanes[r] - labels[r]);
            least[r] = distances[r] < least[r] ? distances[r] : least[r];
        }
    }
    if (self->limits) sum_limits(self, tile, distances);
    for (int r = 0; r < count; r++) {
        bool is_empty = least[r] == 0 && !cc_row_is_observed(table, tile * CC_TILE + r);
        if (is_empty || (self->limits && least[r] > distances[r])) labels[r] = -1;
    }
}

catclust_status cc_twostep_assign(const double *panels, int32_t n_panels, const double *limits,
                                  const catclust_table *table, int32_t *labels,
                                  const catclust_options *options) {
    if (!panels || n_panels < 1 || !table || !labels) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_blocks blocks = cc_split(table->n_tiles, n_panels * cc_panel_tile_ns(table->layout));
    assigning self = {panels, n_panels, limits, table, labels};
    cc_parallel_for(&run, cc_only_job(blocks, &self), assign_tile);
    return cc_end(&run);
}
