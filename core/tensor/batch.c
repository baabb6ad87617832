#include "core/tensor/batch.h"

#include "core/tensor/gradient.h"
#include "core/tensor/norm.h"
#include "core/tensor/rows.h"
#include "opencl/launch.h"

#define BLOCK 64 /* as ROW_BLOCK in kernels/team.cl */
#define EPSILON 1e-5F
#define MOMENTUM 0.1F

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "batch.cl", .name = name};
}

/* [2, columns]: the sums of `a`, and of `a` times x as `moments`, unless NULL, normalise it. */
static PtTensor *sum_columns(const PtTensor *a, const PtTensor *x, const PtTensor *moments) {
  g_autoptr(PtTensor) shares =
      pt_tensor_new(pt_tensor_device(x), pt_pieces(x->rows, BLOCK), 2 * x->columns);
  PT_LAUNCH(kernel("column_shares"), shares->rows, 1, shares->buffer, PT_IN(a->buffer),
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(moments)), PT_FLOAT(EPSILON), PT_INT(x->rows),
            PT_INT(x->columns));
  g_autoptr(PtTensor) sums = pt_sum_rows(shares, NULL);
  return pt_reshape(sums, 2, x->columns);
}

static PtTensor *normalise(const PtInputs *inputs, const PtTensor *dy, const PtTensor *sums) {
  const PtTensor *const *in = inputs->of;
  PtTensor *out = pt_tensor_like(in[0]);
  PT_LAUNCH(kernel("batch_norm"), pt_pieces(out->rows, BLOCK), 1, out->buffer, PT_IN(in[0]->buffer),
            PT_IN(in[1]->buffer), PT_IN(in[2]->buffer), PT_IN(in[3]->buffer),
            PT_IN(pt_tensor_buffer(dy)), PT_IN(pt_tensor_buffer(sums)), PT_FLOAT(EPSILON),
            PT_INT(out->rows), PT_INT(out->columns));
  return out;
}

static PtTensor *row_of(const PtTensor *x, int row) {
  g_autoptr(GArray) indices = pt_indices_new();
  pt_indices_add(indices, row);
  return pt_gather(x, NULL, indices);
}

/* Inputs: x, moments, gain, bias. It has saved whether the moments are those of x. */
static void norm_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtInputs *inputs = &y->node->inputs;
  g_autoptr(PtTensor) sums = sum_columns(dy, inputs->of[0], inputs->of[1]);
  d[0] = normalise(inputs, dy, *(gboolean *)y->node->saved ? sums : NULL);
  d[2] = row_of(sums, 1);
  d[3] = row_of(sums, 0);
}

/* The moments of x. Those `before` move towards them, into `running`. */
static PtTensor *measure(const PtTensor *x, const PtTensor *before, PtRunningMoments running) {
  g_autoptr(PtTensor) sums = sum_columns(x, x, NULL);
  g_autoptr(PtTensor) next = pt_tensor_like(sums);
  PtTensor *moments = pt_tensor_like(sums);
  PT_LAUNCH(kernel("column_moments"), x->columns, 1, moments->buffer, PT_IN(next->buffer),
            PT_IN(before->buffer), PT_IN(sums->buffer), PT_FLOAT(MOMENTUM), PT_INT(x->rows),
            PT_INT(x->columns));
  pt_tensor_replace(running.mean, row_of(next, 0));
  pt_tensor_replace(running.variance, row_of(next, 1));
  return moments;
}

PtTensor *pt_batch_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        PtRunningMoments running, gboolean learning) {
  g_autoptr(PtTensor) used = pt_concatenate(*running.mean, *running.variance);
  if (learning)
    pt_tensor_replace(&used, measure(x, used, running));
  PtInputs inputs = {{x, used, gain, bias}};
  PtTensor *y = pt_record(normalise(&inputs, NULL, NULL), norm_backward, inputs);
  if (y->node)
    *pt_save(y, gboolean, NULL) = learning;
  return y;
}

typedef struct {
  const char *kernel;
  gboolean squared;
} Distance;

static PtTensor *compare(Distance distance, const PtTensor *a, const PtTensor *b,
                         const PtTensor *dy) {
  int blocks = pt_pieces(a->rows, BLOCK);
  PtTensor *out = dy ? pt_tensor_like(a) : pt_tensor_new(pt_tensor_device(a), blocks, 1);
  PT_LAUNCH(kernel(distance.kernel), blocks, 1, out->buffer, PT_IN(pt_tensor_buffer(dy)),
            PT_IN(a->buffer), PT_IN(b->buffer), PT_INT(a->rows), PT_INT(a->columns),
            PT_INT(distance.squared));
  return out;
}

/* Every distance is symmetric. */
static void distance_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  for (int i = 0; i < 2; i++)
    if (pt_needs_gradient(in[i]))
      d[i] = compare(*(const Distance *)y->node->saved, in[i], in[1 - i], dy);
}

static PtTensor *mean_distance(Distance distance, const PtTensor *a, const PtTensor *b) {
  g_assert(a->rows == b->rows && a->columns == b->columns);
  g_autoptr(PtTensor) shares = compare(distance, a, b, NULL);
  PtTensor *y = pt_record(pt_sum_rows(shares, NULL), distance_backward, (PtInputs){{a, b}});
  if (y->node)
    *pt_save(y, Distance, NULL) = distance;
  return y;
}

PtTensor *pt_mean_squared_error(const PtTensor *a, const PtTensor *b) {
  return mean_distance((Distance){"mean_difference", TRUE}, a, b);
}

PtTensor *pt_mean_absolute_error(const PtTensor *a, const PtTensor *b) {
  return mean_distance((Distance){"mean_difference", FALSE}, a, b);
}

PtTensor *pt_mean_cosine_distance(const PtTensor *a, const PtTensor *b) {
  return mean_distance((Distance){"mean_cosine", FALSE}, a, b);
}
