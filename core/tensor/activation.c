#include "core/tensor/activation.h"

#include "opencl/launch.h"

gboolean pt_activation_parse(const char *name, PtActivation *activation) {
  static const struct {
    const char *name;
    PtActivation activation;
  } known[] = {
      {"relu", PT_ACTIVATION_RELU},          {"gelu", PT_ACTIVATION_GELU},
      {"gelu_new", PT_ACTIVATION_GELU_TANH}, {"gelu_pytorch_tanh", PT_ACTIVATION_GELU_TANH},
      {"silu", PT_ACTIVATION_SILU},          {"swish", PT_ACTIVATION_SILU},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
    if (g_str_equal(name, known[i].name)) {
      *activation = known[i].activation;
      return TRUE;
    }
  return FALSE;
}

static const char *const options[] = {
    [PT_ACTIVATION_GELU] = "-DACTIVATION=gelu",
    [PT_ACTIVATION_GELU_TANH] = "-DACTIVATION=gelu_tanh",
    [PT_ACTIVATION_SILU] = "-DACTIVATION=silu",
};

PtTensor *pt_linear_activated(const PtTensor *x, const PtWeight *weight, PtActivation activation) {
  if (activation == PT_ACTIVATION_RELU)
    return pt_linear_relu(x, weight);
  g_autoptr(PtTensor) sums = pt_linear(x, weight, NULL);
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), sums->rows, sums->columns);
  PT_LAUNCH(((PtKernel){"activation.cl", "activate", options[activation]}), y->rows, 1, y->buffer,
            PT_IN(sums->buffer), PT_INT(y->columns));
  return y;
}
