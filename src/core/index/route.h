/* The choice between the tree and a scan, and searches on the tree. */
#pragma once

#include "index/heap.h"
#include "index/neighbours.h"
#include "index/walk.h"

/* Whether so many queries would take far longer to scan for than a tree takes to build. */
bool cc_tree_may_pay(const catclust_source *source, int64_t n_queries);

/* A tree in the run's arena for several searches to share, or null if so many queries cannot repay
 * one, if the route is a scan, or if the run fails. */
const cc_tree *cc_shared_tree(cc_run *run, const catclust_source *source, int64_t n_queries,
                              cc_route route);

/* Walks for a search, on its tree or a new one. Null if a scan is quicker, if anything is invalid,
 * or if the run fails. It tries a few queries for their k nearest rows, or for all in reach if k is
 * 0. */
cc_walk *cc_choose_walks(cc_run *run, const catclust_source *source, cc_search search, int64_t k);

/* Called with a walk that has begun on the search's query number i. */
typedef void cc_walk_task(void *context, int worker, cc_walk *walk, int64_t i);

/* Runs a task for each query of the search, in tree order, which keeps the leaves in cache. */
void cc_walk_queries(cc_run *run, cc_walk *walks, cc_search search, cc_walk_task *task,
                     void *context);

/* As cc_walk_next, with only the rows that the search may find. */
uint64_t cc_walk_search(cc_walk *walk, const cc_search *search);

/* Ends a walk by finding its nearest rows, sorted as by cc_find_nearest. */
void cc_walk_nearest(cc_walk *walk, const cc_search *search, cc_heap out);
