/* The nearest probe by 16-bit terms, which a vector adds for four times as many probes as doubles.
 *
 * Each term is rounded down, so a sum is short by less than a known slack. A probe that leads by
 * that much is the nearest. The few rows that no probe wins so clearly are measured in doubles.
 */
#include <math.h>

#include "kernels/primitives.h"
#include "kernels/target.h"

enum {
    WORDS = CC_VECTOR_BYTES / sizeof(uint16_t),
    INTS = CC_VECTOR_BYTES / sizeof(int32_t),
    VECTORS = CC_ROUNDED_BATCH / WORDS,
    ROWS = VECTORS > 2 ? 2 : 4, /* so that their sums and addresses stay in registers */
    PAIRS = 4,
    MOST_SUSPECTS = 512,
};

/* Per lane, over the probes that have passed through it. */
typedef struct {
    vword least, second, index;
} ranking;

INLINE vword splat_word(int x) { return (vword){0} + (uint16_t)x; }

INLINE void rank(ranking *row, vword sums, vword indices) {
    vword least = lesser_words(row->least, sums), stays = (vword)(least == row->least);
    row->second = lesser_words(row->second, greater_words(row->least, sums));
    row->index = (vword)choose_bytes((vbyte)stays, (vbyte)row->index, (vbyte)indices);
    row->least = least;
}

/* Finds the lines of some look-ups, as offsets in bytes, for at least the first n_rows rows. */
static void find_lines(const cc_look_up *look_ups, int64_t n, const uint8_t *restrict planes,
                       int n_rows, uint32_t (*restrict offsets)[CC_TILE]) {
    enum {
        LINE = CC_ROUNDED_BATCH * sizeof(uint16_t),
        PART = CC_VECTOR_BYTES > 32 ? CC_VECTOR_BYTES : 32
    };
    for (int64_t i = 0; i < n; i++) {
        const cc_category *column = look_ups[i].column, *partner = look_ups[i].partner;
        const uint8_t *codes = planes + column->plane * CC_TILE;
        const uint32_t line = (uint32_t)look_ups[i].line;
        if (column->wide) {
            for (int r = 0; r < CC_TILE; r++)
                offsets[i][r] = (line + cc_read_wide(codes + r, CC_TILE)) * LINE;
            continue;
        }
        const uint8_t *others = partner ? planes + partner->plane * CC_TILE : codes;
        const uint16_t height = partner ? (uint16_t)(partner->n_levels + 2) : 0;
        for (int first = 0; first < n_rows; first += PART) {
            uint8_t joint[PART]; /* no byte's product carries into its neighbour */
            UNROLLED for (int v = 0; v < PART / CC_VECTOR_BYTES; v++)
                ((vbyte *)joint)[v] = (vbyte)(((const vword *)(codes + first))[v] * height) +
                                      ((const vbyte *)(others + first))[v];
            UNROLLED for (int v = 0; v < PART / INTS; v++)
                ((vint *)(offsets[i] + first))[v] =
                    (widen_to_ints(joint + v * INTS) + (int32_t)line) * (int32_t)LINE;
        }
    }
}

INLINE void add_run(const uint16_t *table, const uint32_t *const rows[ROWS], int64_t n,
                    vword sums[ROWS][VECTORS]) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < n; i++) {
        UNROLLED for (int r = 0; r < ROWS; r++) {
            const vword *line = (const vword *)((const char *)table + rows[r][i * CC_TILE]);
            OPAQUE(line);
            UNROLLED for (int v = 0; v < VECTORS; v++)
                sums[r][v] += line[v];
        }
    }
}

/* Batches are the outer loop, so that one table at a time is in cache. With only one run, its
 * offsets serve every batch. */
INLINE void rank_all(const cc_probes *probes, const uint8_t *planes, const uint8_t *picks,
                     int n_picks, bool fixed_one_run, ranking *rankings) {
    vword lanes;
    for (int lane = 0; lane < WORDS; lane++) lanes[lane] = (uint16_t)lane;
    _Alignas(64) uint32_t offsets[CC_ROUNDED_RUN][CC_TILE];
    _Alignas(64) vword totals[CC_TILE][VECTORS];
    for (int64_t first = 0; first < probes->count; first += CC_ROUNDED_BATCH) {
        const uint16_t *table = probes->rounded + first * probes->n_lines;
        vword indices[VECTORS], padding[VECTORS];
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            indices[v] = lanes + (uint16_t)(first + v * WORDS);
            padding[v] = (vword)(indices[v] >= splat_word((int)probes->count));
        }
        for (int64_t run = 0; run < probes->n_look_ups; run += CC_ROUNDED_RUN) {
            const int64_t n = cc_min(CC_ROUNDED_RUN, probes->n_look_ups - run);
            if (!fixed_one_run || !first)
                find_lines(probes->look_ups + run, n, planes, picks[n_picks - 1] + 1, offsets);
            for (int at = 0; at < n_picks; at += ROWS) {
                const uint32_t *rows[ROWS];
                vword sums[ROWS][VECTORS] = {0};
                UNROLLED for (int r = 0; r < ROWS; r++)
                    rows[r] = (const uint32_t *)offsets + picks[cc_min(at + r, n_picks - 1)];
                add_run(table, rows, n, sums);
                UNROLLED for (int r = 0; r < ROWS; r++) {
                    if (!fixed_one_run) {
                        UNROLLED for (int v = 0; v < VECTORS; v++) {
                            sums[r][v] >>= probes->rounded_shift;
                            if (run) sums[r][v] += totals[at + r][v];
                            totals[at + r][v] = sums[r][v];
                        }
                        if (run + n < probes->n_look_ups) continue;
                    }
                    ranking row = {splat_word(UINT16_MAX), splat_word(UINT16_MAX), indices[0]};
                    if (first) row = rankings[at + r];
                    UNROLLED for (int v = 0; v < VECTORS; v++)
                        rank(&row, sums[r][v] | padding[v], indices[v]);
                    rankings[at + r] = row;
                }
            }
        }
    }
}

INLINE int64_t slot_of(const catclust_layout *layout, int64_t j, const uint8_t *row) {
    const uint8_t *cell = row + layout->places[j].plane * CC_TILE;
    return layout->places[j].slot + (j < layout->n_narrow ? *cell : cc_read_wide(cell, CC_TILE));
}

/* These two add in the order of sum_lookups, and so give its bits. */
static int32_t nearest_exactly(const cc_probes *probes, const uint8_t *row) {
    const catclust_layout *layout = probes->metric->layout;
    double least = INFINITY;
    int32_t label = 0;
    for (int32_t first = 0; first < probes->count; first += CC_BATCH) {
        const vreal *table = (const vreal *)cc_probe_table(probes, probes->terms, first);
        vreal sums[CC_BATCH / LANES] = {0};
        for (int64_t j = 0; j < layout->n_categories; j++) {
            const vreal *terms = table + slot_of(layout, j, row) * (CC_BATCH / LANES);
            UNROLLED for (int v = 0; v < CC_BATCH / LANES; v++)
                sums[v] += terms[v];
        }
        for (int p = 0; p < cc_min(CC_BATCH, probes->count - first); p++) {
            double cost = sums[p / LANES][p % LANES];
            label = cost < least ? first + p : label;
            least = cost < least ? cost : least;
        }
    }
    return label;
}

/* Sets costs[i] for the row at rows[i] and the probe labels[i]. */
INLINE void measure_pairs(const cc_probes *probes, const uint8_t *const rows[PAIRS],
                          const int32_t labels[PAIRS], double costs[PAIRS]) {
    const catclust_layout *layout = probes->metric->layout;
    const double *tables[PAIRS];
    double sums[PAIRS] = {0};
    UNROLLED for (int i = 0; i < PAIRS; i++)
        tables[i] = cc_probe_table(probes, probes->terms, labels[i]);
    for (int64_t j = 0; j < layout->n_narrow; j++) {
        const cc_place place = layout->places[j];
        UNROLLED for (int i = 0; i < PAIRS; i++) {
            sums[i] += tables[i][(place.slot + rows[i][place.plane * CC_TILE]) * CC_BATCH];
        }
    }
    for (int64_t j = layout->n_narrow; j < layout->n_categories; j++) {
        UNROLLED for (int i = 0; i < PAIRS; i++)
            sums[i] += tables[i][slot_of(layout, j, rows[i]) * CC_BATCH];
    }
    UNROLLED for (int i = 0; i < PAIRS; i++)
        costs[i] = sums[i];
}

static void find_costs(const cc_probes *probes, const uint8_t *planes, const uint8_t *picks,
                       int n_picks, const int32_t *labels, double *restrict costs) {
    for (int at = 0; at < n_picks; at += PAIRS) {
        const uint8_t *rows[PAIRS];
        int32_t own[PAIRS];
        double found[PAIRS];
        UNROLLED for (int i = 0; i < PAIRS; i++) {
            const int64_t pick = cc_min(at + i, n_picks - 1);
            rows[i] = planes + picks[pick], own[i] = labels[pick];
        }
        measure_pairs(probes, rows, own, found);
        UNROLLED for (int i = 0; i < PAIRS; i++)
            costs[cc_min(at + i, n_picks - 1)] = found[i];
    }
}

/* Only probes whose sums are below `limit` can be the nearest. A lane names its one such probe, or
 * else all that passed through it are suspects. */
static int32_t settle(const cc_probes *probes, const uint8_t *row, const ranking *ranks,
                      int limit) {
    int32_t suspects[MOST_SUSPECTS + PAIRS], label = 0;
    int n = 0;
    for (int lane = 0; lane < WORDS; lane++) {
        if (ranks->least[lane] >= limit) continue;
        const bool is_alone = ranks->second[lane] >= limit;
        const int32_t first = is_alone ? ranks->index[lane] : lane;
        for (int32_t p = first; p < (is_alone ? first + 1 : probes->count); p += WORDS) {
            if (n == MOST_SUSPECTS || n > 1 + probes->count / 4)
                return nearest_exactly(probes, row);
            suspects[n++] = p;
        }
    }
    const uint8_t *rows[PAIRS];
    double least = INFINITY, costs[PAIRS];
    for (int i = 0; i < PAIRS; i++) rows[i] = row, suspects[n + i] = suspects[0];
    for (int at = 0; at < n; at += PAIRS) {
        measure_pairs(probes, rows, suspects + at, costs);
        for (int i = 0; i < PAIRS; i++)
            if (costs[i] < least || (costs[i] == least && suspects[at + i] < label))
                least = costs[i], label = suspects[at + i];
    }
    return label;
}

void KERNEL(nearest_rounded)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                             const uint8_t *picks, int n_picks, int32_t labels[CC_TILE],
                             double *costs, double *margins) {
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    /* A term loses under a unit, a run under a shifted one, and all the rest far less than one. */
    const int64_t n = probes->n_look_ups;
    const int slack = (int)((n >> probes->rounded_shift) + n / CC_ROUNDED_RUN + 3);
    const double unit = probes->rounded_unit * (1 << probes->rounded_shift);
    ranking rankings[CC_TILE];
    if (n <= CC_ROUNDED_RUN) /* and so no shift */
        rank_all(probes, planes, picks, n_picks, true, rankings);
    else
        rank_all(probes, planes, picks, n_picks, false, rankings);

    uint16_t leasts[CC_TILE] = {0}, seconds[CC_TILE] = {0};
    /* Each reduction waits on the last, so each has a loop of its own, in which rows overlap. */
    for (int i = 0; i < n_picks; i++) leasts[i] = least_word(rankings[i].least);
    for (int i = 0; i < n_picks; i++)
        labels[i] =
            least_word(rankings[i].index | (vword)(rankings[i].least != splat_word(leasts[i])));
    for (int i = 0; i < n_picks; i++) {
        const vword others =
            rankings[i].least | (vword)(rankings[i].index == splat_word(labels[i]));
        seconds[i] = least_word(lesser_words(others, rankings[i].second));
    }
    for (int i = 0; i < n_picks; i++)
        if (leasts[i] + slack > seconds[i])
            labels[i] = settle(probes, planes + picks[i], &rankings[i], leasts[i] + slack);
    for (int at = 0; margins && at < n_picks; at += LANES)
        *(vreal *)&margins[at] = root(widen_words(seconds + at) * unit) * (1 - 1e-7) -
                                 root((widen_words(leasts + at) + (double)slack) * unit);
    if (costs) find_costs(probes, planes, picks, n_picks, labels, costs);
}
