#include "core/tensor/activation.h"

#include "core/tensor/gradient.h"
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

/* activation(x), or with `dy` the gradient of x. */
static PtTensor *activate(const PtTensor *x, PtActivation activation, const PtTensor *dy) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(((PtKernel){"activation.cl", "activate", NULL}), y->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(dy)), PT_INT(y->columns), PT_INT(activation));
  return y;
}

static void activation_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = activate(y->node->inputs.of[0], *(const PtActivation *)y->node->saved, dy);
}

PtTensor *pt_activate(const PtTensor *x, PtActivation activation) {
  PtTensor *y = pt_record(activate(x, activation, NULL), activation_backward, (PtInputs){{x}});
  if (y->node)
    *pt_save(y, PtActivation, NULL) = activation;
  return y;
}
