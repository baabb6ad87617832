#include "core/tensor/rows.h"

#include "opencl/launch.h"

PtTensor *pt_gather(const PtTensor *x, const PtTensor *other, const GArray *indices) {
  PtDevice *device = pt_tensor_device(x);
  g_autoptr(PtBuffer) picks = pt_buffer_upload(device, indices->data, indices->len * sizeof(int));
  PtTensor *y = pt_tensor_new(device, (int)indices->len, x->columns);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "gather"}), y->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(other)), PT_IN(picks), PT_INT(x->columns));
  return y;
}

PtTensor *pt_concatenate(const PtTensor *top, const PtTensor *bottom) {
  if (!top)
    return pt_tensor_ref(bottom);
  g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int));
  for (int row = 0; row < top->rows + bottom->rows; row++) {
    int index = row < top->rows ? row : PT_OTHER_ROW(row - top->rows);
    g_array_append_val(indices, index);
  }
  return pt_gather(top, bottom, indices);
}

PtTensor *pt_transpose(const PtTensor *x) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->columns, x->rows);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "transpose"}), y->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_INT(y->columns));
  return y;
}
