#include "core/tensor/dropout.h"

#include "core/tensor/affine.h"
#include "core/tensor/attention.h"
#include "core/tensor/gradient.h"
#include "opencl/launch.h"

#include <math.h>

#define BLOCK 64 /* as ROW_BLOCK in kernels/team.cl */
#define QUERIES_IN_TILE 16

#define MASK(dropout) PT_INT((int)(dropout).seed), PT_FLOAT((dropout).rate)

typedef struct {
  PtDropout dropout;
  PtTensor *moments; /* of a norm's rows, or of an attention's softmaxes */
  int sequences, heads;
} Saved;

static void saved_clear(Saved *saved) {
  pt_tensor_unref(saved->moments);
}

/* Takes `saved.moments`. */
static PtTensor *record(PtTensor *y, PtBackward backward, PtInputs inputs, Saved saved) {
  if (pt_record(y, backward, inputs)->node)
    *pt_save(y, Saved, saved_clear) = saved;
  else
    saved_clear(&saved);
  return y;
}

static PtDropout next_mask(PtDropout *dropout) {
  dropout->seed = dropout->seed * 1664525U + 1013904223U;
  return *dropout;
}

static PtKernel kernel(const char *name) {
  return (PtKernel){"mask.cl dropout.cl", name, NULL};
}

static PtTensor *drop(const PtTensor *x, const PtTensor *offsets, PtDropout mask) {
  PtTensor *y = pt_tensor_like(x);
  PT_LAUNCH(kernel("drop"), pt_pieces(x->rows, BLOCK), 1, y->buffer, PT_IN(x->buffer),
            PT_IN(pt_tensor_buffer(offsets)), PT_INT(offsets ? offsets->rows : 1), PT_INT(x->rows),
            PT_INT(x->columns), MASK(mask));
  return y;
}

static void drop_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = drop(dy, NULL, ((const Saved *)y->node->saved)->dropout);
}

PtTensor *pt_dropout(const PtTensor *x, const PtTensor *offsets, PtDropout *dropout) {
  PtDropout mask = next_mask(dropout);
  if (!offsets && mask.rate == 0)
    return pt_tensor_ref(x);
  return record(drop(x, offsets, mask), drop_backward, (PtInputs){{x}}, (Saved){.dropout = mask});
}

static PtTensor *gelu(const PtTensor *x, const PtTensor *dy, PtDropout mask) {
  PtTensor *out = pt_tensor_like(x);
  PT_LAUNCH(kernel("drop_gelu"), pt_pieces(x->rows, BLOCK), 1, out->buffer, PT_IN(x->buffer),
            PT_IN(pt_tensor_buffer(dy)), PT_INT(x->rows), PT_INT(x->columns), MASK(mask));
  return out;
}

static void gelu_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = gelu(y->node->inputs.of[0], dy, ((const Saved *)y->node->saved)->dropout);
}

PtTensor *pt_dropout_gelu(const PtTensor *x, PtDropout *dropout) {
  PtDropout mask = next_mask(dropout);
  return record(gelu(x, NULL, mask), gelu_backward, (PtInputs){{x}}, (Saved){.dropout = mask});
}

/* Inputs: x, residual, gain, bias. */
static void norm_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  const Saved *saved = y->node->saved;
  int blocks = pt_pieces(y->rows, BLOCK);
  g_autoptr(PtTensor) gains = pt_tensor_new(pt_tensor_device(y), blocks, y->columns);
  g_autoptr(PtTensor) biases = pt_tensor_like(gains);
  d[0] = pt_tensor_like(y);
  d[1] = pt_tensor_like(y);
  PT_LAUNCH(kernel("drop_norm_backward"), blocks, 1, d[0]->buffer, PT_IN(d[1]->buffer),
            PT_IN(gains->buffer), PT_IN(biases->buffer), PT_IN(dy->buffer),
            PT_IN(saved->moments->buffer), PT_IN(in[0]->buffer), PT_IN(pt_tensor_buffer(in[1])),
            PT_IN(in[2]->buffer), PT_INT(y->rows), PT_INT(y->columns), MASK(saved->dropout));
  d[2] = pt_sum_shares(gains, in[2]);
  d[3] = pt_sum_shares(biases, in[3]);
  pt_inherit_failure(d);
}

PtTensor *pt_dropout_norm(const PtTensor *x, const PtTensor *residual, const PtTensor *gain,
                          const PtTensor *bias, float epsilon, PtDropout *dropout) {
  Saved saved = {next_mask(dropout), .moments = pt_tensor_new(pt_tensor_device(x), x->rows, 2)};
  PtTensor *y = pt_tensor_like(x);
  PT_LAUNCH(kernel("drop_norm"), pt_pieces(x->rows, BLOCK), 1, y->buffer,
            PT_IN(saved.moments->buffer), PT_IN(x->buffer), PT_IN(pt_tensor_buffer(residual)),
            PT_IN(gain->buffer), PT_IN(bias->buffer), PT_FLOAT(epsilon), PT_INT(x->rows),
            PT_INT(x->columns), MASK(saved.dropout));
  return record(y, norm_backward, (PtInputs){{x, residual, gain, bias}}, saved);
}

/* The arguments that both attention kernels end with. */
#define ATTENTION(queries, memory, saved)                                                      \
  PT_IN((saved).moments->buffer), PT_IN((queries)->buffer), PT_INT((queries)->columns),        \
      PT_IN((memory)->buffer), PT_INT((memory)->columns),                                      \
      PT_INT((queries)->rows / (saved).sequences), PT_INT((memory)->rows / (saved).sequences), \
      PT_INT((saved).heads), MASK((saved).dropout)

static char *head_option(const PtTensor *y, int heads) {
  return g_strdup_printf("-DHEAD=%d", y->columns / heads);
}

/* Inputs: memory, queries. If they are one tensor, so are their gradients. */
static void attention_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  const Saved *saved = y->node->saved;
  g_autofree char *option = head_option(y, saved->heads);
  d[0] = pt_tensor_like(in[0]);
  d[1] = in[0] == in[1] ? NULL : pt_tensor_like(in[1]);
  PT_LAUNCH(((PtKernel){"mask.cl short_attention.cl", "drop_attend_backward", option}),
            saved->sequences, 1, d[0]->buffer, PT_IN((d[1] ? d[1] : d[0])->buffer),
            PT_IN(dy->buffer), PT_IN(y->buffer), ATTENTION(in[1], in[0], *saved));
  pt_inherit_failure(d);
}

/* Gives each weight the same place in the mask as drop_attend does. */
static PtTensor *attend_by_teams(const PtTensor *queries, const PtTensor *memory, int sequences,
                                 PtHeads heads, PtDropout mask) {
  int n_queries = queries->rows / sequences, n_keys = memory->rows / sequences;
  guint tile = QUERIES_IN_TILE * n_keys, head = tile * pt_pieces(n_queries, QUERIES_IN_TILE);
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  g_autofree PtMember *askers = g_new0(PtMember, n_queries), *keys = g_new0(PtMember, n_keys);
  for (int s = 0; s < sequences; s++) {
    for (int i = 0; i < n_queries; i++)
      askers[i] =
          (PtMember){s * n_queries + i, (int)(head * heads.count * s +
                                              tile * (i / QUERIES_IN_TILE) + i % QUERIES_IN_TILE)};
    for (int i = 0; i < n_keys; i++)
      keys[i] = (PtMember){s * n_keys + i, QUERIES_IN_TILE * i};
    pt_attention_plan_add(plan, askers, n_queries, keys, n_keys);
  }
  plan->mask = (PtAttentionMask){mask.rate, mask.seed, head};
  pt_attention_plan_finish(plan, pt_tensor_device(queries));
  return pt_attention(queries, memory, heads, plan, NULL);
}

PtTensor *pt_dropout_attention(const PtTensor *queries, const PtTensor *memory, int sequences,
                               int heads, PtDropout *dropout) {
  PtDevice *device = pt_tensor_device(queries);
  int columns = memory->columns / (memory == queries ? 3 : 2), width = columns / heads;
  if (pt_device_has_teams(device))
    return attend_by_teams(queries, memory, sequences,
                           (PtHeads){heads, width, 1 / sqrtf((float)width)}, next_mask(dropout));
  PtTensor *y = pt_tensor_new(device, queries->rows, columns);
  int tiles = sequences * heads * pt_pieces(queries->rows / sequences, QUERIES_IN_TILE);
  Saved saved = {next_mask(dropout), pt_tensor_new(device, tiles, 2 * QUERIES_IN_TILE), sequences,
                 heads};
  g_autofree char *option = head_option(y, heads);
  PT_LAUNCH(((PtKernel){"mask.cl short_attention.cl", "drop_attend", option}), sequences, 1,
            y->buffer, ATTENTION(queries, memory, saved));
  return record(y, attention_backward, (PtInputs){{memory, queries}}, saved);
}
