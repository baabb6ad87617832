#include "core/tensor/gradient.h"
#include "opencl/launch.h"

static void tensor_clear(PtTensor *tensor) {
  pt_buffer_unref(tensor->buffer);
  g_clear_pointer(&tensor->node, pt_node_free);
}

PT_DEFINE_SHARED(PtTensor, pt_tensor, tensor_clear)

PtTensor *pt_tensor_take(PtBuffer *buffer, int rows, int columns) {
  PtTensor *tensor = g_atomic_rc_box_new0(PtTensor);
  *tensor = (PtTensor){.buffer = buffer, .rows = rows, .columns = columns};
  return tensor;
}

PtTensor *pt_tensor_new(PtDevice *device, int rows, int columns) {
  return pt_tensor_take(pt_buffer_new(device, sizeof(float) * rows * columns), rows, columns);
}

PtTensor *pt_tensor_zeros(PtDevice *device, int rows, int columns) {
  PtTensor *zeros = pt_tensor_new(device, rows, columns);
  PT_LAUNCH(((PtKernel){.file = "mix.cl", .name = "clear"}), rows, 1, zeros->buffer,
            PT_INT(columns));
  return zeros;
}

PtTensor *pt_tensor_failed(PtDevice *device, int rows, int columns, GError *error) {
  PtBuffer *buffer = pt_buffer_new(device, 1);
  g_clear_error(&buffer->error);
  buffer->error = error;
  return pt_tensor_take(buffer, rows, columns);
}

PtTensor *pt_tensor_upload(PtDevice *device, const float *values, int rows, int columns) {
  PtBuffer *buffer = pt_buffer_upload(device, values, sizeof(float) * rows * columns);
  return pt_tensor_take(buffer, rows, columns);
}

GBytes *pt_tensor_read(const PtTensor *tensor, GError **error) {

  return pt_buffer_read(tensor->buffer, error);
}

void pt_tensor_replace(PtTensor **tensor, PtTensor *next) {
  pt_tensor_unref(*tensor);
  *tensor = next;
}
