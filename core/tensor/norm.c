#include "core/tensor/norm.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

#define SUMMED_COLUMNS 64 /* as in kernels/norm.cl */
#define SUMMED_ROWS 64

typedef struct {
  gboolean centre;
  float epsilon;
} Norm;

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "norm.cl", .name = name};
}

/* The columns alone would leave most of a GPU idle, so it sums blocks of rows, and then those. */
static PtTensor *sum_blocks(const PtTensor *x, const PtTensor *factors) {
  PtDevice *device = pt_tensor_device(x);
  int block = pt_device_has_teams(device) ? SUMMED_ROWS : x->rows;
  PtTensor *y = pt_tensor_new(device, pt_pieces(x->rows, block), x->columns);
  PT_LAUNCH(kernel("sum_rows"), pt_pieces(x->columns, SUMMED_COLUMNS), y->rows, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(factors)), PT_INT(x->rows), PT_INT(x->columns),
            PT_INT(block));
  return y;
}

PtTensor *pt_sum_rows(const PtTensor *x, const PtTensor *factors) {
  PtTensor *y = sum_blocks(x, factors);
  while (y->rows > 1)
    pt_tensor_replace(&y, sum_blocks(y, NULL));
  return y;
}

static PtTensor *normalise(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                           Norm norm) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(kernel("norm_rows"), x->rows, 1, y->buffer, PT_IN(x->buffer),
            PT_IN(pt_tensor_buffer(gain)), PT_IN(pt_tensor_buffer(bias)), PT_INT(x->columns),
            PT_INT(norm.centre), PT_FLOAT(norm.epsilon));
  return y;
}

/* Inputs: x, gain, bias. */
static void norm_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  const Norm *norm = y->node->saved;
  if (pt_needs_gradient(in[0])) {
    d[0] = pt_tensor_new(pt_tensor_device(y), y->rows, y->columns);
    PT_LAUNCH(kernel("norm_rows_backward"), y->rows, 1, d[0]->buffer, PT_IN(dy->buffer),
              PT_IN(in[0]->buffer), PT_IN(pt_tensor_buffer(in[1])), PT_INT(y->columns),
              PT_INT(norm->centre), PT_FLOAT(norm->epsilon));
  }
  if (pt_needs_gradient(in[1])) {
    g_autoptr(PtTensor) plain = normalise(in[0], NULL, NULL, *norm);
    d[1] = pt_sum_rows(dy, plain);
  }
  d[2] = pt_needs_gradient(in[2]) ? pt_sum_rows(dy, NULL) : NULL;
}

static PtTensor *record(PtTensor *y, PtInputs inputs, Norm norm) {
  if (pt_record(y, norm_backward, inputs)->node)
    *pt_save(y, Norm, NULL) = norm;
  return y;
}

PtTensor *pt_rms_norm(const PtTensor *x, const PtTensor *gain, float epsilon) {
  Norm norm = {FALSE, epsilon};
  return record(normalise(x, gain, NULL, norm), (PtInputs){{x, gain}}, norm);
}

PtTensor *pt_layer_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        float epsilon) {
  Norm norm = {TRUE, epsilon};
  return record(normalise(x, gain, bias, norm), (PtInputs){{x, gain, bias}}, norm);
}
