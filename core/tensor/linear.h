/* Products with weights. */
#pragma once

#include "core/tensor/activation.h"

#define PT_MAX_PARTS 3

typedef struct {
  PtMatrix matrix;
  PtTensor *bias; /* [1, outputs], or NULL */
  /* With a gain [1, channels], an RMS norm comes first. A matrix with fewer inputs than that reads
   * the channels whose gain is not zero. */
  PtTensor *gain;
  float epsilon;

  /* The rest is for a weight that follows tensors, and is repacked whenever they change. */
  PtTensor *parts[PT_MAX_PARTS];
  GMutex lock;
  guint version;
  PtTensor *values; /* the parts, stacked */
  PtMatrix reverse; /* their transpose, once a gradient needs it */
} PtWeight;

PT_DECLARE_SHARED(PtWeight, pt_weight)

/* Packs `values` [outputs, inputs] once; no gradient passes it. A sparse weight is only for
 * pt_linear_rectified(). */
PtWeight *pt_weight_new(const PtTensor *values, const PtTensor *bias, PtPrecision precision,
                        gboolean sparse);

/* A weight that gradients reach and pass, stacked from `parts` of one shape. Int8 becomes bf16, or
 * f32 where that is faster. */
PtWeight *pt_weight_follow(PtTensor *const *parts, int count, const PtTensor *bias,
                           PtPrecision precision);

/* Whether a frozen weight's product does its norm too. Only then may the matrix lack channels. */
static inline gboolean pt_products_take_norms(const PtDevice *device) {
  return !pt_device_has_teams(device);
}

/* A weight that owns `matrix.packed`. */
PtWeight *pt_weight_take(PtMatrix matrix, const PtTensor *bias);

/* x W^T + bias + residual. `residual` may be NULL. */
PtTensor *pt_linear(const PtTensor *x, const PtWeight *weight, const PtTensor *residual);

/* activation(x W^T + bias). */
PtTensor *pt_linear_activated(const PtTensor *x, const PtWeight *weight, PtActivation activation);

/* output(relu(hidden(x))) + residual. */
PtTensor *pt_linear_rectified(const PtTensor *x, const PtWeight *hidden, const PtWeight *output,
                              const PtTensor *residual);
