#include "opencl/product.h"

#include "opencl/launch.h"
#include "opencl/program.h"

#include <clblast_c.h>

/* These three are as in kernels/precision.cl. */
#define CHUNK 16
#define SPARSE_PANEL 64
#define TILE_ROWS 6

/* The activations that one work-item multiplies by a panel, which should stay in level 2 cache. */
#define BLOCK_BYTES (256 * 1024)
#define SPARSE_BLOCK_ROWS 256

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

static PtKernel kernel(const char *file, const char *name, PtPrecision precision) {
  return (PtKernel){file, name, precisions[precision].options};
}

static PtBuffer *words_new(PtDevice *device, gsize rows, gsize words) {
  return pt_buffer_new(device, rows * words * sizeof(cl_uint));
}

/* The words that hold `width` values, and the words from one narrowed row to the next. */
static int row_depth(int width, PtPrecision precision) {
  if (precision == PT_PRECISION_F32)
    return width;
  return pt_pieces(width, CHUNK) * CHUNK / precisions[precision].per_word;
}

static int row_stride(int width, PtPrecision precision) {
  return row_depth(width, precision) + (precision == PT_PRECISION_INT8 ? CHUNK : 0);
}

static gboolean uses_clblast(const PtMatrix *matrix, const PtDevice *device) {
  return device->target->clblast && matrix->precision == PT_PRECISION_F32;
}

static int panel_width(const PtMatrix *matrix, const PtDevice *device) {
  return matrix->sparse ? SPARSE_PANEL : device->target->lanes * device->target->tile_vectors;
}

static int count_panels(const PtMatrix *matrix, const PtDevice *device) {
  return pt_pieces(matrix->outputs, panel_width(matrix, device));
}

gsize pt_matrix_size(const PtMatrix *matrix, const PtDevice *device) {
  if (uses_clblast(matrix, device))
    return (gsize)matrix->outputs * matrix->inputs * sizeof(float);
  gsize columns = (gsize)count_panels(matrix, device) * panel_width(matrix, device);
  return columns * (row_depth(matrix->inputs, matrix->precision) + 2) * sizeof(cl_uint);
}

char *pt_matrix_layout_id(const PtDevice *device) {
  g_autofree char *source = pt_program_source("pack.cl");
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, source, -1);
  return g_strconcat(device->target->name, " ", digest, NULL);
}

void pt_matrix_pack(PtMatrix *matrix, PtBuffer *weights) {
  PtDevice *device = weights->device;
  if (uses_clblast(matrix, device)) {
    matrix->packed = pt_buffer_ref(weights);
    return;
  }
  int stride = row_stride(matrix->inputs, matrix->precision);
  g_autoptr(PtBuffer) rows = words_new(device, matrix->outputs, stride);
  PT_LAUNCH(kernel("pack.cl", "narrow_weights", matrix->precision), matrix->outputs, 1, rows,
            PT_IN(weights), PT_INT(matrix->inputs), PT_INT(stride), PT_INT(matrix->sparse));
  matrix->packed = pt_buffer_new(device, pt_matrix_size(matrix, device));
  PT_LAUNCH(kernel("pack.cl", "pack", matrix->precision), count_panels(matrix, device), 1,
            matrix->packed, PT_IN(rows), PT_INT(matrix->outputs),
            PT_INT(row_depth(matrix->inputs, matrix->precision)), PT_INT(stride),
            PT_INT(matrix->sparse));
}

PtBuffer *pt_product_transpose(const PtBuffer *x, int rows, int columns) {
  PtBuffer *y = words_new(x->device, rows, columns);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "transpose"}), pt_pieces(rows, CHUNK), 1, y,
            PT_IN(x), PT_INT(rows), PT_INT(columns));
  return y;
}

void pt_matrix_pack_quickly(PtMatrix *matrix, PtBuffer *weights, gboolean transposed) {
  PtDevice *device = weights->device;
  if (uses_clblast(matrix, device)) {
    matrix->packed = transposed ? pt_product_transpose(weights, matrix->inputs, matrix->outputs)
                                : pt_buffer_ref(weights);
    return;
  }
  matrix->packed = pt_buffer_new(device, pt_matrix_size(matrix, device));
  PT_LAUNCH(kernel("repack.cl", transposed ? "pack_columns" : "pack_rows", matrix->precision),
            count_panels(matrix, device), 1, matrix->packed, PT_IN(weights),
            PT_INT(matrix->outputs), PT_INT(matrix->inputs),
            PT_INT(row_depth(matrix->inputs, matrix->precision)));
}

PtBuffer *pt_product_narrow(PtBuffer *x, int rows, int width, PtPrecision precision,
                            const PtBuffer *gain, float epsilon) {
  if (precision == PT_PRECISION_F32 && !gain)
    return pt_buffer_ref(x);
  int stride = row_stride(width, precision);
  PtBuffer *narrowed = words_new(x->device, rows, stride);
  PT_LAUNCH(kernel("product.cl", "narrow", precision), rows, 1, narrowed, PT_IN(x), PT_IN(gain),
            PT_FLOAT(epsilon), PT_INT(width), PT_INT(stride));
  return narrowed;
}

/* Splits the rows evenly into blocks of at most `most`, and into more while threads lack work. */
static int block_rows(const PtDevice *device, int rows, int panels, int most) {
  if (!device->info->cpu)
    return TILE_ROWS;
  int blocks = MAX(pt_pieces(rows, most), pt_pieces(2 * (int)device->info->compute_units, panels));
  return pt_pieces(pt_pieces(rows, blocks), TILE_ROWS) * TILE_ROWS;
}

static void multiply_dense(PtBuffer *y, const PtBuffer *x, int rows, const PtMatrix *matrix,
                           PtEpilogue epilogue) {
  int depth = row_depth(matrix->inputs, matrix->precision);
  int panels = count_panels(matrix, y->device);
  int block = block_rows(y->device, rows, panels, MAX(BLOCK_BYTES / 4 / depth, 8 * TILE_ROWS));
  PT_LAUNCH(kernel("product.cl", "multiply", matrix->precision), panels, pt_pieces(rows, block), y,
            PT_IN(x), PT_IN(matrix->packed), PT_IN(epilogue.bias), PT_INT(epilogue.relu),
            PT_IN(epilogue.residual), PT_INT(rows), PT_INT(matrix->outputs), PT_INT(depth),
            PT_INT(row_stride(matrix->inputs, matrix->precision)), PT_INT(block));
}

static void multiply_sparse(PtBuffer *y, const PtBuffer *x, int rows, const PtMatrix *matrix,
                            PtEpilogue epilogue) {
  int stride = 2 * (pt_pieces(matrix->inputs, CHUNK) + 4) * CHUNK + CHUNK;
  g_autoptr(PtBuffer) lists = words_new(y->device, rows, stride);
  PT_LAUNCH(kernel("product.cl", "list_positives", matrix->precision), rows, 1, lists, PT_IN(x),
            PT_INT(matrix->inputs), PT_INT(stride));
  int panels = count_panels(matrix, y->device);
  int block = block_rows(y->device, rows, panels, SPARSE_BLOCK_ROWS);
  PT_LAUNCH(kernel("product.cl", "multiply_sparse", matrix->precision), panels,
            pt_pieces(rows, block), y, PT_IN(lists), PT_IN(matrix->packed), PT_IN(epilogue.bias),
            PT_INT(epilogue.relu), PT_IN(epilogue.residual), PT_INT(rows), PT_INT(matrix->outputs),
            PT_INT(row_depth(matrix->inputs, matrix->precision)), PT_INT(stride), PT_INT(block));
}

static void multiply_clblast(PtBuffer *y, const PtBuffer *x, int rows, const PtMatrix *matrix,
                             PtEpilogue epilogue) {
  /* CLBlast multiplies what y holds by zero, which would keep a NaN left there by the pool. */
  PT_LAUNCH(((PtKernel){.file = "epilogue.cl", .name = "start_sums"}), matrix->outputs, rows, y,
            PT_IN(epilogue.bias));
  if (!pt_launch_inherit(y, x) || !pt_launch_inherit(y, matrix->packed))
    return;
  g_mutex_lock(&y->device->launch_lock);
  CLBlastStatusCode status = CLBlastSgemm(
      CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, rows, matrix->outputs,
      matrix->inputs, 1, x->memory, 0, matrix->inputs, matrix->packed->memory, 0, matrix->inputs, 1,
      y->memory, 0, matrix->outputs, &y->device->queue, NULL);
  g_mutex_unlock(&y->device->launch_lock);
  if (pt_cl_check(status, "multiply with CLBlast", &y->error) &&
      (epilogue.relu || epilogue.residual))
    PT_LAUNCH(((PtKernel){.file = "epilogue.cl", .name = "finish_sums"}), matrix->outputs, rows, y,
              PT_INT(epilogue.relu), PT_IN(epilogue.residual));
}

PtBuffer *pt_product(const PtBuffer *x, int rows, const PtMatrix *matrix, PtEpilogue epilogue) {
  PtBuffer *y = words_new(x->device, rows, matrix->outputs);
  if (uses_clblast(matrix, x->device))
    multiply_clblast(y, x, rows, matrix, epilogue);
  else if (matrix->sparse)
    multiply_sparse(y, x, rows, matrix, epilogue);
  else
    multiply_dense(y, x, rows, matrix, epilogue);
  return y;
}
