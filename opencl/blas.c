#include "opencl/blas.h"

#include "opencl/launch.h"

#include <clblast_c.h>

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "blas.cl", .name = name};
}

/* y += x W^T. Large products need scratch memory, which CLBlast would allocate at every call. */
static void add_product(PtBuffer *y, PtFactor x, PtFactor w, int rows, int inputs, int outputs) {
  PtDevice *device = y->device;
  CLBlastTranspose x_form = x.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
  CLBlastTranspose w_form = w.transposed ? CLBlastTransposeNo : CLBlastTransposeYes;
  size_t x_stride = x.transposed ? rows : inputs, w_stride = w.transposed ? outputs : inputs,
         size = 0;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->launch_lock);
  CLBlastStatusCode status =
      CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, x_form, w_form, rows, outputs, inputs, 0,
                                 x_stride, 0, w_stride, 0, outputs, &device->queue, &size);
  g_autoptr(PtBuffer) scratch = size ? pt_buffer_new(device, size) : NULL;
  if (!pt_launch_inherit(y, x.values) || !pt_launch_inherit(y, w.values) ||
      !pt_launch_inherit(y, scratch))
    return;
  if (status == CLBlastSuccess)
    status = CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, x_form, w_form, rows, outputs,
                                        inputs, 1, x.values->memory, 0, x_stride, w.values->memory,
                                        0, w_stride, 1, y->memory, 0, outputs, &device->queue, NULL,
                                        scratch ? scratch->memory : NULL);
  pt_cl_check(status, "multiply with CLBlast", &y->error);
}

PtBuffer *pt_blas_product(PtFactor x, PtFactor w, int rows, int inputs, int outputs,
                          PtEpilogue epilogue) {
  PtBuffer *y = pt_buffer_new(x.values->device, sizeof(float) * rows * outputs);
  /* Even with nothing to add: CLBlast may multiply what y holds by zero, which would keep a NaN. */
  PT_LAUNCH(kernel("start_sums"), rows, 1, y, PT_IN(epilogue.bias),
            PT_IN(epilogue.activation ? NULL : epilogue.residual), PT_INT(outputs));
  add_product(y, x, w, rows, inputs, outputs);
  if (epilogue.activation)
    PT_LAUNCH(kernel("rectify"), rows, 1, y, PT_IN(epilogue.residual), PT_INT(outputs));
  return y;
}
