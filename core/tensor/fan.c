#include "core/tensor/fan.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

static void fan_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *x = y->node->inputs.of[0], *gaps = y->node->inputs.of[1];
  d[0] = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(((PtKernel){.file = "fan.cl", .name = "fan_out_backward"}), x->rows, 1, d[0]->buffer,
            PT_IN(dy->buffer), PT_IN(x->buffer), PT_IN(gaps->buffer), PT_INT(gaps->columns),
            PT_INT(*(const int *)y->node->saved), PT_INT(x->columns / gaps->columns));
}

PtTensor *pt_fan_out(const PtTensor *x, const PtTensor *gaps, int median) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(((PtKernel){.file = "fan.cl", .name = "fan_out"}), x->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(gaps->buffer), PT_INT(gaps->columns), PT_INT(median),
            PT_INT(x->columns / gaps->columns));
  if (pt_record(y, fan_backward, (PtInputs){{x, gaps}})->node)
    *pt_save(y, int, NULL) = median;
  return y;
}
