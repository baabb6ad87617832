/* Matrix products, y = x W^T, on our kernels or CLBlast. kernels/precision.cl has the formats. */
#pragma once

#include "opencl/buffer.h"

typedef enum { PT_PRECISION_F32, PT_PRECISION_BF16, PT_PRECISION_INT8 } PtPrecision;

const char *pt_precision_name(PtPrecision precision);

/* W [outputs, inputs] in the order and precision that its product reads. */
typedef struct {
  int outputs, inputs;
  PtPrecision precision;
  gboolean sparse; /* x is never negative and mostly zero, as after ReLU; its zeros are skipped */
  PtBuffer *packed;
} PtMatrix;

/* Work done on each sum before it is stored: y = relu(sum + bias) + residual. All optional. */
typedef struct {
  const PtBuffer *bias; /* [outputs] */
  gboolean relu;
  const PtBuffer *residual; /* [rows, outputs] */
} PtEpilogue;

/* The size of `matrix->packed` on this device. */
gsize pt_matrix_size(const PtMatrix *matrix, const PtDevice *device);

/* Fills in `matrix->packed` from row-major f32 `weights`. */
void pt_matrix_pack(PtMatrix *matrix, PtBuffer *weights);

/* The same for a dense matrix at f32 or bf16, many times sooner, and also from W's transpose. */
void pt_matrix_pack_quickly(PtMatrix *matrix, PtBuffer *weights, gboolean transposed);

PtBuffer *pt_product_transpose(const PtBuffer *x, int rows, int columns);

/* Changes whenever packing on this device would give other bytes. */
char *pt_matrix_layout_id(const PtDevice *device);

/* Turns f32 x [rows, width] into the left side of dense products at `precision`. With a `gain`
 * [width], each row is first divided by its root mean square and multiplied by the gain. */
PtBuffer *pt_product_narrow(PtBuffer *x, int rows, int width, PtPrecision precision,
                            const PtBuffer *gain, float epsilon);

/* y [rows, outputs], f32. `x` comes from pt_product_narrow(), or is f32 for a sparse matrix.
 * A row of y depends on no other row of x, to the last bit, except on CLBlast. */
PtBuffer *pt_product(const PtBuffer *x, int rows, const PtMatrix *matrix, PtEpilogue epilogue);
