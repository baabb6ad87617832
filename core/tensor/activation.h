/* Activation functions. */
#pragma once

#include "core/tensor/tensor.h"

/* Looks one up by its name in Hugging Face configs. */
gboolean pt_activation_parse(const char *name, PtActivation *activation);

/* For an activation other than ReLU, which only products apply. */
PtTensor *pt_activate(const PtTensor *x, PtActivation activation);
