/* How many threads repay their cost on a machine that others use too.
 *
 * A parallel region ends only when each of its threads has had a turn on a core, and OpenMP's
 * threads spin while they wait. With more threads than free cores, a region of microseconds can so
 * take a time slice. A team that keeps stalling is halved for a while, and then tried again. */
#pragma once

#include <math.h>

/* All zeros is a full team. Times are in seconds. */
typedef struct {
    double balance; /* what the team has lately saved over one thread, less its stalls */
    double backoff; /* how long it stays halved */
    double retry_at;
    int halvings;
} cc_team;

static const double CC_STALL = 1e-3;       /* a loss that only a thread off its core explains */
static const double CC_MOST_CREDIT = 0.02; /* outlasts a few stalls, but not a lasting load */
static const double CC_BACKOFF_PER_LOSS = 10, CC_LONGEST_BACKOFF = 1;

/* The threads to use now, out of `most`. */
static inline int cc_team_size(cc_team *team, int most, double now) {
    for (; team->halvings && now >= team->retry_at; team->retry_at += team->backoff)
        team->halvings--;
    return most >> team->halvings ? most >> team->halvings : 1;
}

/* Takes in the time that a region saved, which is negative if one thread would have been quicker.
 * One stall is forgiven, since waking a thread on an idle machine can take as long. */
static inline void cc_team_record(cc_team *team, double saved, double now) {
    const double before = team->balance;
    if (saved > -CC_STALL) {
        team->balance = fmin(before + fmax(saved, 0), CC_MOST_CREDIT);
        if (team->balance == CC_MOST_CREDIT && !team->halvings) team->backoff = 0;
        return;
    }
    team->balance += saved;
    if (before > -CC_STALL) return;
    const double backoff = fmax(2 * team->backoff, -CC_BACKOFF_PER_LOSS * team->balance);
    team->backoff = fmin(backoff, CC_LONGEST_BACKOFF);
    team->retry_at = now + team->backoff;
    team->balance = 0;
    team->halvings++;
}
