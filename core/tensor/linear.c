#include "core/tensor/linear.h"

#include "core/tensor/gradient.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "core/tensor/rows.h"
#include "opencl/launch.h"

static void weight_clear(PtWeight *weight) {
  g_clear_pointer(&weight->matrix.packed, pt_buffer_unref);
  g_clear_pointer(&weight->reverse.packed, pt_buffer_unref);
  pt_tensor_unref(weight->bias);
  pt_tensor_unref(weight->gain);
  pt_tensor_unref(weight->values);
  for (int i = 0; i < PT_MAX_PARTS; i++)
    pt_tensor_unref(weight->parts[i]);
  g_mutex_clear(&weight->lock);
}

PT_DEFINE_SHARED(PtWeight, pt_weight, weight_clear)

PtWeight *pt_weight_take(PtMatrix matrix, const PtTensor *bias) {
  PtWeight *weight = g_atomic_rc_box_new0(PtWeight);
  weight->matrix = matrix;
  weight->bias = pt_tensor_ref(bias);
  g_mutex_init(&weight->lock);
  return weight;
}

PtWeight *pt_weight_new(const PtTensor *values, const PtTensor *bias, PtPrecision precision,
                        gboolean sparse) {
  PtMatrix matrix = {values->rows, values->columns, precision, .sparse = sparse};
  pt_matrix_pack(&matrix, values->buffer);
  return pt_weight_take(matrix, bias);
}

PtWeight *pt_weight_follow(PtTensor *const *parts, int count, const PtTensor *bias,
                           PtPrecision precision) {
  if (precision == PT_PRECISION_INT8)
    precision = pt_tensor_device(parts[0])->target->bf16 ? PT_PRECISION_BF16 : PT_PRECISION_F32;
  PtMatrix matrix = {count * parts[0]->rows, parts[0]->columns, .precision = precision};
  PtWeight *weight = pt_weight_take(matrix, bias);
  for (int i = 0; i < count; i++)
    weight->parts[i] = pt_tensor_ref(parts[i]);
  return weight;
}

/* Packs a following weight if its parts have changed. */
static void refresh(PtWeight *weight) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&weight->lock);
  guint version = 1;
  for (int i = 0; i < PT_MAX_PARTS && weight->parts[i]; i++)
    version += weight->parts[i]->version;
  if (version == weight->version)
    return;
  weight->version = version;
  pt_tensor_replace(&weight->values, pt_tensor_ref(weight->parts[0]));
  g_clear_pointer(&weight->matrix.packed, pt_buffer_unref);
  g_clear_pointer(&weight->reverse.packed, pt_buffer_unref);
  for (int i = 1; i < PT_MAX_PARTS && weight->parts[i]; i++)
    pt_tensor_replace(&weight->values, pt_concatenate(weight->values, weight->parts[i]));
  pt_matrix_pack_quickly(&weight->matrix, weight->values->buffer, FALSE);
}

static PtRows rows_of(const PtTensor *x) {
  return (PtRows){x->buffer, x->rows, x->columns, NULL, 0};
}

static PtTensor *multiply(PtRows x, const PtMatrix *matrix, PtEpilogue epilogue) {
  g_assert(!matrix->sparse && (x.gain ? x.width >= matrix->inputs : x.width == matrix->inputs));
  return pt_tensor_take(pt_product(x, matrix, epilogue), x.rows, matrix->outputs);
}

typedef struct {
  PtWeight *weight;
  gboolean relu;
} Saved;

static void saved_clear(Saved *saved) {
  pt_weight_unref(saved->weight);
}

/* Inputs: x, W, bias, residual. With dz the gradient of the sums, dx = dz W and dW = dz^T x. */
static void linear_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  const Saved *saved = y->node->saved;
  PtWeight *weight = saved->weight;
  PtPrecision precision = weight->matrix.precision;
  g_autoptr(PtTensor) dz = saved->relu ? pt_where_positive(y, dy) : pt_tensor_ref(dy);
  if (pt_needs_gradient(in[0])) {
    if (!weight->reverse.packed) {
      weight->reverse = (PtMatrix){in[1]->columns, in[1]->rows, .precision = precision};
      pt_matrix_pack_quickly(&weight->reverse, in[1]->buffer, TRUE);
    }
    d[0] = multiply(rows_of(dz), &weight->reverse, (PtEpilogue){0});
  }
  if (pt_needs_gradient(in[1]))
    d[1] = pt_tensor_take(pt_product_across(rows_of(dz), rows_of(in[0]), precision), in[1]->rows,
                          in[1]->columns);
  d[2] = pt_needs_gradient(in[2]) ? pt_sum_rows(dz, NULL) : NULL;
  d[3] = pt_tensor_ref(dy);
}

/* Fills in `rows`, which borrow the result. A norm that a gradient must pass stays apart. */
static PtTensor *input_of(const PtWeight *weight, const PtTensor *x, PtRows *rows) {
  gboolean apart =
      weight->gain && (weight->parts[0] || !pt_products_take_norms(pt_tensor_device(x)));
  PtTensor *input = apart ? pt_rms_norm(x, weight->gain, weight->epsilon) : pt_tensor_ref(x);
  *rows = rows_of(input);
  rows->gain = apart ? NULL : pt_tensor_buffer(weight->gain);
  rows->epsilon = weight->epsilon;
  return input;
}

static PtTensor *frozen(PtTensor *y, const PtTensor *x, const PtTensor *residual) {
  if ((pt_needs_gradient(x) || pt_needs_gradient(residual)) && !y->buffer->error)
    g_set_error(&y->buffer->error, PT_ERROR, PT_ERROR_PIPELINE,
                "a gradient cannot pass through this frozen part of the model");
  return y;
}

static PtTensor *linear(const PtTensor *x, const PtWeight *weight, PtActivation activation,
                        const PtTensor *residual) {
  if (weight->parts[0])
    refresh((PtWeight *)weight);
  PtRows rows;
  g_autoptr(PtTensor) input = input_of(weight, x, &rows);
  PtTensor *y = multiply(
      rows, &weight->matrix,
      (PtEpilogue){pt_tensor_buffer(weight->bias), activation, pt_tensor_buffer(residual)});
  if (!weight->parts[0])
    return frozen(y, x, residual);
  pt_record(y, linear_backward, (PtInputs){{input, weight->values, weight->bias, residual}});
  if (y->node)
    *pt_save(y, Saved, saved_clear) =
        (Saved){pt_weight_ref(weight), activation == PT_ACTIVATION_RELU};
  return y;
}

PtTensor *pt_linear(const PtTensor *x, const PtWeight *weight, const PtTensor *residual) {
  return linear(x, weight, PT_ACTIVATION_NONE, residual);
}

/* The gradient of a smooth activation needs the sums themselves. */
PtTensor *pt_linear_activated(const PtTensor *x, const PtWeight *weight, PtActivation activation) {
  if (activation == PT_ACTIVATION_RELU ||
      (!weight->parts[0] && !pt_device_has_teams(pt_tensor_device(x))))
    return linear(x, weight, activation, NULL);
  g_autoptr(PtTensor) sums = pt_linear(x, weight, NULL);
  return pt_activate(sums, activation);
}

PtTensor *pt_linear_rectified(const PtTensor *x, const PtWeight *hidden, const PtWeight *output,
                              const PtTensor *residual) {
  if (!output->matrix.sparse) {
    g_autoptr(PtTensor) values = pt_linear_activated(x, hidden, PT_ACTIVATION_RELU);
    return pt_linear(values, output, residual);
  }
  PtRows rows;
  G_GNUC_UNUSED g_autoptr(PtTensor) input = input_of(hidden, x, &rows);
  PtBuffer *y = pt_product_rectified(
      rows, &hidden->matrix, pt_tensor_buffer(hidden->bias), &output->matrix,
      (PtEpilogue){pt_tensor_buffer(output->bias), PT_ACTIVATION_NONE, pt_tensor_buffer(residual)});
  return frozen(pt_tensor_take(y, x->rows, output->matrix.outputs), x, residual);
}
