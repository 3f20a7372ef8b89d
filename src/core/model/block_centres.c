#include "model/block_centres.h"

#include <math.h>
#include <string.h>

#include "model/centres.h"

/* The mode has the items whose share is above this. For flags that is a majority. Few items of a
 * set reach one, so they need half of the top share, unless the sets are mostly empty. */
static double mode_threshold(const cc_block_column *block, const double *shares) {
    if (block->role == CC_FLAGS) return 0.5;
    double top = 0, size = 0;
    for (int32_t code = 1; code <= block->width; code++) {
        top = shares[code] > top ? shares[code] : top;
        size += shares[code];
    }
    return size < 0.5 ? 1 : top / 2;
}

static bool has_mode(const cc_block_column *block, catclust_centre_kind kind) {
    return kind == CATCLUST_MODES && block->role != CC_SPARSE;
}

void cc_set_block_terms(const cc_block_column *block, catclust_centre_kind kind,
                        const double *centre, const double *weights, double *terms) {
    const double *means = centre + block->slot;
    const bool rounds = has_mode(block, kind);
    const bool squares = kind != CATCLUST_HISTOGRAMS || block->role == CC_SPARSE;
    const double threshold = rounds ? mode_threshold(block, means) : 0;
    const double unseen = rounds ? 0 : means[block->width + 1];
    double constant =
        cc_weight(weights, block->slot + block->width + 1) * (squares ? unseen * unseen : unseen);
    terms += block->slot * CC_BATCH;
    for (int64_t code = 1, width = block->width; code <= width; code++) {
        double mean = rounds ? means[code] > threshold : means[code];
        double weight = cc_weight(weights, block->slot + code);
        constant += weight * (squares ? mean * mean : mean);
        terms[code * CC_BATCH] = -2 * weight * mean;
    }
    terms[CC_MISSING] = constant;
}

double cc_block_distance(const cc_block_column *block, catclust_centre_kind kind, const double *a,
                         const double *b) {
    const double scale = cc_block_scale(block, kind);
    a += block->slot, b += block->slot;
    if (!has_mode(block, kind)) return scale * cc_squared_distance(a, b, block->width + 2);
    const double a_threshold = mode_threshold(block, a), b_threshold = mode_threshold(block, b);
    double differing = 0, either = 0;
    for (int32_t code = 1; code <= block->width; code++) {
        differing += (a[code] > a_threshold) != (b[code] > b_threshold);
        either += a[code] > a_threshold || b[code] > b_threshold;
    }
    return scale * (cc_is_jaccard(block, kind) ? differing / fmax(either, 1) : differing);
}

bool cc_block_from_sums(const cc_block_column *block, const double *slots, double weight,
                        double *centre) {
    const double *sums = slots + block->slot, observed = weight - sums[CC_MISSING];
    if (!(observed > 0x1p-40 * weight)) return false;
    double *means = centre + block->slot;
    const int64_t end = block->width + 2;
    means[CC_MISSING] = 0;
    for (int64_t code = 1; code < end; code++) means[code] = sums[code] / observed;
    memset(means + end, 0, (size_t)(cc_block_slots(block) - end) * sizeof *means);
    return true;
}

/* The centre is 0 to begin with. */
bool cc_block_from_entries(const cc_block_column *block, const cc_entries *entries,
                           double *centre) {
    if (cc_is_missing(entries)) return false;
    for (int64_t i = 0; i < entries->count; i++)
        centre[block->slot + entries->codes[i]] = cc_entry_value(entries, i);
    return true;
}
