#include "runtime/run.h"

extern const struct cc_kernels cc_kernels_portable, cc_kernels_avx2, cc_kernels_avx512,
    cc_kernels_neon;

const struct cc_kernels *cc_kernels_for(catclust_isa isa) {
    bool best = isa == CATCLUST_ISA_BEST;
#if defined(__x86_64__)
    /* VPOPCNTDQ also leaves out the first processors with AVX-512, which slow down to run it. */
    if ((best || isa == CATCLUST_ISA_AVX512) && __builtin_cpu_supports("avx512vpopcntdq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &cc_kernels_avx512;
    if ((best || isa == CATCLUST_ISA_AVX2) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma"))
        return &cc_kernels_avx2;
#elif defined(__aarch64__)
    if (best || isa == CATCLUST_ISA_NEON) return &cc_kernels_neon;
#endif
    return best || isa == CATCLUST_ISA_PORTABLE ? &cc_kernels_portable : NULL;
}

bool catclust_isa_available(catclust_isa isa) { return cc_kernels_for(isa) != NULL; }
