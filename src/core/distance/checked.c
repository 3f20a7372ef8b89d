#include "distance/checked.h"

#include <math.h>

enum { ENTRIES_PER_POLL = 1 << 20 };

static void check_matrix(cc_run *run, const catclust_source *source) {
    const int64_t n = source->n_rows;
    const int64_t count = source->condensed ? n * (n - 1) / 2 : n * source->n_queries;
    for (int64_t first = 0; first < count && cc_continue(run); first += ENTRIES_PER_POLL) {
        bool are_valid = true;
        for (int64_t i = first, end = cc_min(count, first + ENTRIES_PER_POLL); i < end; i++)
            are_valid &= (source->matrix[i] >= 0) & (source->matrix[i] < INFINITY);
        cc_require(run, are_valid);
    }
}

cc_checked cc_check_source(cc_run *run, const catclust_source *source, const double *weights) {
    const cc_arena mark = run->arena;
    const cc_reader *reader = cc_readers_new(run, source, 1);
    if (!reader) return (cc_checked){0};
    const cc_checked checked = {reader->source.n_rows, reader->source.n_queries,
                                cc_reader_is_square(reader),
                                weights || source->matrix ? weights : source->rows->weights};
    cc_arena_rewind(&run->arena, mark);
    double total = 0;
    for (int64_t row = 0; weights && row < checked.n_rows; row++)
        total += weights[row] > 0 ? weights[row] : NAN;
    if (cc_require(run, isfinite(total)) && source->matrix) check_matrix(run, source);
    return checked;
}
