/* DIANA, divisive analysis (Kaufman and Rousseeuw, 1990), with no matrix.
 *
 * A cluster is a range of places, in the order of its rows. A survey measures all its pairs. Its
 * parts inherit their sums from the split, and a member's farthest row stays so while the two are
 * together, so that peeling a few rows off a large cluster needs no new survey. */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchical/hierarchical.h"

/* Gains that differ by less than this share of the diameter are tied. Inherited sums stay far more
 * exact than that, because a cluster is surveyed again once it has shrunk by these factors. */
static const double TIE = 1e-10, SHRUNK_SIZE = 8, SHRUNK_DIAMETER = 256;

typedef struct {
    int64_t row, farthest;
    double weight, eccentricity; /* the distance to `farthest` */
    double sum, to_splinter; /* weighted distances to the whole cluster, and to that part of it */
    bool has_moved;
} member;

typedef struct {
    int64_t begin, end;
    double surveyed_size, surveyed_diameter;
} cluster;

typedef struct {
    cc_run *run;
    cc_active_set *active;
    double copy;
    member *members, *spare; /* per place */
    int64_t *places;         /* per row */
    double *distances;
    cluster now;
    int64_t first_tile, end_tile;
    double share_parted; /* of all pairs */
} dividing;

static void survey_batch(cc_worker worker, int64_t batch) {
    const dividing *self = worker.context;
    cc_reader *reader = &self->active->readers[worker.id];
    const int64_t first = self->now.begin + batch * CC_BATCH;
    cc_reader_load(reader, self->active->rows, first, self->now.end);
    const int count = reader->count;
    double sums[CC_BATCH] = {0}, eccentricities[CC_BATCH] = {0};
    int64_t farthest[CC_BATCH];
    for (int q = 0; q < count; q++) farthest[q] = reader->queries[q];
    for (int64_t tile = self->first_tile; tile < self->end_tile; tile++) {
        _Alignas(64) double distances[CC_BATCH][CC_TILE];
        cc_active_read(self->active, reader, tile, distances);
        const int64_t at = tile * CC_TILE, end = cc_min(at + CC_TILE, self->now.end);
        for (int q = 0; q < count; q++)
            if ((first + q) / CC_TILE == tile) distances[q][first + q - at] = 0;
        for (int64_t place = cc_max(at, self->now.begin); place < end; place++) {
            const member *other = &self->members[place];
            for (int q = 0; q < count; q++) {
                double distance = distances[q][place - at];
                sums[q] += other->weight * distance;
                if (__builtin_expect(distance > eccentricities[q], false))
                    eccentricities[q] = distance, farthest[q] = other->row;
            }
        }
    }
    for (int q = 0; q < count; q++) {
        member *own = &self->members[first + q];
        own->sum = sums[q], own->eccentricity = eccentricities[q], own->farthest = farthest[q];
    }
}

static member *widest_member(const dividing *self) {
    member *widest = &self->members[self->now.begin];
    for (member *other = widest; other < self->members + self->now.end; other++)
        if (other->eccentricity > widest->eccentricity) widest = other;
    return widest;
}

static void survey(dividing *self) {
    cluster *now = &self->now;
    double row_ns = (double)(self->end_tile - self->first_tile) * (self->active->tile_ns + CC_TILE);
    cc_job job = {cc_ceil_div(now->end - now->begin, CC_BATCH), CC_BATCH * row_ns, .context = self};
    /* An even split parts half the cluster's pairs, and its survey is half of that work. */
    const double size = (double)(now->end - now->begin) / (double)self->active->n_rows;
    job.share = fmin(size * size, 1 - self->run->progress) / 4;
    cc_parallel_for(self->run, job, survey_batch);
    now->surveyed_size = (double)(now->end - now->begin);
    now->surveyed_diameter = widest_member(self)->eccentricity;
}

static cc_least read_tiles(void *context, int64_t first, int64_t end) {
    const dividing *self = context;
    for (int64_t tile = first; tile < end; tile++)
        cc_active_read(self->active, self->active->readers, tile, self->distances + tile * CC_TILE);
    return CC_NO_LEAST;
}

static void read_distance_row(dividing *self, const member *query) {
    cc_reader_load(self->active->readers, &query->row, 0, 1);
    cc_sweep(self->run, self->first_tile, self->end_tile, self->active->tile_ns, read_tiles, self);
    self->distances[query - self->members] = 0;
}

static void renew_eccentricity(dividing *self, member *own) {
    read_distance_row(self, own);
    own->eccentricity = 0, own->farthest = own->row;
    for (int64_t place = self->now.begin; place < self->now.end; place++)
        if (self->distances[place] > own->eccentricity)
            own->eccentricity = self->distances[place], own->farthest = self->members[place].row;
}

/* An eccentricity whose farthest row has left is an upper bound, so only the widest ones need
 * renewing. */
static double find_diameter(dividing *self) {
    const cluster *now = &self->now;
    const int64_t size = now->end - now->begin;
    for (int64_t n_renewed = 0; n_renewed <= size / 8 && cc_continue(self->run); n_renewed++) {
        member *widest = widest_member(self);
        if (now->surveyed_size == 0 || (double)size * SHRUNK_SIZE < now->surveyed_size ||
            widest->eccentricity * SHRUNK_DIAMETER < now->surveyed_diameter)
            break;
        int64_t place = self->places[widest->farthest];
        if (place >= now->begin && place < now->end) return widest->eccentricity;
        renew_eccentricity(self, widest);
    }
    survey(self);
    return now->surveyed_diameter;
}

/* Moves members to the splinter group while any is nearer to it than to the others, on average. A
 * member's copies follow it at once, so that they act as one row of their total weight. */
static void splinter(dividing *self, double diameter) {
    member *first = self->members + self->now.begin, *end = self->members + self->now.end;
    const double *distances = self->distances + self->now.begin, tie = TIE * diameter;
    double staying = 0, moved = 0;
    for (member *own = first; own < end; own++)
        staying += own->weight, own->to_splinter = 0, own->has_moved = false;
    member *mover = first;
    for (member *own = first; own < end; own++)
        if (own->sum > mover->sum + tie * staying) mover = own;

    for (int64_t n_staying = end - first; mover && n_staying > 1; n_staying--) {
        read_distance_row(self, mover);
        mover->has_moved = true, staying -= mover->weight, moved += mover->weight;
        const double weight = mover->weight, sum = mover->sum;
        const double per_stayer = 1 / (staying - self->copy), per_mover = 1 / moved;
        double gain_to_beat = tie;
        mover = NULL;
        for (member *own = first; own < end; own++) {
            own->to_splinter += weight * distances[own - first];
            double gain = (own->sum - own->to_splinter) * per_stayer - own->to_splinter * per_mover;
            if (distances[own - first] == 0 && own->sum == sum) gain = INFINITY;
            if ((gain > gain_to_beat) & !own->has_moved) mover = own, gain_to_beat = gain + tie;
        }
        if (!cc_continue(self->run)) return;
    }
}

/* Puts the splinter group last, and gives its first place. */
static int64_t separate(dividing *self) {
    int64_t middle = self->now.begin, n_moved = 0;
    for (int64_t place = self->now.begin; place < self->now.end; place++) {
        member own = self->members[place];
        own.sum = own.has_moved ? own.to_splinter : own.sum - own.to_splinter;
        *(own.has_moved ? &self->spare[n_moved++] : &self->members[middle++]) = own;
    }
    memcpy(self->members + middle, self->spare, (size_t)n_moved * sizeof *self->spare);
    for (int64_t place = self->now.begin; place < self->now.end; place++) {
        int64_t row = self->members[place].row;
        if (self->places[row] != place) cc_active_put(self->active, self->places[row] = place, row);
    }
    return middle;
}

/* Writes the splits as merges from the last back, so that parts come before their whole. */
static void divide(dividing *self, cluster *stack, cc_merge *merges) {
    const int64_t n = self->active->n_rows, *rows = self->active->rows;
    cc_merge *merge = merges + (n - 1);
    *stack = (cluster){0, n};
    for (int64_t depth = 1; depth > 0 && cc_continue(self->run);) {
        self->now = stack[--depth];
        const int64_t begin = self->now.begin, end = self->now.end;
        if (end - begin < 2) continue;
        self->first_tile = begin / CC_TILE, self->end_tile = cc_ceil_div(end, CC_TILE);
        double diameter = find_diameter(self);
        if (diameter == 0) {
            for (int64_t place = end - 1; place > begin; place--)
                *--merge = (cc_merge){rows[begin], rows[place], 0};
            continue;
        }
        splinter(self, diameter);
        if (!cc_ok(self->run)) return;
        int64_t middle = separate(self);
        *--merge = (cc_merge){rows[begin], rows[middle], diameter};
        stack[depth] = stack[depth + 1] = self->now;
        stack[depth].end = stack[depth + 1].begin = middle;
        depth += 2;
        double pairs_parted = (double)(middle - begin) * (double)(end - middle);
        self->share_parted += 2 * pairs_parted / ((double)n * (double)n);
        self->run->progress = fmax(self->run->progress, self->share_parted);
    }
}

static void analyse(cc_run *run, const catclust_source *source, cc_weights weights,
                    catclust_linkage_spec spec, cc_merge *merges) {
    (void)spec;
    const int64_t n = cc_count_leaves(source);
    dividing self = {run, .copy = weights.copy};
    self.members = CC_NEW(&run->arena, member, n);
    self.spare = CC_NEW(&run->arena, member, n);
    self.places = CC_NEW(&run->arena, int64_t, n);
    self.distances = CC_NEW(&run->arena, double, n + CC_TILE);
    cluster *stack = CC_NEW(&run->arena, cluster, n + 1);
    if (!(self.active = cc_active_open(run, source, false))) return;
    for (int64_t row = 0; row < n; row++)
        self.members[row] = (member){row, .weight = weights.of[row]}, self.places[row] = row;
    divide(&self, stack, merges);
    cc_active_close(self.active);
    cc_sort_merges(run, merges, n - 1, false);
}

catclust_status cc_diana(const catclust_source *source, const double *weights, double *tree,
                         const catclust_options *options) {
    return cc_grow_tree(analyse, source, &(catclust_linkage_spec){.weights = weights}, tree,
                        options);
}
