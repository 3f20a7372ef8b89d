#include "runtime/run.h"

#include <string.h>

#include "runtime/system.h"

#ifdef _OPENMP
#include <omp.h>

#include "runtime/team.h"
#endif

enum { MOST_THREADS = 1024 }; /* OpenMP ends the process if it cannot start a team */

static const double POLL_SECONDS = 0.05;
static const double REGION_NS = 3e7; /* work per thread between chances to poll */

static void run_task(const cc_job *job, cc_task *task, cc_worker worker, int64_t index) {
    const int64_t size = cc_max(1, job->items_per_task);
    const int64_t end = cc_min((index + 1) * size, job->n_items ? job->n_items : job->n_tasks);
    worker.context = job->context;
    for (int64_t item = index * size; item < end; item++) task(worker, item);
}

#ifdef _OPENMP
/* All that the core keeps between calls, since most calls are shorter than the stalls that they
 * must avoid. It belongs to the calling thread, as OpenMP's pool does, and changes no result. */
static _Thread_local cc_team team;
static _Thread_local double watched_at, off_core; /* see time_off_core */

int catclust_default_threads(void) { return omp_get_max_threads(); }
#else
int catclust_default_threads(void) { return 1; }
#endif

cc_run cc_begin(const catclust_options *options) {
    cc_run run = {.options = options ? *options : (catclust_options){0}};
    run.kernels = cc_kernels_for(run.options.isa);
    run.n_threads = run.options.n_threads > 0 ? run.options.n_threads : catclust_default_threads();
    run.n_threads = (int)cc_min(run.n_threads, MOST_THREADS);
    if (!run.kernels || run.options.n_threads < 0) run.status = CATCLUST_INVALID;
#ifdef _OPENMP
    watched_at = 0; /* between calls, a thread may leave its core to sleep */
#endif
    return run;
}

catclust_status cc_end(cc_run *run) {
    cc_arena_free(run->arena);
    return !run->status && run->arena.failed ? CATCLUST_NO_MEMORY : run->status;
}

bool cc_continue(cc_run *run) {
    if (!cc_ok(run) || !run->options.poll) return cc_ok(run);
    double now = cc_seconds();
    if (now >= run->next_poll) {
        bool just_begun = run->next_poll == 0;
        if (!just_begun && run->options.poll(run->options.user, run->progress))
            run->status = CATCLUST_CANCELLED;
        run->next_poll = now + POLL_SECONDS;
    }
    return cc_ok(run);
}

#ifdef _OPENMP
static const double WORKER_NS = 1e4; /* the least work that repays waking a thread */

/* Gives the time that this thread has been off a core since it last asked. A spinning thread may
 * have pushed it onto the core of another process, which no barrier shows. */
static double time_off_core(double now) {
    const double before = off_core;
    watched_at = now;
    off_core = now - cc_thread_seconds();
    return off_core - before;
}

static void run_region(const cc_run *run, const cc_job *job, cc_task *task, int64_t first,
                       int64_t end, int workers) {
    double worked = 0, led = 0;
    const double start = cc_seconds();
    if (watched_at == 0) time_off_core(start);
#pragma omp parallel num_threads(workers)
    {
        const cc_worker worker = {.kernels = run->kernels, .id = omp_get_thread_num()};
        double arrival = 0; /* a thread that comes too late for any task has not worked */
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = first; index < end; index++) {
            if (arrival == 0) arrival = cc_seconds();
            run_task(job, task, worker, index);
        }
        const double own = arrival == 0 ? 0 : cc_seconds() - arrival;
        if (worker.id == 0) led = own;
#pragma omp atomic
        worked += own;
    }
    const double now = cc_seconds(), elapsed = now - start;
    /* That clock is a system call, so it is read seldom. A wait at the barrier is in `elapsed`. */
    const double away = now - watched_at > CC_STALL ? time_off_core(now) : 0;
    const int halvings = team.halvings;
    cc_team_record(&team, worked - elapsed - fmax(0, away - (elapsed - led)), now);
    if (team.halvings > halvings) watched_at = 0; /* what it loses alone is not the team's doing */
}

/* libgomp rebuilds its pool when a team's size changes, so a small job gets no team at all. */
static int count_workers(const cc_run *run, const cc_job *job) {
    if (job->n_tasks < 2 || (double)job->n_tasks * job->task_ns < 2 * WORKER_NS) return 1;
    int most = job->max_workers ? (int)cc_min(job->max_workers, run->n_threads) : run->n_threads;
    return most > 1 ? cc_team_size(&team, most, cc_seconds()) : 1;
}
#endif

/* Runs as many tasks from `first` as come between two chances to poll, and gives their end. */
static int64_t run_some(const cc_run *run, const cc_job *job, cc_task *task, int64_t first) {
    const int64_t per_worker = 1 + (int64_t)(REGION_NS / (job->task_ns + 1));
#ifdef _OPENMP
    const int workers = count_workers(run, job);
    if (workers > 1) {
        const int64_t end = cc_min(first + workers * per_worker, job->n_tasks);
        run_region(run, job, task, first, end, workers);
        return end;
    }
#endif
    const int64_t end = cc_min(first + per_worker, job->n_tasks);
    for (int64_t index = first; index < end; index++)
        run_task(job, task, (cc_worker){.kernels = run->kernels}, index);
    return end;
}

bool cc_parallel_for(cc_run *run, cc_job job, cc_task *task) {
    const double before = run->progress;
    for (int64_t end = 0; end < job.n_tasks && cc_continue(run);) {
        end = run_some(run, &job, task, end);
        const double done = (double)end / (double)job.n_tasks;
        if (job.is_whole_run) run->progress = done;
        if (job.share > 0) run->progress = before + job.share * done;
    }
    return cc_ok(run);
}

/* The tasks of a sum run in waves, which bounds the memory for their partial sums. */
typedef struct {
    cc_task *task;
    const cc_job *job;
    int64_t first, stride;
    double *partials;
} wave;

static void run_partial(cc_worker worker, int64_t index) {
    const wave *self = worker.context;
    worker.sums = self->partials + index * self->stride;
    memset(worker.sums, 0, (size_t)self->stride * sizeof *worker.sums);
    run_task(self->job, self->task, worker, self->first + index);
}

bool cc_parallel_sum(cc_run *run, cc_job job, cc_task *task, int64_t width, double *total) {
    cc_arena mark = run->arena;
    wave self = {task, &job, .stride = 8 * cc_ceil_div(width + 1, 8)};
    int64_t per_wave = cc_min(job.n_tasks, run->n_threads * cc_max(1, 32768 / self.stride));
    self.partials = CC_NEW(&run->arena, double, per_wave *self.stride);
    for (; self.first < job.n_tasks; self.first += per_wave) {
        int64_t count = cc_min(per_wave, job.n_tasks - self.first);
        cc_job part = {count, job.task_ns, job.max_workers, .context = &self};
        if (!cc_parallel_for(run, part, run_partial)) break;
        for (int64_t index = 0; index < count; index++)
            for (int64_t i = 0; i < width; i++) total[i] += self.partials[index * self.stride + i];
        if (job.is_whole_run) run->progress = (double)(self.first + count) / (double)job.n_tasks;
    }
    cc_arena_rewind(&run->arena, mark);
    return cc_ok(run);
}
