/* Weights, packed for products. kernels/precision.cl has the formats. */
#pragma once

#include "opencl/launch.h"

/* CLBlast computes them all in f32. */
typedef enum {
  PT_PRECISION_F32,
  PT_PRECISION_BF16,
  PT_PRECISION_INT8,
  PT_PRECISION_AUTO, /* only as a request: a model settles it as it loads */
} PtPrecision;

const char *pt_precision_name(PtPrecision precision);

/* The kernel `name` of `file`, compiled for `precision`. */
PtKernel pt_precision_kernel(const char *file, const char *name, PtPrecision precision);

/* W [outputs, inputs] in the order and precision that its product reads. */
typedef struct {
  int outputs, inputs;
  PtPrecision precision;
  gboolean sparse;     /* it follows a ReLU, whose zeros it skips */
  gboolean transposed; /* on CLBlast, `packed` holds W's transpose */
  PtBuffer *packed;
} PtMatrix;

/* The values that kernels narrow at a time. */
#define PT_CHUNK 16

/* The words that hold a narrowed row of inputs, and the words from one such row to the next. */
int pt_matrix_depth(const PtMatrix *matrix);
int pt_matrix_stride(const PtMatrix *matrix);

int pt_matrix_panel_width(const PtMatrix *matrix, const PtDevice *device);
int pt_matrix_panels(const PtMatrix *matrix, const PtDevice *device);

/* The size of `matrix->packed` on this device. */
gsize pt_matrix_size(const PtMatrix *matrix, const PtDevice *device);

/* Fills in `matrix->packed` from row-major f32 `weights`. */
void pt_matrix_pack(PtMatrix *matrix, PtBuffer *weights);

/* The same for a dense matrix at f32 or bf16, many times sooner, and also from W's transpose. */
void pt_matrix_pack_quickly(PtMatrix *matrix, const PtBuffer *weights, gboolean transposed);

/* Of f32 x [rows, columns]. */
PtBuffer *pt_matrix_transpose(const PtBuffer *x, int rows, int columns);

/* Changes whenever packing on this device would give other bytes. */
char *pt_matrix_layout_id(const PtDevice *device);
