/* A call within a call, whose progress is a stretch of the outer one's. */
#pragma once

#include "runtime/run.h"

typedef struct {
    const catclust_options *outer;
    double first, last;
    catclust_options inner;
} cc_stage;

static inline int cc_stage_poll(void *user, double progress) {
    const cc_stage *stage = user;
    return stage->outer->poll(stage->outer->user,
                              stage->first + (stage->last - stage->first) * progress);
}

static inline const catclust_options *cc_stage_options(cc_stage *stage) {
    stage->inner = *stage->outer;
    if (stage->outer->poll) stage->inner.poll = cc_stage_poll, stage->inner.user = stage;
    return &stage->inner;
}

/* Calls function(..., options) as the stretch of a run up to the share `until`, unless the run has
 * failed, and gives the run its status. The run polls too, since a short call never does. */
#define CC_STAGE(run, until, function, ...)                                                        \
    do {                                                                                           \
        cc_stage stage_ = {&(run)->options, (run)->progress, until};                               \
        if (cc_continue(run)) (run)->status = function(__VA_ARGS__, cc_stage_options(&stage_));    \
        (run)->progress = stage_.last;                                                             \
    } while (0)
