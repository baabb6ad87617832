/* Norms over each row. */
#pragma once

#include "core/tensor/tensor.h"

/* gain * x / sqrt(mean(x^2) + epsilon). */
PtTensor *pt_rms_norm(const PtTensor *x, const PtTensor *gain, float epsilon);

/* gain * (x - mean) / sqrt(variance + epsilon) + bias. Both may be NULL. */
PtTensor *pt_layer_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        float epsilon);

/* [1, columns]: the sum of the rows of x, each multiplied by that of `factors` unless it is NULL.
 * It has no gradient. */
PtTensor *pt_sum_rows(const PtTensor *x, const PtTensor *factors);
