#include "kernels/target.h"

#define MEMBER(name) .name = KERNEL(name),

const cc_kernels KERNEL(kernels) = {CC_EACH_KERNEL(MEMBER)};
