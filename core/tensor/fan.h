/* Quantiles that cannot cross. */
#pragma once

#include "core/tensor/tensor.h"

/* A row of `x` has as many values for each level of `gaps` [1, Q] in turn. The level `median` stays
 * as it is. Any other becomes its neighbour on the median's side, plus its gap times softplus(x).
 */
PtTensor *pt_fan_out(const PtTensor *x, const PtTensor *gaps, int median);
