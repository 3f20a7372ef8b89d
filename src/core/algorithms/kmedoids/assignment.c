#include "algorithms/kmedoids/assignment.h"

#include <math.h>
#include <string.h>

static bool is_linear(const double distance_of[256]) {
    for (int count = 2; count < 256 && isfinite(distance_of[count]); count++)
        if (fabs(distance_of[count] / (count * distance_of[1]) - 1) > 1e-14) return false;
    return true;
}

cc_assignment cc_assignment_new(cc_run *run, const catclust_source *source, const double *weights,
                                int32_t capacity) {
    cc_assignment assignment = {run, cc_readers_new(run, source, run->n_threads),
                                .weights = weights};
    if (!assignment.readers) return assignment;
    assignment.n_rows = assignment.readers->source.n_rows;
    assignment.stride = assignment.readers->n_tiles * CC_TILE;
    assignment.counted = cc_source_is_counted(source, assignment.distance_of);
    assignment.linear = assignment.counted && is_linear(assignment.distance_of);
    for (int count = 0; assignment.linear && count < 256; count++)
        assignment.distance_of[count] = count;

    cc_arena *arena = &run->arena;
    double *distances = CC_NEW(arena, double, (capacity + INT64_C(1)) * assignment.stride);
    assignment.medoids = CC_NEW(arena, int64_t, capacity);
    assignment.to_medoids = CC_NEW(arena, double *, capacity);
    assignment.labels = CC_NEW(arena, int32_t, assignment.n_rows);
    assignment.runners_up = CC_NEW(arena, int32_t, assignment.n_rows);
    assignment.nearest = CC_NEW(arena, double, assignment.n_rows);
    assignment.second = CC_NEW(arena, double, assignment.n_rows);
    assignment.losses = CC_NEW(arena, double, capacity);
    if (!cc_ok(run)) return assignment;
    for (int32_t m = 0; m < capacity; m++)
        assignment.to_medoids[m] = distances + m * assignment.stride;
    assignment.to_candidate = distances + capacity * assignment.stride;
    return assignment;
}

void cc_assignment_clear(cc_assignment *assignment) {
    assignment->n_medoids = 0;
    assignment->cost = INFINITY;
    assignment->n_changes++;
    for (int64_t row = 0; row < assignment->n_rows; row++) {
        assignment->labels[row] = assignment->runners_up[row] = 0;
        assignment->nearest[row] = assignment->second[row] = INFINITY;
    }
}

static void measure_tile(cc_worker worker, int64_t tile) {
    const cc_assignment *assignment = worker.context;
    double (*out)[CC_TILE] = (void *)(assignment->to_candidate + tile * CC_TILE);
    _Alignas(64) uint8_t counts[1][CC_TILE];
    if (assignment->counted) {
        cc_read_counts(assignment->readers, tile, counts);
        for (int r = 0; r < CC_TILE; r++) out[0][r] = assignment->distance_of[counts[0][r]];
    } else {
        cc_read_distances(assignment->readers, tile, out);
    }
}

static bool measure_candidate(cc_assignment *assignment, int64_t row) {
    cc_blocks blocks = cc_split(assignment->readers->n_tiles, assignment->readers->tile_ns);
    cc_reader_load(assignment->readers, &row, 0, 1);
    cc_parallel_for(assignment->run, cc_tile_job(blocks, assignment), measure_tile);
    assignment->to_candidate[row] = 0; /* a given matrix may have rounding on its diagonal */
    return cc_ok(assignment->run);
}

static inline void offer(const cc_assignment *assignment, int64_t row, int32_t medoid) {
    double distance = assignment->to_medoids[medoid][row];
    if (!(distance < assignment->second[row])) return;
    bool is_nearest = distance < assignment->nearest[row];
    assignment->runners_up[row] = is_nearest ? assignment->labels[row] : medoid;
    assignment->second[row] = is_nearest ? assignment->nearest[row] : distance;
    if (is_nearest) {
        assignment->labels[row] = medoid;
        assignment->nearest[row] = distance;
    }
}

/* Makes the row that was last measured a medoid. Only rows that lose one of their nearest two
 * look at every medoid again. */
static void install(cc_assignment *assignment, int32_t medoid, int64_t candidate) {
    bool replaces = medoid < assignment->n_medoids;
    double *spare = assignment->to_medoids[medoid], cost = 0;
    assignment->to_medoids[medoid] = assignment->to_candidate;
    assignment->to_candidate = spare;
    assignment->medoids[medoid] = candidate;
    assignment->n_medoids += !replaces;
    for (int64_t row = 0; row < assignment->n_rows; row++) {
        if (replaces &&
            (assignment->labels[row] == medoid || assignment->runners_up[row] == medoid)) {
            assignment->nearest[row] = assignment->second[row] = INFINITY;
            for (int32_t m = 0; m < assignment->n_medoids; m++) offer(assignment, row, m);
        } else {
            offer(assignment, row, medoid);
        }
        cost += cc_weight(assignment->weights, row) * assignment->nearest[row];
    }
    assignment->cost = cost;
    assignment->n_changes++;
}

void cc_add_medoid(cc_assignment *assignment, int64_t row) {
    if (measure_candidate(assignment, row)) install(assignment, assignment->n_medoids, row);
}

bool cc_try_swap(cc_assignment *assignment, int64_t candidate) {
    if (!measure_candidate(assignment, candidate)) return false;
    double *losses = assignment->losses, kept = 0;
    memset(losses, 0, (size_t)assignment->n_medoids * sizeof *losses);
    for (int64_t row = 0; row < assignment->n_rows; row++) {
        double distance = assignment->to_candidate[row],
               weight = cc_weight(assignment->weights, row);
        double with = distance < assignment->nearest[row] ? distance : assignment->nearest[row];
        double without = distance < assignment->second[row] ? distance : assignment->second[row];
        kept += weight * with;
        losses[assignment->labels[row]] += weight * (without - with);
    }
    int32_t best = 0;
    for (int32_t m = 1; m < assignment->n_medoids; m++)
        if (cc_is_cheaper(kept + losses[m], kept + losses[best])) best = m;
    if (!cc_is_cheaper(kept + losses[best], assignment->cost)) return false;
    install(assignment, best, candidate);
    return true;
}
