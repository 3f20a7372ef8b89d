#include "runtime/run.h"

#include <string.h>

#include "runtime/system.h"

#ifdef _OPENMP
#include <omp.h>
#endif

enum { MOST_THREADS = 1024 }; /* OpenMP ends the process if it cannot start a team */

static const double POLL_SECONDS = 0.05;
static const double REGION_NS = 3e7; /* work per thread between chances to poll */
static const double WORKER_NS = 1e4; /* the least work that repays waking a thread */

static void run_task(const cc_job *job, cc_task *task, cc_worker worker, int64_t index) {
    const int64_t size = cc_max(1, job->items_per_task);
    const int64_t end = cc_min((index + 1) * size, job->n_items ? job->n_items : job->n_tasks);
    worker.context = job->context;
    for (int64_t item = index * size; item < end; item++) task(worker, item);
}

#ifdef _OPENMP
static const double STALL_SECONDS = 1e-3; /* a wait that only a thread off its core explains */
static const double STALLS_ALONE = 10; /* how many times its length is then spent without a team */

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

/* libgomp rebuilds its pool when a team's size changes, so a small job gets no team at all. */
static int count_workers(const cc_run *run, cc_job job) {
    double job_ns = (double)job.n_tasks * job.task_ns;
    if (job.n_tasks < 2 || job_ns < 2 * WORKER_NS) return 1;
    if (job_ns < 2e9 * run->stall && cc_seconds() < run->alone_until) return 1;
    return job.max_workers ? (int)cc_min(job.max_workers, run->n_threads) : run->n_threads;
}

#ifdef _OPENMP
/* A region ends only when each thread has had a turn on a core. On a busy machine that can take far
 * longer than a short job, so after such a stall, short jobs stay on this thread for a while. */
static void run_region(cc_run *run, const cc_job *job, cc_task *task, int64_t first, int64_t end,
                       int workers) {
    double worked = 0, start = cc_seconds();
#pragma omp parallel num_threads(workers)
    {
        const cc_worker worker = {.kernels = run->kernels, .id = omp_get_thread_num()};
        const double arrival = worker.id ? 0 : cc_seconds();
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = first; index < end; index++) run_task(job, task, worker, index);
        if (!worker.id) worked = cc_seconds() - arrival;
    }
    double stall = cc_seconds() - start - 2 * worked; /* how much longer it waited than it worked */
    if (stall < STALL_SECONDS) return;
    run->stall = stall;
    run->alone_until = cc_seconds() + STALLS_ALONE * stall;
}
#endif

bool cc_parallel_for(cc_run *run, cc_job job, cc_task *task) {
    int workers = count_workers(run, job);
    const double before = run->progress;
    int64_t per_region = workers * (1 + (int64_t)(REGION_NS / (job.task_ns + 1)));
    for (int64_t first = 0; first < job.n_tasks && cc_continue(run); first += per_region) {
        int64_t end = cc_min(first + per_region, job.n_tasks);
#ifdef _OPENMP
        if (workers > 1)
            run_region(run, &job, task, first, end, workers);
        else
#endif
            for (int64_t index = first; index < end; index++)
                run_task(&job, task, (cc_worker){.kernels = run->kernels}, index);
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
