#include "table/scan.h"

enum { SLAB_CELLS = 1 << 18, LEAST_SLAB_ROWS = 1024, RANGES_PER_THREAD = 2 };

typedef struct {
    void (*visit)(void *, int64_t, int64_t, int64_t);
    void *context;
    int64_t n_columns, n_ranges, first, end;
} slab;

/* Neighbouring columns share cache lines, so a task takes a range of them. */
static void visit_range(cc_worker worker, int64_t range) {
    const slab *self = worker.context;
    int64_t end = (range + 1) * self->n_columns / self->n_ranges;
    for (int64_t j = range * self->n_columns / self->n_ranges; j < end; j++)
        self->visit(self->context, j, self->first, self->end);
}

void cc_scan(cc_run *run, int64_t n_columns, int64_t n_rows, void *context,
             void (*visit)(void *, int64_t, int64_t, int64_t)) {
    if (n_columns < 1) return;
    /* Whole multiples keep a column's sums the same, however many columns stand beside it. */
    int64_t height = LEAST_SLAB_ROWS * cc_max(1, SLAB_CELLS / LEAST_SLAB_ROWS / n_columns);
    slab self = {visit, context, n_columns,
                 .n_ranges = cc_min(n_columns, RANGES_PER_THREAD * run->n_threads)};
    for (; self.first < n_rows && cc_ok(run); self.first = self.end) {
        self.end = cc_min(self.first + height, n_rows);
        double task_ns = 2 * (double)((self.end - self.first) * n_columns / self.n_ranges);
        cc_parallel_for(run, (cc_job){self.n_ranges, task_ns, .context = &self}, visit_range);
    }
}
