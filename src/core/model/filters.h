/* Coarse copies of centres, by which the kernels rule out most of them for each row. */
#pragma once

#include "model/centres.h"

/* Allocates the copy that suits the layout, if one does. */
void cc_prepare_filters(cc_arena *arena, catclust_assigner *assigner);

/* Follows a centre's terms. Gives up rounding for good if it does not hold frequencies. */
void cc_round_terms(catclust_assigner *assigner, int32_t index);

/* Puts floats in use, in a frame about these centres, which must all be set next. */
void cc_frame_floats(catclust_assigner *assigner, const double *centres);

/* Follows a centre's numbers. Takes floats out of use if they cannot hold it. */
void cc_narrow_numbers(catclust_assigner *assigner, int32_t index);
