/* Layer normalisation. The RMS norm is in linear.h, since it prepares a product's input. */
#pragma once

#include "core/tensor/tensor.h"

/* gain * (x - mean) / sqrt(variance + epsilon) + bias for each row. Both may be NULL. */
PtTensor *pt_layer_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        float epsilon);
