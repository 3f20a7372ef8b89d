/* What the steps share. */
#include <string.h>

#include "algorithms/eccas/eccas.h"

bool cc_eccas_is_valid(const cc_eccas_clusters *clusters) {
    catclust_centre_kind kind = clusters->centres.kind;
    for (int32_t c = 0; c < clusters->centres.n_centres; c++)
        if (clusters->classes[c] < 0 || clusters->classes[c] >= clusters->n_classes) return false;
    return (kind == CATCLUST_HISTOGRAMS || kind == CATCLUST_MEANS) && clusters->relevance &&
           clusters->centres.background && clusters->centres.n_centres >= 0;
}

catclust_assigner *cc_eccas_assigner(cc_run *run, const catclust_layout *layout,
                                     const cc_eccas_clusters *clusters, int32_t capacity) {
    catclust_assigner *assigner =
        cc_assigner_new(&run->arena, layout, clusters->centres.kind, capacity);
    if (assigner) cc_assigner_weigh(&run->arena, assigner, clusters->relevance);
    return cc_ok(run) ? assigner : NULL;
}

void cc_eccas_least(const cc_kernels *kernels, double costs[][CC_TILE], int n, double *least) {
    static const double no_weights[CC_TILE];
    memcpy(least, costs[0], sizeof costs[0]);
    for (int p = 1; p < n; p++) kernels->lower(costs[p], least, no_weights, least);
}
