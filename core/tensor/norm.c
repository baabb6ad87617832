#include "core/tensor/norm.h"

#include "opencl/launch.h"

PtTensor *pt_layer_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        float epsilon) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(((PtKernel){.file = "norm.cl", .name = "layer_norm"}), x->rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(gain)), PT_IN(pt_tensor_buffer(bias)),
            PT_INT(x->columns), PT_FLOAT(epsilon));
  return y;
}
