/* Matrix products, y = x W^T, on our kernels or CLBlast. kernels/precision.cl has the formats.
 *
 * Except on CLBlast, a row of y depends on no other row of x, to the last bit. */
#pragma once

#include "opencl/matrix.h"

/* f32 x [rows, width]. With a `gain` [width], which CLBlast cannot take, each row is first divided
 * by its root mean square and multiplied by the gain. If the matrix then has fewer inputs than
 * `width`, they are the channels whose gain is not zero. */
typedef struct {
  const PtBuffer *x;
  int rows, width;
  const PtBuffer *gain;
  float epsilon;
} PtRows;

typedef enum {
  PT_ACTIVATION_NONE,
  PT_ACTIVATION_RELU,
  PT_ACTIVATION_GELU,
  PT_ACTIVATION_GELU_TANH,
  PT_ACTIVATION_SILU,
} PtActivation;

/* Work done on each sum before it is stored: y = activation(sum + bias) + residual. All optional.
 */
typedef struct {
  const PtBuffer *bias;     /* [outputs] */
  PtActivation activation;  /* on teams, none or ReLU */
  const PtBuffer *residual; /* [rows, outputs] */
} PtEpilogue;

/* y [rows, outputs], f32, for a dense matrix. */
PtBuffer *pt_product(PtRows x, const PtMatrix *matrix, PtEpilogue epilogue);

/* The product of relu(x `hidden`^T + `bias`) with a sparse matrix, whose epilogue has no
 * activation. */
PtBuffer *pt_product_rectified(PtRows x, const PtMatrix *hidden, const PtBuffer *bias,
                               const PtMatrix *sparse, PtEpilogue epilogue);

/* a^T b, for two sides with the same number of rows and no gain, at f32 or bf16. */
PtBuffer *pt_product_across(PtRows a, PtRows b, PtPrecision precision);
