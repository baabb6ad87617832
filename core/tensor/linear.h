/* Products with weights, and the norm that prepares their input. */
#pragma once

#include "core/tensor/tensor.h"

typedef struct {
  PtMatrix matrix;
  PtTensor *bias; /* [1, outputs], or NULL */
} PtWeight;

PT_DECLARE_SHARED(PtWeight, pt_weight)

/* Packs `values` [outputs, inputs]. A sparse weight may only follow a ReLU. */
PtWeight *pt_weight_new(const PtTensor *values, const PtTensor *bias, PtPrecision precision,
                        gboolean sparse);

/* A weight that owns `matrix.packed`. */
PtWeight *pt_weight_take(PtMatrix matrix, const PtTensor *bias);

/* x W^T + bias + residual. `residual` may be NULL. */
PtTensor *pt_linear(const PtTensor *x, const PtWeight *weight, const PtTensor *residual);

/* relu(x W^T + bias). */
PtTensor *pt_linear_relu(const PtTensor *x, const PtWeight *weight);

/* gain * x / sqrt(mean(x^2) + epsilon) for each row, stored for products at `precision`. */
PtTensor *pt_rms_norm(const PtTensor *x, const PtTensor *gain, float epsilon,
                      PtPrecision precision);
