/* Matrix products on CLBlast, all in f32. */
#pragma once

#include "opencl/product.h"

/* A row-major matrix, or with `transposed` a buffer that holds its transpose. */
typedef struct {
  const PtBuffer *values;
  gboolean transposed;
} PtFactor;

/* y [rows, outputs] = x W^T and then the epilogue, for x [rows, inputs] and W [outputs, inputs]. */
PtBuffer *pt_blas_product(PtFactor x, PtFactor w, int rows, int inputs, int outputs,
                          PtEpilogue epilogue);
