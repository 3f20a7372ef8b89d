#include "index/bitmaps.h"

#include <math.h>
#include <string.h>

static bool is_indexed(const catclust_source *source, int64_t j) {
    const catclust_metric *metric = source->metric;
    const cc_category *column = &metric->layout->categories[j];
    return !metric->looks_up && !metric->layout->n_blocks && metric->spec.finish < CATCLUST_ODDS &&
           column->n_levels > 0 && !metric->layout->groups[column->group].asymmetric &&
           column->weight * metric->spec.mismatch_cost > 0;
}

double cc_bitmaps_bytes(const catclust_source *source) {
    int64_t n_bits = 0;
    for (int64_t j = 0; !source->matrix && j < source->metric->layout->n_categories; j++)
        if (is_indexed(source, j))
            n_bits += cc_count_bins(&source->metric->layout->categories[j]) + 1;
    return n_bits ? (double)n_bits * (double)source->rows->n_rows / 8 : 0;
}

/* Within the column. An unseen level gets the last bin, as a query; as a row it matches nothing. */
static int32_t bin_of(const cc_binned_column *column, int32_t code) {
    return code > column->category.n_levels ? column->n_bins : cc_bin_of(code);
}

/* Writes the bits of 64 rows. */
static void index_word(cc_worker worker, int64_t word) {
    const cc_bitmaps *self = worker.context;
    const int64_t first = 64 * word;
    const uint8_t *codes = cc_row_codes(self->table, first);
    cc_strip *strips = self->strips + first / CC_STRIP * self->n_bins;
    for (const cc_binned_column *column = self->columns; column < self->columns + self->n_columns;
         column++) {
        uint64_t holders[CC_MOST_BINS + 1] = {0}, observed = 0;
        for (int r = 0; r < 64; r++) {
            int32_t code = cc_read_code(&column->category, codes + r, CC_TILE);
            uint64_t bit = (uint64_t)(code != CC_MISSING) << r;
            holders[bin_of(column, code)] |= bit;
            observed |= bit;
        }
        holders[column->n_bins] = 0;
        for (int32_t bin = 0; bin <= column->n_bins; bin++)
            *cc_strip_word(&strips[column->first_bin + bin], first) = observed & ~holders[bin];
    }
}

/* Only two bins of a column change, unless a gap comes or goes. */
void cc_bitmaps_copy_row(const cc_bitmaps *self, int64_t row, int64_t from) {
    const uint8_t *old_codes = cc_row_codes(self->table, row);
    const uint8_t *codes = cc_row_codes(self->table, from);
    const uint64_t bit = (uint64_t)1 << row % 64;
    cc_strip *strips = self->strips + row / CC_STRIP * self->n_bins;
    for (int64_t j = 0, n_columns = self->n_columns; j < n_columns; j++) {
        const cc_binned_column column = self->columns[j];
        const int32_t old = cc_read_code(&column.category, old_codes, CC_TILE);
        const int32_t code = cc_read_code(&column.category, codes, CC_TILE);
        const uint64_t observed = code != CC_MISSING ? bit : 0;
        cc_strip *bins = strips + column.first_bin;
        if (old != CC_MISSING && observed) {
            *cc_strip_word(&bins[bin_of(&column, old)], row) |= bit;
        } else {
            for (int32_t bin = 0; bin <= column.n_bins; bin++) {
                uint64_t *word = cc_strip_word(&bins[bin], row);
                *word = (*word & ~bit) | observed;
            }
        }
        const int32_t own = bin_of(&column, code);
        if (own < column.n_bins) *cc_strip_word(&bins[own], row) &= ~observed;
    }
}

cc_bitmaps *cc_bitmaps_new(cc_run *run, const cc_reader *reader, int n_spare) {
    const catclust_source *source = &reader->source;
    if (cc_bitmaps_bytes(source) == 0) return NULL;
    const catclust_layout *layout = source->metric->layout;
    cc_binned_column *columns = CC_NEW(&run->arena, cc_binned_column, layout->n_categories);
    double *floors = CC_NEW(&run->arena, double, layout->n_categories + 1);
    cc_bitmaps *self = CC_NEW(&run->arena, cc_bitmaps, 1);
    if (!self) return NULL;

    double lightest = INFINITY, distance_of[256];
    *self = (cc_bitmaps){source->rows, columns, 0, 1, .floors = floors};
    self->n_strips = cc_ceil_div(source->n_rows, CC_STRIP);
    self->is_exact = cc_source_is_counted(source, distance_of);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        self->is_exact &= is_indexed(source, j) && column->n_levels <= CC_MOST_BINS;
        if (!is_indexed(source, j)) continue;
        columns[self->n_columns++] =
            (cc_binned_column){*column, (int32_t)self->n_bins, cc_count_bins(column)};
        self->n_bins += cc_count_bins(column) + 1;
        lightest = fmin(lightest, column->weight);
    }
    double n_columns = self->is_exact ? (double)self->n_columns : layout->total_weight / lightest;
    for (int64_t count = 0; count <= self->n_columns; count++)
        floors[count] = cc_mismatch_distance(source->metric, lightest, (double)count, n_columns) *
                        (self->is_exact ? 1 : 1 - 1e-9); /* with room for all rounding */

    self->n_bins += n_spare;
    self->strips = CC_NEW(&run->arena, cc_strip, (self->n_strips + CC_STRIPS_AHEAD) * self->n_bins);
    cc_job job = {self->n_strips, (double)(CC_STRIP * self->n_columns), .context = self,
                  .n_items = cc_ceil_div(source->n_rows, 64), .items_per_task = CC_STRIP / 64};
    return cc_parallel_for(run, job, index_word) ? self : NULL;
}

static int bits_for(int64_t most) {
    return 64 - __builtin_clzll((uint64_t)most | (CC_ADDENDS - 1));
}

cc_seeker cc_seeker_new(cc_arena *arena, const cc_bitmaps *bitmaps, bool per_row) {
    int n_bits = bits_for(bitmaps->n_columns);
    return (cc_seeker){
        .strips = bitmaps->strips,
        .n_bins = bitmaps->n_bins,
        .chosen = CC_NEW(arena, int64_t, bitmaps->n_columns + CC_ADDENDS),
        .n_bits = n_bits,
        .starts = CC_NEW(arena, cc_strip, n_bits * (per_row ? bitmaps->n_strips : 1)),
        .starts_per_strip = per_row ? n_bits : 0,
    };
}

void cc_seeker_aim(cc_seeker *seeker, const cc_bitmaps *bitmaps, const cc_reader *reader, int q,
                   int64_t extra_bin) {
    const uint8_t *codes = cc_row_codes(cc_query_table(&reader->source), reader->queries[q]);
    const cc_binned_column *column = bitmaps->columns, *end = column + bitmaps->n_columns;
    int64_t n = 0;
    for (; column < end; column++) {
        const int32_t code = cc_read_code(&column->category, codes, CC_TILE);
        seeker->chosen[n] = (column->first_bin + bin_of(column, code)) * (int64_t)sizeof(cc_strip);
        n += code != CC_MISSING;
    }
    if (extra_bin) seeker->chosen[n++] = extra_bin * (int64_t)sizeof(cc_strip);
    while (n % CC_ADDENDS) seeker->chosen[n++] = 0;
    seeker->n_chosen = n;
}

void cc_allow_all(cc_seeker *seeker, int64_t most) {
    seeker->n_bits = bits_for(most);
    for (int bit = 0; bit < seeker->n_bits; bit++)
        memset(&seeker->starts[bit], most >> bit & 1 ? 0 : 255, sizeof(cc_strip));
}

void cc_allow_row(const cc_seeker *seeker, int64_t row, int64_t most) {
    cc_strip *starts = seeker->starts + row / CC_STRIP * seeker->starts_per_strip;
    for (int bit = 0; bit < seeker->n_bits; bit++) {
        uint64_t *word = cc_strip_word(&starts[bit], row);
        *word = (*word & ~((uint64_t)1 << row % 64)) | (uint64_t)(~most >> bit & 1) << row % 64;
    }
}
