/* The one parallel runner. It owns threads, cancellation, progress and fork safety. */
#pragma once

#include "catclust/options.h"
#include "runtime/arena.h"

/* The kernels of an instruction set, or null if it is not available. */
const struct cc_kernels *cc_kernels_for(catclust_isa isa);

/* The state of one API call. After a failure or a cancel, every later job is skipped. */
typedef struct {
    const struct cc_kernels *kernels;
    int n_threads;
    cc_arena arena;
    double progress; /* the share done, which the algorithm keeps up to date */
    catclust_status status;
    catclust_options options;
    double next_poll; /* seconds */
} cc_run;

cc_run cc_begin(const catclust_options *options);

/* Frees the run's memory and gives its outcome. */
catclust_status cc_end(cc_run *run);

static inline bool cc_ok(const cc_run *run) { return !run->status && !run->arena.failed; }

/* Fails the run as invalid unless the condition holds. Returns cc_ok. */
static inline bool cc_require(cc_run *run, bool condition) {
    if (!condition && cc_ok(run)) run->status = CATCLUST_INVALID;
    return cc_ok(run);
}

/* Polls if it is time to, and returns cc_ok. For serial loops; it costs a read of the clock. */
bool cc_continue(cc_run *run);

typedef struct {
    int64_t n_tasks;
    double task_ns;    /* a rough time per task; keep it under about 0.1 s */
    int max_workers;   /* 0: the run's thread count */
    bool is_whole_run; /* the share of tasks done is the run's progress */
    void *context;
    int64_t n_items, items_per_task; /* if set, a task is a call for each of its items in turn */
    double share; /* what cc_parallel_for adds to the run's progress, as the tasks get done */
} cc_job;

/* What a task is told of the thread that runs it. */
typedef struct {
    void *context; /* the job's */
    const struct cc_kernels *kernels;
    int id;       /* below run->n_threads, for scratch memory */
    double *sums; /* under cc_parallel_sum */
} cc_worker;

typedef void cc_task(cc_worker worker, int64_t index);

/* Runs the tasks in any order. Small jobs stay on the calling thread. Returns cc_ok. */
bool cc_parallel_for(cc_run *run, cc_job job, cc_task *task);

/* The same, but each task also gets `width` zeroed sums. They are added to `total` in task
 * order, so the sum does not depend on the threads, provided that the tasks do not. */
bool cc_parallel_sum(cc_run *run, cc_job job, cc_task *task, int64_t width, double *total);

/* Lowers *shared to `value` from any thread. */
static inline void cc_atomic_min(int64_t *shared, int64_t value) {
    int64_t seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(shared, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
