/* Teams shrink on a busy machine and on no other. The machines and the clock are simulated. */
#include <stdio.h>

#include "runtime/run.h"
#include "runtime/team.h"

static const double SLICE = 4e-3;
static int n_failures;

static void check(bool holds, const char *claim) {
    if (!holds) n_failures++, printf("It is false that %s.\n", claim);
}

typedef struct {
    cc_team team;
    double now;
    int n_threads;
} machine;

/* Runs 10 s of work in equal regions, and gives the time over that of one thread. A region stalls
 * if it has more threads than there are free cores, and so does one in every `period`. */
static double slowdown(machine *self, int n_free, double work, long period) {
    const double start = self->now;
    const long n_regions = (long)(10 / work);
    for (long i = 1; i <= n_regions; i++) {
        const int size = cc_team_size(&self->team, self->n_threads, self->now);
        const bool stalls = size > 1 && (size > n_free || (period && i % period == 0));
        const double elapsed = work / (size < n_free ? size : n_free) + stalls * 2 * SLICE;
        self->now += elapsed;
        if (size > 1) cc_team_record(&self->team, work - elapsed, self->now);
    }
    return (self->now - start) / 10;
}

static void check_policy(void) {
    for (double work = 2e-5; work < 0.1; work *= 3) {
        machine two = {.n_threads = 2}, many = {.n_threads = 16};
        check(slowdown(&two, 2, work, 0) < 0.501, "a quiet machine keeps its team");
        check(slowdown(&two, 2, work, (long)(1 / work)) < 0.52, "a rare stall is forgiven");
        check(slowdown(&two, 1, work, 0) < 1.2, "a busy machine loses little");
        check(slowdown(&two, 2, work, 0) < 0.56, "the team returns within a second");
        check(slowdown(&many, 15, work, 0) < (work < SLICE ? 0.15 : 1.2),
              "one busy core leaves short regions half of a large team");
        check(slowdown(&many, 1, work, 0) < 1.3, "a large team shrinks to one thread");
    }
}

#ifdef _OPENMP
#include <omp.h>

static double now = 1, step, off_core;

/* Time passes only outside of the tasks, so with a step, each region is all stall. */
double __wrap_cc_seconds(void) { return omp_in_parallel() ? now : (now += step); }
double __wrap_cc_thread_seconds(void) { return now - off_core; }

static void note_size(cc_worker worker, int64_t index) {
    if (index == 0) *(int *)worker.context = omp_get_num_threads();
}

static int size_in_a_call(void) {
    int size = 0;
    cc_run run = cc_begin(&(catclust_options){.n_threads = 2});
    cc_parallel_for(&run, (cc_job){8, 1e5, .context = &size}, note_size);
    return cc_end(&run) ? 0 : size;
}

/* The regions take no time, and a slice passes between them. */
static int size_after_slices(bool on_core) {
    int size = 0;
    cc_run run = cc_begin(&(catclust_options){.n_threads = 2});
    for (int i = 0; i < 4; i++, now += SLICE, off_core += !on_core * SLICE)
        cc_parallel_for(&run, (cc_job){8, 1e5, .context = &size}, note_size);
    return cc_end(&run) ? 0 : size;
}

static void check_runner(void) {
    check(size_after_slices(true) == 2, "serial work is no stall");
    check(size_after_slices(false) == 1, "a leader that loses its core goes on alone");
    now += CC_LONGEST_BACKOFF;
    check(size_in_a_call() == 2, "a later call has a team");
    step = SLICE;
    check(size_in_a_call() == 2 && size_in_a_call() == 2, "one stall changes nothing");
    check(size_in_a_call() == 1, "a call knows the stalls of the calls before it");
    now += CC_LONGEST_BACKOFF;
    check(size_in_a_call() == 2, "the team is tried again");
}
#else
double __wrap_cc_seconds(void) { return 0; }
double __wrap_cc_thread_seconds(void) { return 0; }

static void check_runner(void) {}
#endif

int main(void) {
    check_policy();
    check_runner();
    return n_failures > 0;
}
