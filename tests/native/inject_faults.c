/* Each allocation of each call fails in turn, and each call is cancelled at poll after poll. It
 * must say so, and leave no memory behind. The linker sends calloc, free and the clock here.
 *
 *   inject_faults [N], to try only every Nth call */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"

/* Of the chances to fail, the one that does; they are counted from 1. */
typedef struct {
    atomic_long n_chances;
    long fatal;
} fault;

static fault allocation, cancellation;
static atomic_long n_blocks, seconds;

static bool strikes(fault *self) { return ++self->n_chances == self->fatal; }

void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

void *__wrap_calloc(size_t count, size_t size) {
    if (strikes(&allocation)) return NULL;
    n_blocks++;
    return __real_calloc(count, size);
}

void __wrap_free(void *block) {
    n_blocks--;
    __real_free(block);
}

/* Time passes at each reading: so much that the core polls whenever it can, and so little that a
 * team, which always seems to stall, sits out most regions. */
double __wrap_cc_seconds(void) { return (double)++seconds / 16; }

static int poll(void *user, double progress __attribute__((unused))) { return strikes(user); }

static long n_injected[CATCLUST_BAD_CELL];

/* Tries chances 1, 2, ... until a run has too few. With a `thinning`, they grow by that share. */
static bool survives(call current, fault *kind, catclust_status expected, double thinning) {
    static double out[MOST_RESULTS];
    const catclust_options options = {2, .poll = poll, .user = &cancellation};
    for (long fatal = 1;; fatal += 1 + (long)(thinning * (double)fatal)) {
        long before = n_blocks;
        *kind = (fault){0, fatal};
        catclust_status status = run_call(current, &options, out);
        bool struck = kind->n_chances >= fatal;
        kind->fatal = 0;
        const char *name = kind == &allocation ? "allocation" : "poll";
        if (n_blocks != before)
            return complain(current, "%ld blocks leak at %s %ld", n_blocks - before, name, fatal);
        if (status != (struck ? expected : CATCLUST_OK))
            return complain(current, "at %s %ld: %s", name, fatal, catclust_status_message(status));
        if (!struck) return true;
        n_injected[expected]++;
    }
}

int main(int argc, char **argv) {
    const int step = argc > 1 ? atoi(argv[1]) : 1;
    int n_calls = 0;
    setvbuf(stdout, NULL, _IOLBF, 0); /* a crash must not lose the reports before it */
    for (int i = 0; i < N_SAMPLES; i++) get_sample(i);
    bool passed = true;
    for (call current = {0}; next_call(&current);) {
        if (get_sample(current.sample)->n_columns > 100) continue; /* slow, and no new path */
        if (step > 1 && n_calls++ % step) continue;
        passed &= survives(current, &allocation, CATCLUST_NO_MEMORY, 0);
        passed &= survives(current, &cancellation, CATCLUST_CANCELLED, 2);
    }
    long n_failed = n_injected[CATCLUST_NO_MEMORY], n_cancelled = n_injected[CATCLUST_CANCELLED];
    printf("%ld allocations failed and %ld polls cancelled\n", n_failed, n_cancelled);
    return !(passed && n_failed && n_cancelled);
}
