#include "opencl/matrix.h"

#include "opencl/program.h"

/* As in kernels/halves.cl. */
#define RUN 8

static const struct {
  const char *name, *options;
  int per_word;
} precisions[] = {
    [PT_PRECISION_F32] = {"f32", "-DPER_WORD=1", 1},
    [PT_PRECISION_BF16] = {"bf16", "-DPER_WORD=2", 2},
    [PT_PRECISION_INT8] = {"int8", "-DPER_WORD=4", 4},
};

const char *pt_precision_name(PtPrecision precision) {
  return precisions[precision].name;
}

PtKernel pt_precision_kernel(const char *file, const char *name, PtPrecision precision) {
  return (PtKernel){file, name, precisions[precision].options};
}

int pt_matrix_depth(const PtMatrix *matrix) {
  if (matrix->precision == PT_PRECISION_F32)
    return matrix->inputs;
  return pt_pieces(matrix->inputs, RUN * precisions[matrix->precision].per_word) * RUN;
}

int pt_matrix_stride(const PtMatrix *matrix) {
  int depth = pt_matrix_depth(matrix);
  int extra = matrix->precision == PT_PRECISION_INT8 ? 1 + depth / RUN : 0;
  return depth + pt_pieces(extra, PT_CHUNK) * PT_CHUNK;
}

/* PANEL or SPARSE_PANEL of kernels/precision.cl. */
int pt_matrix_panel_width(const PtMatrix *matrix, const PtDevice *device) {
  const PtTarget *target = device->target;
  if (!matrix->sparse)
    return target->lanes * target->tile_vectors;
  return target->lanes == 16 && matrix->precision == PT_PRECISION_INT8 ? 128 : 64;
}

int pt_matrix_panels(const PtMatrix *matrix, const PtDevice *device) {
  return pt_pieces(matrix->outputs, pt_matrix_panel_width(matrix, device));
}

gsize pt_matrix_size(const PtMatrix *matrix, const PtDevice *device) {
  if (device->target->clblast)
    return (gsize)matrix->outputs * matrix->inputs * sizeof(float);
  gsize columns = (gsize)pt_matrix_panels(matrix, device) * pt_matrix_panel_width(matrix, device);
  return columns * (pt_matrix_depth(matrix) + 2) * sizeof(cl_uint);
}

void pt_matrix_pack(PtMatrix *matrix, PtBuffer *weights) {
  PtDevice *device = weights->device;
  if (device->target->clblast) {
    matrix->packed = pt_buffer_ref(weights);
    return;
  }
  int stride = pt_matrix_stride(matrix);
  g_autoptr(PtBuffer) rows = pt_buffer_new(device, sizeof(cl_uint) * matrix->outputs * stride);
  PT_LAUNCH(pt_precision_kernel("pack.cl", "narrow_weights", matrix->precision), matrix->outputs, 1,
            rows, PT_IN(weights), PT_INT(matrix->inputs), PT_INT(stride), PT_INT(matrix->sparse));
  matrix->packed = pt_buffer_new(device, pt_matrix_size(matrix, device));
  PT_LAUNCH(pt_precision_kernel("pack.cl", "pack", matrix->precision),
            pt_matrix_panels(matrix, device), 1, matrix->packed, PT_IN(rows),
            PT_INT(matrix->outputs), PT_INT(pt_matrix_depth(matrix)), PT_INT(stride),
            PT_INT(matrix->sparse));
}

void pt_matrix_pack_quickly(PtMatrix *matrix, const PtBuffer *weights, gboolean transposed) {
  PtDevice *device = weights->device;
  if (device->target->clblast) {
    matrix->transposed = transposed;
    matrix->packed = pt_buffer_ref((PtBuffer *)weights);
    return;
  }
  matrix->packed = pt_buffer_new(device, pt_matrix_size(matrix, device));
  PT_LAUNCH(pt_precision_kernel("repack.cl", transposed ? "pack_columns" : "pack_rows",
                                matrix->precision),
            pt_matrix_panels(matrix, device), 1, matrix->packed, PT_IN(weights),
            PT_INT(matrix->outputs), PT_INT(matrix->inputs), PT_INT(pt_matrix_depth(matrix)));
}

PtBuffer *pt_matrix_transpose(const PtBuffer *x, int rows, int columns) {
  PtBuffer *y = pt_buffer_new(x->device, sizeof(float) * rows * columns);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "transpose"}), pt_pieces(rows, PT_CHUNK), 1, y,
            PT_IN(x), PT_INT(rows), PT_INT(columns));
  return y;
}

char *pt_matrix_layout_id(const PtDevice *device) {
  g_autofree char *source = pt_program_source("pack.cl");
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, source, -1);
  return g_strconcat(device->target->name, " ", digest, NULL);
}
