/* Linear layers at f32 that are narrow and have very many rows. */
#pragma once

#include "core/tensor/tensor.h"

/* x weight^T + bias, and then a ReLU if `relu`. `bias` may be NULL. It is pt_linear() without the
 * packing and transposing, which would cost more than such a product. */
PtTensor *pt_affine(const PtTensor *x, const PtTensor *weight, const PtTensor *bias, gboolean relu);

/* The sum of the rows of `shares`, in the shape of `like`; NULL if either is. It has no gradient.
 */
PtTensor *pt_sum_shares(const PtTensor *shares, const PtTensor *like);
