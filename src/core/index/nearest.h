/* The nearest rows of one query so far: in a short list if they are few, and else in a heap. */
#pragma once

#include "index/heap.h"
#include "kernels/kernels.h"

typedef struct {
    cc_short_list list;
    cc_heap out;      /* not empty; it ends up sorted */
    double last;      /* the distance of the furthest, which is infinite until there are enough */
    int64_t last_row; /* or -1 until then */
} cc_nearest;

static inline void cc_nearest_begin(cc_nearest *self, cc_heap out) {
    self->out = out, self->last = INFINITY, self->last_row = -1;
    self->list.size = out.size;
    if (out.size > CC_SHORT_LIST) {
        cc_heap_clear(out);
        return;
    }
    /* Queries may not come in the order of their rows, so their results are far apart. */
    __builtin_prefetch(out.distances, 1), __builtin_prefetch(out.distances + out.size - 1, 1);
    __builtin_prefetch(out.rows, 1), __builtin_prefetch(out.rows + out.size - 1, 1);
    for (int i = 0; i < CC_SHORT_LIST; i++)
        self->list.distances[i] = INFINITY, self->list.rows[i] = -1;
}

static inline void cc_nearest_offer(cc_nearest *self, const cc_kernels *kernels, cc_offers offers) {
    const cc_heap heap = self->out;
    if (heap.size <= CC_SHORT_LIST) {
        kernels->insert_nearest(&self->list, &offers);
        self->last = self->list.distances[heap.size - 1];
        self->last_row = (int64_t)self->list.rows[heap.size - 1];
        return;
    }
    CC_FOR_ROWS(r, offers.chosen)
        if (cc_is_further(heap, 0, offers.distances[r], cc_offered_row(&offers, r)))
            cc_replace_top(heap, offers.distances[r], cc_offered_row(&offers, r));
    self->last = heap.distances[0], self->last_row = heap.rows[0];
}

static inline void cc_nearest_end(const cc_nearest *self) {
    const cc_heap out = self->out;
    if (out.size > CC_SHORT_LIST)
        cc_heap_sort(out);
    else
        for (int64_t i = 0; i < out.size; i++)
            out.distances[i] = self->list.distances[i], out.rows[i] = (int64_t)self->list.rows[i];
}
