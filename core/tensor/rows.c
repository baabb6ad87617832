#include "core/tensor/rows.h"

#include "core/tensor/gradient.h"
#include "core/tensor/mix.h"
#include "opencl/launch.h"

static void clear_indices(GArray **indices) {
  g_array_unref(*indices);
}

static void gather_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const GArray *indices = *(GArray **)y->node->saved;
  for (int input = 0; input < 2; input++) {
    const PtTensor *x = y->node->inputs.of[input];
    g_autoptr(GArray) terms = pt_terms_new();
    for (int row = 0; pt_needs_gradient(x) && row < y->rows; row++) {
      int index = g_array_index(indices, int, row);
      if ((index < 0) == input)
        pt_terms_add(terms, input ? PT_OTHER_ROW(index) : index, row, 1);
    }
    d[input] = terms->len ? pt_mix(dy, terms, x->rows, NULL) : NULL;
  }
}

PtTensor *pt_gather(const PtTensor *x, const PtTensor *other, const GArray *indices) {
  PtDevice *device = pt_tensor_device(x);
  g_autoptr(PtBuffer) picks = pt_buffer_upload(device, indices->data, indices->len * sizeof(int));
  PtTensor *y = pt_tensor_new(device, (int)indices->len, x->columns);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "gather"}), y->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(other)), PT_IN(picks), PT_INT(x->columns));
  if (pt_record(y, gather_backward, (PtInputs){{x, other}})->node)
    *pt_save(y, GArray *, clear_indices) = g_array_copy((GArray *)indices);
  return y;
}

PtTensor *pt_concatenate(const PtTensor *top, const PtTensor *bottom) {
  if (!top)
    return pt_tensor_ref(bottom);
  g_autoptr(GArray) indices = pt_indices_new();
  for (int row = 0; row < top->rows + bottom->rows; row++)
    pt_indices_add(indices, row < top->rows ? row : PT_OTHER_ROW(row - top->rows));
  return pt_gather(top, bottom, indices);
}

static void reshape_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = pt_reshape(dy, y->node->inputs.of[0]->rows, y->node->inputs.of[0]->columns);
}

PtTensor *pt_reshape(const PtTensor *x, int rows, int columns) {
  g_assert((gint64)rows * columns == (gint64)x->rows * x->columns);
  return pt_record(pt_tensor_take(pt_buffer_ref(x->buffer), rows, columns), reshape_backward,
                   (PtInputs){{x}});
}

PtTensor *pt_transpose(const PtTensor *x) {
  return pt_tensor_take(pt_matrix_transpose(x->buffer, x->rows, x->columns), x->columns, x->rows);
}
