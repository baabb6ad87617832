#include "opencl/product.h"

#include "opencl/blas.h"

#define SOURCES "product.cl lists.cl dense.cl sparse.cl"

/* The narrowed rows that a work-item multiplies by each panel should stay in level 2 cache. */
#define BLOCK_BYTES (256 * 1024)
#define MOST_ROWS 192

/* With fewer rows than this, a work-item would wait for its weights. */
#define FEWEST_ROWS 48

/* As in kernels/product.cl. */
typedef struct {
  cl_int rows, width, inputs, outputs, depth, stride, activation, room, parts;
  cl_float epsilon;
} Sizes;

static Sizes sizes_of(int rows, const PtMatrix *matrix) {
  return (Sizes){rows,
                 matrix->inputs,
                 matrix->inputs,
                 matrix->outputs,
                 pt_matrix_depth(matrix),
                 pt_matrix_stride(matrix)};
}

/* The work-items of a launch: each takes one share of the panels and one of the rows. */
typedef struct {
  int across, down;
} Shares;

/* The same number of work-items for each thread. Rows are shared out first, because work-items
 * that share rows each narrow them. */
static Shares share_out(const PtDevice *device, int rows, int panels, int most) {
  int threads = (int)device->info->compute_units;
  int across = MIN(pt_pieces(threads, MAX(rows / FEWEST_ROWS, 1)), panels);
  if (across > 1 && panels < 2 * across && panels % across != 0)
    across = 1;
  int at_once = MAX(threads / across, 1);
  return (Shares){across, MIN(pt_pieces(rows, most * at_once) * at_once, rows)};
}

static PtBuffer *words_new(PtDevice *device, gsize rows, gsize words) {
  return pt_buffer_new(device, rows * words * sizeof(cl_uint));
}

static int whole_chunks(int values) {
  return pt_pieces(values, PT_CHUNK) * PT_CHUNK;
}

static Shares share_dense(PtRows x, const PtMatrix *matrix) {
  int fitting = BLOCK_BYTES / (int)sizeof(cl_uint) / pt_matrix_depth(matrix);
  return share_out(x.x->device, x.rows, pt_matrix_panels(matrix, x.x->device),
                   CLAMP(fitting, 48, MOST_ROWS));
}

/* With `room`, `y` gets lists of that size. */
static void multiply(PtBuffer *y, PtRows x, const PtMatrix *matrix, PtEpilogue epilogue,
                     Shares shares, int room) {
  g_atomic_pointer_add(&y->device->multiply_adds,
                       (gssize)x.rows * matrix->inputs * matrix->outputs);
  Sizes sizes = sizes_of(x.rows, matrix);
  sizes.width = x.width;
  sizes.epsilon = x.epsilon;
  sizes.activation = epilogue.activation;
  sizes.room = room;
  gsize each =
      (gsize)pt_pieces(x.rows, shares.down) * sizes.stride + whole_chunks(x.width) + PT_CHUNK;
  g_autoptr(PtBuffer) scratch =
      matrix->precision == PT_PRECISION_F32 && !x.gain
          ? NULL
          : words_new(y->device, (gsize)shares.across * shares.down, each);
  PT_LAUNCH(pt_precision_kernel(SOURCES, "multiply", matrix->precision), shares.across, shares.down,
            y, PT_IN(scratch), PT_IN(x.x), PT_IN(x.gain), PT_IN(matrix->packed),
            PT_IN(epilogue.bias), PT_IN(epilogue.residual), PT_STRUCT(sizes));
}

PtBuffer *pt_product(PtRows x, const PtMatrix *matrix, PtEpilogue epilogue) {
  PtDevice *device = x.x->device;
  if (device->target->clblast)
    return pt_blas_product((PtFactor){x.x, FALSE}, (PtFactor){matrix->packed, matrix->transposed},
                           x.rows, matrix->inputs, matrix->outputs, epilogue);
  PtBuffer *y = words_new(device, x.rows, matrix->outputs);
  multiply(y, x, matrix, epilogue, share_dense(x, matrix), 0);
  return y;
}

/* LIST_WORDS of kernels/lists.cl. */
static gsize list_words(int room) {
  return PT_CHUNK + 2 * (gsize)room;
}

PtBuffer *pt_product_rectified(PtRows x, const PtMatrix *hidden, const PtBuffer *bias,
                               const PtMatrix *sparse, PtEpilogue epilogue) {
  PtDevice *device = x.x->device;
  PtEpilogue rectify = {bias, PT_ACTIVATION_RELU, NULL};
  if (device->target->clblast) {
    g_autoptr(PtBuffer) values = pt_product(x, hidden, rectify);
    return pt_product((PtRows){values, x.rows, hidden->outputs, NULL, 0}, sparse, epilogue);
  }
  Shares parts = share_dense(x, hidden);
  int room = pt_pieces(pt_matrix_panels(hidden, device), parts.across) *
             pt_matrix_panel_width(hidden, device);
  g_autoptr(PtBuffer) lists = words_new(device, (gsize)x.rows * parts.across, list_words(room));
  multiply(lists, x, hidden, rectify, parts, room);

  Shares shares = share_out(device, x.rows, pt_matrix_panels(sparse, device), MOST_ROWS);
  g_autoptr(PtBuffer) joined = words_new(device, (gsize)x.rows * shares.across,
                                         list_words(whole_chunks(sparse->inputs) + PT_CHUNK));
  Sizes sizes = sizes_of(x.rows, sparse);
  sizes.room = room;
  sizes.parts = parts.across;
  PtBuffer *y = words_new(device, x.rows, sparse->outputs);
  PT_LAUNCH(pt_precision_kernel(SOURCES, "multiply_sparse", sparse->precision), shares.across,
            shares.down, y, PT_IN(joined), PT_IN(lists), PT_IN(sparse->packed),
            PT_IN(epilogue.bias), PT_IN(epilogue.residual), PT_STRUCT(sizes));
  return y;
}

PtBuffer *pt_product_across(PtRows a, PtRows b, PtPrecision precision) {
  if (a.x->device->target->clblast)
    return pt_blas_product((PtFactor){a.x, TRUE}, (PtFactor){b.x, TRUE}, a.width, a.rows, b.width,
                           (PtEpilogue){0});
  PtMatrix right = {.outputs = b.width, .inputs = b.rows, .precision = precision};
  pt_matrix_pack_quickly(&right, b.x, TRUE);
  G_GNUC_UNUSED g_autoptr(PtBuffer) packed = right.packed;
  g_autoptr(PtBuffer) left = pt_matrix_transpose(a.x, a.rows, a.width);
  return pt_product((PtRows){left, a.width, a.rows, NULL, 0}, &right, (PtEpilogue){0});
}
