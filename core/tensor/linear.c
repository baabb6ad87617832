#include "core/tensor/linear.h"

static void weight_clear(PtWeight *weight) {
  pt_buffer_unref(weight->matrix.packed);
  pt_tensor_unref(weight->bias);
}

PT_DEFINE_SHARED(PtWeight, pt_weight, weight_clear)

PtWeight *pt_weight_take(PtMatrix matrix, const PtTensor *bias) {
  PtWeight *weight = g_atomic_rc_box_new0(PtWeight);
  *weight = (PtWeight){matrix, pt_tensor_ref(bias)};
  return weight;
}

PtWeight *pt_weight_new(const PtTensor *values, const PtTensor *bias, PtPrecision precision,
                        gboolean sparse) {
  PtMatrix matrix = {values->rows, values->columns, precision, sparse, NULL};
  pt_matrix_pack(&matrix, values->buffer);
  return pt_weight_take(matrix, bias);
}

static PtTensor *linear(const PtTensor *x, const PtWeight *weight, gboolean relu,
                        const PtTensor *residual) {
  const PtMatrix *matrix = &weight->matrix;
  gboolean ready = x->precision == (matrix->sparse ? PT_PRECISION_F32 : matrix->precision);
  g_assert(x->columns == matrix->inputs && (ready || x->precision == PT_PRECISION_F32));
  g_autoptr(PtBuffer) left =
      ready ? pt_buffer_ref(x->buffer)
            : pt_product_narrow(x->buffer, x->rows, x->columns, matrix->precision, NULL, 0);
  PtEpilogue epilogue = {pt_tensor_buffer(weight->bias), relu, pt_tensor_buffer(residual)};
  return pt_tensor_take(pt_product(left, x->rows, matrix, epilogue), x->rows, matrix->outputs);
}

PtTensor *pt_linear(const PtTensor *x, const PtWeight *weight, const PtTensor *residual) {
  return linear(x, weight, FALSE, residual);
}

PtTensor *pt_linear_relu(const PtTensor *x, const PtWeight *weight) {
  return linear(x, weight, TRUE, NULL);
}

PtTensor *pt_rms_norm(const PtTensor *x, const PtTensor *gain, float epsilon,
                      PtPrecision precision) {
  PtBuffer *normed =
      pt_product_narrow(x->buffer, x->rows, x->columns, precision, gain->buffer, epsilon);
  PtTensor *y = pt_tensor_take(normed, x->rows, x->columns);
  y->precision = precision;
  return y;
}
