/* Activation functions. */
#pragma once

#include "core/tensor/linear.h"

typedef enum {
  PT_ACTIVATION_RELU,
  PT_ACTIVATION_GELU,
  PT_ACTIVATION_GELU_TANH,
  PT_ACTIVATION_SILU,
} PtActivation;

/* Looks one up by its name in Hugging Face configs. */
gboolean pt_activation_parse(const char *name, PtActivation *activation);

/* activation(x W^T + bias). */
PtTensor *pt_linear_activated(const PtTensor *x, const PtWeight *weight, PtActivation activation);
