/* Training self-organising maps and growing cell structures.
 *
 * Units and cells are centres of the kind CATCLUST_MEANS, so catclust_centres_start gives starting
 * values and catclust_assign finds winners. A missing cell neither costs nor moves anything. Online
 * training is serial, and gives the same bits on every instruction set. */
#ifndef CATCLUST_MAPS_H
#define CATCLUST_MAPS_H

#include "catclust/centres.h"

/* Each online step learns from the next row of a list, which starts over when it ends. Row weights
 * play no part, so list rows in proportion to them. */
typedef struct {
    int64_t n_steps;
    const int64_t *rows; /* null: the table's rows in order */
    int64_t n_rows;
} catclust_visits;

/* Units are numbered row by row, and lie 1 apart. A hexagonal grid shifts its odd rows right by a
 * half. At grid distance d from the winner, a unit's influence is exp(-d^2 / (2 radius^2)). */
typedef struct {
    int32_t n_rows, n_columns;
    bool hexagonal;
} catclust_grid;

/* Positive values. At step t of n, the value is first * (last / first)^(t / n). */
typedef struct {
    double first, last;
} catclust_decay;

/* Moves every unit whose influence is at least 0.001 toward each row visited, by the share
 * rate * influence of the way. The rate is at most 1. */
CATCLUST_API catclust_status catclust_som_train(const catclust_table *table, catclust_visits visits,
                                                catclust_grid grid, catclust_decay rate,
                                                catclust_decay radius, catclust_centres *units,
                                                const catclust_options *options);

/* One batch epoch, given a summary of the rows that each unit wins: every unit becomes the mean of
 * all rows, weighted by their winners' influence. Where no row reaches, it stays as it is. */
CATCLUST_API catclust_status catclust_som_smooth(const catclust_layout *layout,
                                                 const double *summaries, catclust_grid grid,
                                                 double radius, catclust_centres *units,
                                                 const catclust_options *options);

typedef struct {
    int32_t max_cells;
    int32_t insert_every; /* the steps between changes to the network */
    int32_t patience;     /* a cell may go after this many steps per cell with no win; 0: never */
    double winner_rate, neighbour_rate;
    double decay;       /* the share that each counter loses per step */
    bool counts_errors; /* a win adds its cost to the cell's counter, not 1 */
} catclust_gcs_spec;

/* Each simplex has `n_corners` distinct cells, and each cell lies in a simplex. */
typedef struct {
    catclust_centres cells;
    int32_t n_corners;
    int64_t n_simplices;
    int32_t *simplices; /* [simplex][corner] */
} catclust_network;

/* Grows a network from the one simplex whose corners are `start`: at least two centres. */
CATCLUST_API catclust_status catclust_gcs_train(const catclust_table *table, catclust_visits visits,
                                                const catclust_gcs_spec *spec,
                                                const catclust_centres *start,
                                                catclust_network **network,
                                                const catclust_options *options);
CATCLUST_API void catclust_network_free(catclust_network *network);

#endif
