#include "core/tensor/affine.h"

#include "core/tensor/gradient.h"
#include "core/tensor/linear.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "core/tensor/rows.h"
#include "opencl/launch.h"

#define BLOCK_ROWS 96
#define SHARE_ROWS 256

/* From this many weights on, packing pays. */
#define PACKED_WEIGHTS (1 << 19)

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "affine.cl", .name = name};
}

static PtTensor *multiply(const PtTensor *x, const PtTensor *right, const PtTensor *bias,
                          gboolean relu) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, right->columns);
  PT_LAUNCH(kernel("affine"), pt_pieces(x->rows, BLOCK_ROWS), 1, y->buffer, PT_IN(x->buffer),
            PT_IN(right->buffer), PT_IN(pt_tensor_buffer(bias)), PT_INT(relu), PT_INT(x->rows),
            PT_INT(x->columns), PT_INT(y->columns), PT_INT(BLOCK_ROWS));
  return y;
}

PtTensor *pt_sum_shares(const PtTensor *shares, const PtTensor *like) {
  g_autoptr(PtTensor) sum = shares && like ? pt_sum_rows(shares, NULL) : NULL;
  return sum ? pt_reshape(sum, like->rows, like->columns) : NULL;
}

/* Inputs: x, weight, bias. */
static void affine_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  g_autoptr(PtTensor) dz =
      *(gboolean *)y->node->saved ? pt_where_positive(y, dy) : pt_tensor_ref(dy);
  d[0] = pt_needs_gradient(in[0]) ? multiply(dz, in[1], NULL, FALSE) : NULL;
  if (!pt_needs_gradient(in[1]) && !pt_needs_gradient(in[2]))
    return;
  int inputs = in[1]->columns, outputs = in[1]->rows;
  int block = CLAMP(2 * MIN(inputs, outputs), SHARE_ROWS, 2 * SHARE_ROWS);
  int count = pt_pieces(y->rows, block);
  g_autoptr(PtTensor) weights = pt_tensor_new(pt_tensor_device(y), count, outputs * inputs);
  g_autoptr(PtTensor) biases = in[2] ? pt_tensor_new(pt_tensor_device(y), count, outputs) : NULL;
  PT_LAUNCH(kernel("affine_shares"), count, 1, weights->buffer, PT_IN(pt_tensor_buffer(biases)),
            PT_IN(dz->buffer), PT_IN(in[0]->buffer), PT_INT(y->rows), PT_INT(inputs),
            PT_INT(outputs), PT_INT(block));
  d[1] = pt_sum_shares(weights, in[1]);
  d[2] = pt_sum_shares(biases, in[2]);
}

PtTensor *pt_affine(const PtTensor *x, const PtTensor *weight, const PtTensor *bias,
                    gboolean relu) {
  g_assert(x->columns == weight->columns);
  if (pt_device_has_teams(pt_tensor_device(x)) ||
      (gint64)weight->rows * weight->columns >= PACKED_WEIGHTS) {
    g_autoptr(PtWeight) packed = pt_weight_follow((PtTensor **)&weight, 1, bias, PT_PRECISION_F32);
    return relu ? pt_linear_activated(x, packed, PT_ACTIVATION_RELU) : pt_linear(x, packed, NULL);
  }
  g_autoptr(PtTensor) right = pt_transpose(weight);
  PtTensor *y =
      pt_record(multiply(x, right, bias, relu), affine_backward, (PtInputs){{x, weight, bias}});
  if (y->node)
    *pt_save(y, gboolean, NULL) = relu;
  return y;
}
