#include "model/centres.h"

#include <math.h>
#include <string.h>

#include "model/block_centres.h"
#include "summary/summary.h"

int64_t catclust_centre_width(const catclust_layout *layout) {
    return layout ? layout->n_slots + layout->n_numbers : 0;
}

bool cc_centres_are_valid(const catclust_centres *centres) {
    return centres && centres->values && centres->n_centres > 0 &&
           (unsigned)centres->kind <= CATCLUST_HISTOGRAMS;
}

int32_t cc_mode(const cc_category *column, const double *centre) {
    const double *frequencies = centre + column->slot;
    int32_t mode = CC_MISSING;
    double highest = 0;
    for (int32_t code = 1; code <= column->n_levels; code++) {
        if (__builtin_expect(frequencies[code] <= highest, true)) continue;
        highest = frequencies[code];
        mode = code;
    }
    return mode;
}

static inline double square_or_zero(double delta) { return delta * delta > 0 ? delta * delta : 0; }

double cc_squared_distance(const double *a, const double *b, int64_t n) {
    double sums[4] = {0}; /* so that no addition waits for the last */
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int chain = 0; chain < 4; chain++)
            sums[chain] += square_or_zero(a[i + chain] - b[i + chain]);
    for (; i < n; i++) sums[0] += square_or_zero(a[i] - b[i]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double cc_centre_distance(const catclust_layout *layout, catclust_centre_kind kind, const double *a,
                          const double *b) {
    double sum = 0;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        int64_t at = column->slot;
        sum += column->weight * (kind == CATCLUST_MODES
                                     ? cc_mode(column, a) != cc_mode(column, b)
                                     : cc_squared_distance(a + at, b + at, column->n_levels + 2));
    }
    for (int64_t j = 0, at = layout->n_slots; j < layout->n_numbers; j++, at++)
        sum += layout->number_weights[j] * cc_squared_distance(a + at, b + at, 1);
    for (int64_t j = 0; j < layout->n_blocks; j++)
        sum += cc_block_distance(&layout->blocks[j], kind, a, b);
    return sqrt(sum);
}

static void copy_column(const cc_category *column, const double *from, double *to) {
    memcpy(to + column->slot, from + column->slot, (size_t)(column->n_levels + 2) * sizeof *to);
}

static void copy_block(const cc_block_column *block, const double *from, double *to) {
    memcpy(to + block->slot, from + block->slot, (size_t)cc_block_slots(block) * sizeof *to);
}

void cc_centre_from_summary(const catclust_layout *layout, const double *summary,
                            const double *global_centroid, double *centre) {
    const cc_summary_parts parts = cc_parts(layout);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        const double *counts = summary + parts.slots + column->slot;
        double *frequencies = centre + column->slot, observed = 0;
        for (int64_t code = 1; code <= column->n_levels + 1; code++) observed += counts[code];
        if (observed > 0x1p-53 * summary[0]) {
            frequencies[CC_MISSING] = 0;
            for (int64_t code = 1; code <= column->n_levels + 1; code++)
                frequencies[code] = counts[code] / observed;
        } else {
            copy_column(column, global_centroid, centre);
        }
    }
    for (int64_t b = 0; b < layout->n_blocks; b++)
        if (!cc_block_from_sums(&layout->blocks[b], summary + parts.slots, summary[0], centre))
            copy_block(&layout->blocks[b], global_centroid, centre);
    for (int64_t j = 0, at = layout->n_slots; j < layout->n_numbers; j++, at++)
        centre[at] =
            summary[parts.observed + j] > 0 ? summary[parts.means + j] : global_centroid[at];
}

catclust_status catclust_centres_from_summaries(const catclust_layout *layout,
                                                const double *summaries,
                                                catclust_centres *centres) {
    if (!layout || !summaries || !cc_centres_are_valid(centres) || !centres->background)
        return CATCLUST_INVALID;
    for (int32_t c = 0; c < centres->n_centres; c++)
        cc_centre_from_summary(layout, summaries + c * catclust_summary_width(layout),
                               centres->background, cc_centre(layout, centres, c));
    return CATCLUST_OK;
}

catclust_status catclust_background(const catclust_table *table, double *global_centroid,
                                    const catclust_options *options) {
    if (!table || !global_centroid) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int32_t *labels = CC_NEW(&run.arena, int32_t, table->n_rows);
    double *summary = CC_NEW(&run.arena, double, catclust_summary_width(table->layout));
    double *nothing = CC_NEW(&run.arena, double, catclust_centre_width(table->layout));
    if (cc_ok(&run)) cc_summarise(&run, table, labels, 1, summary);
    if (cc_ok(&run)) cc_centre_from_summary(table->layout, summary, nothing, global_centroid);
    return cc_end(&run);
}

void cc_centre_from_row(const catclust_table *table, int64_t row, const double *global_centroid,
                        double *centre) {
    const catclust_layout *layout = table->layout;
    memset(centre, 0, (size_t)layout->n_slots * sizeof *centre);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        int32_t code = cc_read_code(column, cc_row_codes(table, row), CC_TILE);
        if (code == CC_MISSING)
            copy_column(column, global_centroid, centre);
        else
            centre[column->slot + code] = 1;
    }
    for (int64_t b = 0; b < layout->n_blocks; b++)
        if (!cc_block_from_entries(&layout->blocks[b], cc_row_entries(table, row) + b, centre))
            copy_block(&layout->blocks[b], global_centroid, centre);
    for (int64_t j = 0, at = layout->n_slots; j < layout->n_numbers; j++, at++) {
        double x = cc_number(cc_row_numbers(table, row), j);
        centre[at] = isnan(x) ? global_centroid[at] : x;
    }
}
