/* Each instruction set's kernels on two threads give what the portable ones give on one. */
#include <math.h>
#include <stdio.h>

#include "calls.h"

static bool agrees(call current, catclust_isa isa) {
    static double expected[MOST_RESULTS], found[MOST_RESULTS];
    catclust_status status =
        run_call(current, &(catclust_options){1, CATCLUST_ISA_PORTABLE}, expected)
            ?: run_call(current, &(catclust_options){2, isa}, found);
    if (status) return complain(current, "%s", catclust_status_message(status));
    bool any_nonzero = false;
    for (int i = 0; i < MOST_RESULTS; i++) {
        if (!(fabs(found[i] - expected[i]) <= 1e-11 * (1 + fabs(expected[i]))))
            return complain(current, "result %d is %.17g, not %.17g", i, found[i], expected[i]);
        any_nonzero |= expected[i] != 0;
    }
    return any_nonzero || complain(current, "it has no result");
}

static bool all_agree(catclust_isa isa, const char *name) {
    int n_calls = 0, n_passed = 0;
    for (call current = {0}; next_call(&current); n_calls++) n_passed += agrees(current, isa);
    printf("%s agrees on %d of %d calls\n", name, n_passed, n_calls);
    return n_passed == n_calls;
}

int main(void) {
    if (catclust_isa_available(CATCLUST_ISA_AVX512) && !all_agree(CATCLUST_ISA_AVX512, "avx512"))
        return 1;
    if (catclust_isa_available(CATCLUST_ISA_AVX2)) return !all_agree(CATCLUST_ISA_AVX2, "avx2");
    return !all_agree(CATCLUST_ISA_BEST,
                      catclust_isa_available(CATCLUST_ISA_NEON) ? "neon" : "portable");
}
