/* Multivariate Gaussians with missing cells (Ghahramani and Jordan, 1994).
 *
 * With precision P, the missing cells m have the covariance inverse(P[m][m]) given the others. A
 * row that is completed with their conditional mean has the Mahalanobis distance of its observed
 * cells, so rows with gaps go through the same kernels as the rest. */
#include "algorithms/gaussians.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

cc_gaussian_tile *cc_gaussian_tiles_new(cc_run *run, const cc_gaussians *model, int64_t k) {
    const int64_t m = model->count;
    cc_gaussian_tile *tiles = CC_NEW(&run->arena, cc_gaussian_tile, run->n_threads);
    for (int i = 0; tiles && i < run->n_threads; i++) {
        tiles[i] = (cc_gaussian_tile){model, run->kernels, k};
        tiles[i].deviations = cc_allocate(&run->arena, k * (1 + m), sizeof *tiles->deviations);
        tiles[i].missing = CC_NEW(&run->arena, int32_t, m *CC_TILE);
        tiles[i].factor = CC_NEW(&run->arena, double, (m * m));
        tiles[i].solution = CC_NEW(&run->arena, double, m);
    }
    return cc_ok(run) ? tiles : NULL;
}

/* Cholesky's factor of the precision among a row's missing numbers. */
static void factorise(const cc_gaussian_tile *self, int64_t class, int row) {
    const int64_t m = self->model->count, n = self->n_missing[row];
    const double *precision = self->model->precisions + class * m * m;
    const int32_t *missing = self->missing + row * m;
    double *factor = self->factor;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++) {
            double sum = precision[missing[i] * m + missing[j]];
            for (int64_t t = 0; t < j; t++) sum -= factor[i * n + t] * factor[j * n + t];
            factor[i * n + j] = i == j ? sqrt(fmax(sum, DBL_MIN)) : sum / factor[j * n + j];
        }
}

static void solve(const double *factor, int64_t n, double *x) {
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++) x[i] -= factor[i * n + j] * x[j];
        x[i] /= factor[i * n + i];
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        for (int64_t j = i + 1; j < n; j++) x[i] -= factor[j * n + i] * x[j];
        x[i] /= factor[i * n + i];
    }
}

/* Fills a row's gaps with their conditional mean, and returns the change in its log determinant. */
static double complete(const cc_gaussian_tile *self, int64_t class, int row) {
    const int64_t m = self->model->count, n = self->n_missing[row];
    const int32_t *missing = self->missing + row * m;
    double (*deviations)[CC_TILE] = self->deviations + class * (1 + m) + 1, half_log = 0;
    for (int64_t i = 0; i < n; i++) deviations[missing[i]][row] = 0;
    factorise(self, class, row);
    for (int64_t i = 0; i < n; i++) {
        const double *precision = self->model->precisions + (class * m + missing[i]) * m;
        double pull = 0;
        for (int64_t j = 0; j < m; j++) pull -= precision[j] * deviations[j][row];
        self->solution[i] = pull;
        half_log += log(self->factor[i * n + i]);
    }
    solve(self->factor, n, self->solution);
    for (int64_t i = 0; i < n; i++) deviations[missing[i]][row] = self->solution[i];
    return half_log;
}

void cc_add_gaussian_costs(cc_gaussian_tile *self, const catclust_table *table, int64_t tile,
                           double costs[][CC_TILE]) {
    const cc_gaussians *model = self->model;
    const int64_t m = model->count;
    memset(self->n_missing, 0, sizeof self->n_missing);
    for (int32_t j = 0; j < m; j++) {
        _Alignas(64) double scratch[CC_TILE];
        const double *restrict cells = cc_tile_numbers(table, tile, model->numbers[j], 1, scratch);
        for (int r = 0; table->number_gaps && r < CC_TILE; r++)
            if (isnan(cells[r])) self->missing[r * m + self->n_missing[r]++] = j;
        for (int64_t c = 0; c < self->k; c++) {
            double *restrict deviations = self->deviations[c * (1 + m) + 1 + j];
            const double mean = model->means[c * m + j];
            for (int r = 0; r < CC_TILE; r++) deviations[r] = cells[r] - mean;
        }
    }
    for (int64_t c = 0; c < self->k; c++) {
        for (int r = 0; table->number_gaps && r < CC_TILE; r++)
            if (self->n_missing[r]) costs[c][r] += complete(self, c, r);
        self->kernels->mahalanobis(model->precisions + c * m * m, m,
                                   self->deviations + c * (1 + m) + 1, costs[c]);
    }
}

static void add_conditional_covariance(const cc_gaussian_tile *self, int64_t class, int row,
                                       double weight, double *scatter) {
    const int64_t m = self->model->count, n = self->n_missing[row];
    const int32_t *missing = self->missing + row * m;
    factorise(self, class, row);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) self->solution[j] = i == j ? weight : 0;
        solve(self->factor, n, self->solution);
        for (int64_t j = 0; j <= i; j++)
            scatter[(1 + missing[i]) * (1 + m) + 1 + missing[j]] += self->solution[j];
    }
}

void cc_add_scatters(cc_gaussian_tile *self, double responsibilities[][CC_TILE],
                     const double weights[CC_TILE], double *scatters) {
    const int64_t width = 1 + self->model->count;
    for (int64_t c = 0; c < self->k; c++) {
        _Alignas(64) double shares[CC_TILE];
        double *scatter = scatters + c * width * width;
        for (int r = 0; r < CC_TILE; r++) {
            shares[r] = responsibilities[c][r] * weights[r];
            self->deviations[c * width][r] = 1;
        }
        self->kernels->scatter(self->deviations + c * width, width, shares, scatter);
        for (int r = 0; r < CC_TILE; r++)
            if (self->n_missing[r] && shares[r] > 0)
                add_conditional_covariance(self, c, r, shares[r], scatter);
    }
}
