#include "core/tensor/turning.h"

#include "core/tensor/gradient.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "core/tensor/rows.h"
#include "opencl/launch.h"

enum { QUERY, KEY, VALUE }; /* as in kernels/turning.cl */

static PtKernel kernel(const char *name) {
  return (PtKernel){.file = "turning.cl", .name = name};
}

static PtBuffer *upload(PtDevice *device, const GArray *array) {
  return pt_buffer_upload(device, array->data,
                          (gsize)array->len * g_array_get_element_size((GArray *)array));
}

void pt_head_norm_clear(PtHeadNorm *norm) {
  pt_tensor_unref(norm->query);
  pt_tensor_unref(norm->key);
  pt_tensor_unref(norm->heads);
}

PtTurns pt_turns_upload(PtDevice *device, GArray *list) {
  return (PtTurns){list, upload(device, list)};
}

void pt_turns_clear(PtTurns *turns) {
  g_clear_pointer(&turns->list, g_array_unref);
  g_clear_pointer(&turns->buffer, pt_buffer_unref);
}

typedef struct {
  PtHeadNorm norm;
  PtTurns turns;
  PtHeads heads;
  int first_part, slots; /* a slot is one head of q, k or v */
  gboolean by_series;
} Turned;

static void turned_clear(Turned *turned) {
  pt_head_norm_clear(&turned->norm);
  pt_turns_clear(&turned->turns);
}

#define ARGUMENTS(x, table, t)                                                                    \
  PT_IN((x)->buffer), PT_IN((t)->norm.query->buffer), PT_IN((t)->norm.key->buffer),               \
      PT_IN(pt_tensor_buffer((t)->norm.heads)), PT_IN((table)->buffer), PT_IN((t)->turns.buffer), \
      PT_INT((t)->first_part), PT_INT((t)->heads.count), PT_INT((t)->heads.width),                \
      PT_INT((t)->by_series), PT_FLOAT((t)->norm.epsilon)

/* Adds the slots' shares up: into the gain of their part or, `by_turn`, into their turn. */
static PtTensor *sum_shares(const Turned *turned, const PtTensor *shares, int rows,
                            gboolean by_turn) {
  g_autoptr(GArray) terms = pt_terms_new();
  int count = turned->heads.count;
  for (int i = 0; i < shares->rows; i++) {
    int part = turned->first_part + i % turned->slots / count;
    int turn = g_array_index(turned->turns.list, PtTurn, i / turned->slots).row;
    if (part != VALUE)
      pt_terms_add(terms,
                   !by_turn            ? part
                   : turned->by_series ? turn * count + i % count
                                       : turn,
                   i, 1);
  }
  return pt_mix(shares, terms, rows, NULL);
}

/* Inputs: x, the gains of q and k as two rows, the heads' gains, the table. */
static void turn_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  const Turned *turned = y->node->saved;
  PtDevice *device = pt_tensor_device(y);
  int shares = y->rows * turned->slots, width = turned->heads.width;
  g_autoptr(PtTensor) gains = pt_tensor_new(device, shares, width);
  g_autoptr(PtTensor) table =
      pt_needs_gradient(in[3]) ? pt_tensor_new(device, shares, width) : NULL;
  g_autoptr(PtTensor) heads = pt_needs_gradient(in[2]) && turned->first_part == QUERY
                                  ? pt_tensor_new(device, y->rows, turned->heads.count)
                                  : NULL;
  d[0] = pt_tensor_new(device, y->rows, y->columns);
  PT_LAUNCH(kernel("turn_heads_backward"), turned->slots, y->rows, d[0]->buffer,
            PT_IN(gains->buffer), PT_IN(pt_tensor_buffer(table)), PT_IN(pt_tensor_buffer(heads)),
            PT_IN(dy->buffer), ARGUMENTS(in[0], in[3], turned));
  d[1] = in[1] ? sum_shares(turned, gains, 2, FALSE) : NULL;
  d[2] = heads ? pt_sum_rows(heads, NULL) : NULL;
  d[3] = table ? sum_shares(turned, table, in[3]->rows, TRUE) : NULL;
  for (int i = 1; i < PT_MAX_INPUTS; i++)
    if (d[i])
      pt_launch_inherit(d[i]->buffer, d[0]->buffer);
}

PtTensor *pt_turn_heads(const PtTensor *x, PtHeads heads, const PtTurning *turning) {
  const PtHeadNorm *norm = turning->norm;
  int slots = x->columns / heads.width, parts = slots / heads.count;
  Turned turned = {*norm, parts == 1 ? *turning->queries : *turning->memory,
                   heads, parts == 2 ? KEY : QUERY,
                   slots, turning->by_series};
  PtTensor *y = pt_tensor_new(pt_tensor_device(x), x->rows, x->columns);
  PT_LAUNCH(kernel("turn_heads"), slots, x->rows, y->buffer, ARGUMENTS(x, turning->table, &turned));
  g_autoptr(PtTensor) gains = pt_needs_gradient(norm->query) || pt_needs_gradient(norm->key)
                                  ? pt_concatenate(norm->query, norm->key)
                                  : NULL;
  if (pt_record(y, turn_backward, (PtInputs){{x, gains, norm->heads, turning->table}})->node) {
    *pt_save(y, Turned, turned_clear) = turned;
    pt_tensor_ref(norm->query);
    pt_tensor_ref(norm->key);
    pt_tensor_ref(norm->heads);
    g_array_ref(turned.turns.list);
    pt_buffer_ref(turned.turns.buffer);
  }
  return y;
}

typedef struct {
  int series;
  PtBuffer *runs, *distances;
} Runs;

static void runs_clear(Runs *runs) {
  pt_buffer_unref(runs->runs);
  pt_buffer_unref(runs->distances);
}

/* The phases, or with `dy` the gradient of the sums behind them. */
static PtTensor *find_phases(const PtTensor *signals, const PtTensor *rotary, const Runs *runs,
                             const PtTensor *dy) {
  PtTensor *y =
      pt_tensor_new(pt_tensor_device(signals), runs->series * signals->columns, rotary->columns);
  PT_LAUNCH(kernel("phases"), signals->columns, runs->series, y->buffer,
            PT_IN(pt_tensor_buffer(dy)), PT_IN(signals->buffer), PT_IN(rotary->buffer),
            PT_IN(runs->runs), PT_IN(runs->distances), PT_INT(y->columns));
  return y;
}

static void phases_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *signals = y->node->inputs.of[0], *rotary = y->node->inputs.of[1];
  const Runs *runs = y->node->saved;
  g_autoptr(PtTensor) sums = find_phases(signals, rotary, runs, dy);
  d[0] = pt_tensor_zeros(pt_tensor_device(y), signals->rows, signals->columns);
  PT_LAUNCH(kernel("signals_backward"), signals->columns, runs->series, d[0]->buffer,
            PT_IN(sums->buffer), PT_IN(rotary->buffer), PT_IN(runs->runs), PT_IN(runs->distances),
            PT_INT(y->columns));
}

PtTensor *pt_phases(const PtTensor *signals, const PtTensor *rotary, const GArray *runs,
                    const GArray *distances) {
  PtDevice *device = pt_tensor_device(signals);
  Runs uploaded = {(int)runs->len, upload(device, runs), upload(device, distances)};
  PtTensor *y = find_phases(signals, rotary, &uploaded, NULL);
  if (pt_record(y, phases_backward, (PtInputs){{signals, rotary}})->node)
    *pt_save(y, Runs, runs_clear) = uploaded;
  else
    runs_clear(&uploaded);
  return y;
}
