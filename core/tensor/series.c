#include "core/tensor/series.h"

#include "core/tensor/affine.h"
#include "core/tensor/gradient.h"
#include "core/tensor/rows.h"
#include "opencl/launch.h"

#define SHARE_ROWS 8

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "series.cl", .name = name};
}

static PtTensor *turn(const PtTensor *x, const PtBuffer *starts, int blocks, int length) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), blocks * x->columns, length);
  PT_LAUNCH(kernel("turn_blocks"), blocks, 1, y->buffer, PT_IN(x->buffer), PT_IN(starts),
            PT_INT(length), PT_INT(x->columns));
  return y;
}

static void turn_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = pt_turn(dy, y->rows / y->node->inputs.of[0]->columns);
}

PtTensor *pt_turn(const PtTensor *x, int blocks) {
  return pt_record(turn(x, NULL, blocks, x->rows / blocks), turn_backward, (PtInputs){{x}});
}

PtTensor *pt_runs(const PtTensor *x, const GArray *starts, int offset, int length) {
  g_autoptr(GArray) indices = g_array_set_size(pt_indices_new(), starts->len * length);
  for (guint run = 0, at = 0; run < starts->len; run++)
    for (int i = 0; i < length; i++)
      g_array_index(indices, int, at++) = g_array_index(starts, int, run) + offset + i;
  return pt_gather(x, NULL, indices);
}

PtTensor *pt_turned_runs(const PtTensor *x, const GArray *starts, int length) {
  if (pt_needs_gradient(x)) {
    g_autoptr(PtTensor) runs = pt_runs(x, starts, 0, length);
    return pt_turn(runs, (int)starts->len);
  }
  g_autoptr(PtBuffer) listed =
      pt_buffer_upload(pt_tensor_device(x), starts->data, starts->len * sizeof(int));
  return turn(x, listed, (int)starts->len, length);
}

static void moments_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *x = y->node->inputs.of[0];
  d[0] = pt_tensor_like(x);
  PT_LAUNCH(kernel("moments_backward"), x->rows, 1, d[0]->buffer, PT_IN(dy->buffer),
            PT_IN(y->buffer), PT_IN(x->buffer), PT_INT(x->columns),
            PT_FLOAT(*(float *)y->node->saved));
}

PtTensor *pt_moments(const PtTensor *x, float epsilon) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, 2);
  PT_LAUNCH(kernel("moments"), x->rows, 1, y->buffer, PT_IN(x->buffer), PT_INT(x->columns),
            PT_FLOAT(epsilon));
  if (pt_record(y, moments_backward, (PtInputs){{x}})->node)
    *pt_save(y, float, NULL) = epsilon;
  return y;
}

/* Inputs: x, moments. */
static void rescale_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  gboolean back = *(gboolean *)y->node->saved;
  d[0] = pt_tensor_like(in[0]);
  d[1] = pt_tensor_like(in[1]);
  PT_LAUNCH(kernel("rescale_backward"), y->rows, 1, d[0]->buffer, PT_IN(d[1]->buffer),
            PT_IN(dy->buffer), PT_IN((back ? in[0] : y)->buffer), PT_IN(in[1]->buffer),
            PT_INT(y->columns), PT_INT(back));
  pt_inherit_failure(d);
}

static PtTensor *rescale(const PtTensor *x, const PtTensor *moments, gboolean back) {
  PtTensor *y = pt_tensor_like(x);
  PT_LAUNCH(kernel("rescale"), x->rows, 1, y->buffer, PT_IN(x->buffer), PT_IN(moments->buffer),
            PT_INT(x->columns), PT_INT(back));
  if (pt_record(y, rescale_backward, (PtInputs){{x, moments}})->node)
    *pt_save(y, gboolean, NULL) = back;
  return y;
}

PtTensor *pt_standardise(const PtTensor *x, const PtTensor *moments) {
  return rescale(x, moments, FALSE);
}

PtTensor *pt_destandardise(const PtTensor *x, const PtTensor *moments) {
  return rescale(x, moments, TRUE);
}

static void cut(const char *name, PtTensor *out, const PtTensor *in, const PtTensor *whole,
                PtPatches p) {
  PT_LAUNCH(kernel(name), whole->rows, 1, out->buffer, PT_IN(in->buffer), PT_INT(whole->columns),
            PT_INT(p.first), PT_INT(p.size), PT_INT(p.stride), PT_INT(p.count), PT_INT(p.period));
}

static void patches_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = pt_tensor_like(y->node->inputs.of[0]);
  cut("patches_backward", d[0], dy, d[0], *(const PtPatches *)y->node->saved);
}

PtTensor *pt_patches(const PtTensor *x, PtPatches patches) {
  if (patches.first == 0 && patches.size * patches.count == x->columns &&
      patches.stride == patches.size)
    return pt_reshape(x, x->rows * patches.count, patches.size);
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows * patches.count, patches.size);
  cut("patches", y, x, x, patches);
  if (pt_record(y, patches_backward, (PtInputs){{x}})->node)
    *pt_save(y, PtPatches, NULL) = patches;
  return y;
}

/* With `reverse`, by the weight's transpose. */
static PtTensor *across(const PtTensor *x, const PtTensor *weight, const PtTensor *bias,
                        gboolean reverse) {
  int inputs = reverse ? weight->rows : weight->columns, period = x->columns / inputs;
  int outputs = reverse ? weight->columns : weight->rows;
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, outputs * period);
  PT_LAUNCH(kernel("across_periods"), x->rows, 1, y->buffer, PT_IN(x->buffer),
            PT_IN(weight->buffer), PT_IN(pt_tensor_buffer(bias)), PT_INT(inputs), PT_INT(outputs),
            PT_INT(reverse ? 1 : inputs), PT_INT(reverse ? outputs : 1), PT_INT(period));
  return y;
}

/* Inputs: x, weight, bias. */
static void across_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  int inputs = in[1]->columns, outputs = in[1]->rows, count = pt_pieces(y->rows, SHARE_ROWS);
  g_autoptr(PtTensor) weights = pt_tensor_new(pt_tensor_device(y), count, outputs * inputs);
  g_autoptr(PtTensor) biases = pt_tensor_new(pt_tensor_device(y), count, outputs);
  PT_LAUNCH(kernel("across_periods_shares"), count, 1, weights->buffer, PT_IN(biases->buffer),
            PT_IN(dy->buffer), PT_IN(in[0]->buffer), PT_INT(inputs), PT_INT(outputs),
            PT_INT(y->columns / outputs), PT_INT(y->rows), PT_INT(SHARE_ROWS));
  d[0] = pt_needs_gradient(in[0]) ? across(dy, in[1], NULL, TRUE) : NULL;
  d[1] = pt_sum_shares(weights, in[1]);
  d[2] = pt_sum_shares(biases, in[2]);
}

PtTensor *pt_across_periods(const PtTensor *x, const PtTensor *weight, const PtTensor *bias) {
  return pt_record(across(x, weight, bias, FALSE), across_backward, (PtInputs){{x, weight, bias}});
}

/* Inputs: taps, bias, x. */
static void filter_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  d[0] = pt_tensor_like(in[0]);
  d[1] = pt_tensor_like(in[1]);
  d[2] = pt_needs_gradient(in[2]) ? pt_tensor_like(in[2]) : NULL;
  PT_LAUNCH(kernel("filter_fours_backward"), in[0]->rows, 1, d[0]->buffer, PT_IN(d[1]->buffer),
            PT_IN(pt_tensor_buffer(d[2])), PT_IN(dy->buffer), PT_IN(in[2]->buffer),
            PT_IN(in[0]->buffer), PT_INT(y->rows), PT_INT(in[2]->columns), PT_INT(in[0]->rows));
  pt_inherit_failure(d);
}

PtTensor *pt_filter_fours(const PtTensor *x, const PtTensor *taps, const PtTensor *bias) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns / 4);
  PT_LAUNCH(kernel("filter_fours"), x->rows, 1, y->buffer, PT_IN(x->buffer), PT_IN(taps->buffer),
            PT_IN(bias->buffer), PT_INT(x->columns), PT_INT(taps->rows));
  return pt_record(y, filter_backward, (PtInputs){{taps, bias, x}});
}

/* Inputs: experts, scores. */
static void blend_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  d[0] = pt_tensor_like(in[0]);
  d[1] = pt_tensor_like(in[1]);
  PT_LAUNCH(kernel("blend_four_backward"), y->rows, 1, d[0]->buffer, PT_IN(d[1]->buffer),
            PT_IN(dy->buffer), PT_IN(in[0]->buffer), PT_IN(in[1]->buffer), PT_INT(y->columns));
  pt_inherit_failure(d);
}

PtTensor *pt_blend_four(const PtTensor *experts, const PtTensor *scores) {
  PtTensor *y = pt_tensor_new(pt_tensor_device(experts), experts->rows, experts->columns / 4);
  PT_LAUNCH(kernel("blend_four"), y->rows, 1, y->buffer, PT_IN(experts->buffer),
            PT_IN(scores->buffer), PT_INT(y->columns));
  return pt_record(y, blend_backward, (PtInputs){{experts, scores}});
}
