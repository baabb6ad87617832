#include "opencl/product.h"

#include "opencl/blas.h"
#include "opencl/relay.h"

/* The narrowed rows that a work-item multiplies by each panel should stay in level 2 cache. */
#define BLOCK_BYTES (576 * 1024)
#define MOST_ROWS 192

/* With fewer rows than this, a work-item would wait for its weights. */
#define FEWEST_ROWS 48

/* Into how many parts a step falls when its block needs only one thread, so that others can help.
 */
#define SPARE_PARTS 3

/* Of a sparse panel. A list's header has room to mark only so many. */
#define WINDOW_WORDS (24 * 1024)
#define MOST_WINDOWS (PT_CHUNK - 3)

/* As many blocks for each thread. Rows are shared out first, because threads that share rows each
 * narrow them. */
static PtShares share_out(const PtDevice *device, int rows, int panels, int most) {
  int threads = (int)device->info->compute_units;
  int crew = MIN(pt_pieces(threads, MAX(rows / FEWEST_ROWS, 1)), panels);
  if (crew > 1 && panels < 2 * crew && panels % crew != 0)
    crew = 1;
  int at_once = MAX(threads / crew, 1);
  return (PtShares){rows, MIN(pt_pieces(rows, most * at_once) * at_once, rows), crew};
}

static PtBuffer *words_new(PtDevice *device, gsize rows, gsize words) {
  return pt_buffer_new(device, rows * words * sizeof(cl_uint));
}

static int whole_chunks(int values) {
  return pt_pieces(values, PT_CHUNK) * PT_CHUNK;
}

/* LIST_WORDS of kernels/lists.cl. */
static gsize list_words(int room) {
  return PT_CHUNK + 2 * (gsize)room;
}

static PtRelayStep step_for(const PtBuffer *x, int rows, const PtMatrix *matrix,
                            PtEpilogue epilogue) {
  int depth = pt_matrix_depth(matrix), panels = pt_matrix_panels(matrix, x->device);
  int fitting = matrix->sparse ? MOST_ROWS : BLOCK_BYTES / (int)sizeof(cl_uint) / depth;
  PtShares shares = share_out(x->device, rows, panels, CLAMP(fitting, FEWEST_ROWS, MOST_ROWS));
  int parts = shares.crew > 1 ? shares.crew : CLAMP(panels / 2, 1, SPARE_PARTS);
  return (PtRelayStep){
      matrix->precision,
      shares,
      {matrix->sparse ? PT_RELAY_SPARSE : PT_RELAY_DENSE, matrix->inputs, matrix->inputs,
       matrix->outputs, depth, pt_matrix_stride(matrix), epilogue.activation, parts},
      {[PT_RELAY_X] = x,
       [PT_RELAY_RESIDUAL] = epilogue.residual,
       [PT_RELAY_PACKED] = matrix->packed,
       [PT_RELAY_BIAS] = epilogue.bias},
  };
}

static PtRelayStep dense_step(PtRows x, const PtMatrix *matrix, PtEpilogue epilogue) {
  g_atomic_pointer_add(&x.x->device->multiply_adds,
                       (gssize)x.rows * matrix->inputs * matrix->outputs);
  PtRelayStep step = step_for(x.x, x.rows, matrix, epilogue);
  step.sizes.width = x.width;
  step.sizes.epsilon = x.epsilon;
  step.buffers[PT_RELAY_GAIN] = x.gain;
  step.row_words = matrix->precision != PT_PRECISION_F32 || x.gain ? step.sizes.stride : 0;
  step.spare_words = whole_chunks(x.width) + PT_CHUNK;
  return step;
}

/* Its output has `words` for each row. */
static PtBuffer *queue(PtRelayStep *step, gsize words) {
  PtBuffer *y = words_new(step->buffers[PT_RELAY_X]->device, step->shares.rows, words);
  step->buffers[PT_RELAY_Y] = y;
  pt_relay_add(step);
  return y;
}

PtBuffer *pt_product(PtRows x, const PtMatrix *matrix, PtEpilogue epilogue) {
  PtDevice *device = x.x->device;
  if (device->target->clblast)
    return pt_blas_product((PtFactor){x.x, FALSE}, (PtFactor){matrix->packed, matrix->transposed},
                           x.rows, matrix->inputs, matrix->outputs, epilogue);
  PtRelayStep step = dense_step(x, matrix, epilogue);
  return queue(&step, matrix->outputs);
}

PtBuffer *pt_product_rectified(PtRows x, const PtMatrix *hidden, const PtBuffer *bias,
                               const PtMatrix *sparse, PtEpilogue epilogue) {
  PtDevice *device = x.x->device;
  PtEpilogue rectify = {bias, PT_ACTIVATION_RELU, NULL};
  if (device->target->clblast) {
    g_autoptr(PtBuffer) values = pt_product(x, hidden, rectify);
    return pt_product((PtRows){values, x.rows, hidden->outputs, NULL, 0}, sparse, epilogue);
  }
  PtRelayStep first = dense_step(x, hidden, rectify);
  int parts = first.sizes.parts;
  int room = first.sizes.room =
      pt_pieces(pt_matrix_panels(hidden, device), parts) * pt_matrix_panel_width(hidden, device);
  g_autoptr(PtBuffer) lists = queue(&first, parts * list_words(room));

  PtRelayStep second = step_for(lists, x.rows, sparse, epilogue);
  second.sizes.room = room;
  second.sizes.lists = parts;
  int width = pt_matrix_panel_width(sparse, device);
  second.sizes.windows = CLAMP(second.sizes.depth * width / WINDOW_WORDS, 1, MOST_WINDOWS);
  second.row_words = width + list_words(whole_chunks(sparse->inputs) + PT_CHUNK);
  return queue(&second, sparse->outputs);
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
