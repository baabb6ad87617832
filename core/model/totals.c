#include "core/model/totals.h"

#include "core/tensor/rows.h"

#include <math.h>

#define NAME "aggregation_head"

/* The scaled value beyond which the library stops sinh() from overflowing an f32. */
#define LARGEST 80

enum { MEAN, PEAK, TROUGH, QUERIES };

typedef struct {
  PtChronosBlock block; /* with no attention across a group */
  PtHeadNorm norm;
} Layer;

struct PtTotalsHead {
  const PtChronos *model;
  PtResidualBlock input, output;
  PtTensor *queries, *final_gain;
  int n_layers;
  Layer layers[];
};

/* A token is its state, a flag for each step that counts, and the logarithm of their number. */
static int count_inputs(const PtBackbone *backbone) {
  return backbone->width + backbone->patching.size + 1;
}

PtTotalsHead *pt_totals_load(const PtChronos *model, PtLoader *loader, int n_layers) {
  const PtBackbone *backbone = &model->base;
  PtTotalsHead *self = g_malloc0(sizeof *self + n_layers * sizeof(Layer));
  self->model = model;
  self->n_layers = n_layers;
  loader->live = loader->retrained = FALSE;
  pt_loader_forbid(loader, pt_name(NAME ".layers.%d.layer_norm", 2 * n_layers),
                   pt_name("more than %d aggregation layers", n_layers));
  self->input = pt_chronos_load_residual_block(model, loader, NAME ".token_block",
                                               count_inputs(backbone), backbone->width, NULL);
  for (int i = 0; i < QUERIES; i++) {
    g_autoptr(PtTensor) query =
        pt_load_array(loader, pt_name(NAME ".queries"), pt_name("%d", i).text, 0, backbone->width);
    if (query)
      pt_tensor_replace(&self->queries, pt_concatenate(self->queries, query));
  }
  for (int i = 0; i < n_layers; i++) {
    Layer *layer = self->layers + i;
    PtName name = pt_name(NAME ".layers.%d", 2 * i);
    pt_chronos_load_attention(model, loader, &layer->block, PT_IN_TIME, name, FALSE);
    layer->norm = pt_load_head_norm(loader, pt_name("%s.self_attention", name.text),
                                    layer->block.time.heads, model->epsilon, FALSE);
    pt_chronos_load_feed_forward(model, loader, &layer->block,
                                 pt_name(NAME ".layers.%d", 2 * i + 1));
  }
  self->final_gain = pt_load_tensor(loader, pt_name(NAME ".final_layer_norm"), 1, backbone->width);
  self->output =
      pt_chronos_load_residual_block(model, loader, NAME ".output_block", backbone->width,
                                     backbone->n_levels, NAME ".final_layer_norm");
  return self;
}

void pt_totals_free(PtTotalsHead *self) {
  for (int i = 0; i < self->n_layers; i++) {
    pt_chronos_block_clear(&self->layers[i].block);
    pt_head_norm_clear(&self->layers[i].norm);
  }
  pt_residual_block_clear(&self->input);
  pt_residual_block_clear(&self->output);
  pt_tensor_unref(self->queries);
  pt_tensor_unref(self->final_gain);
  g_free(self);
}

/* `rows` holds each PtTokenRow that is read out, and `states` their future tokens. */
static PtTensor *embed(const PtTotalsHead *self, const GPtrArray *rows, const float *states) {
  const PtBackbone *backbone = &self->model->base;
  g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(float));
  int size = backbone->patching.size, count = 0;
  for (guint r = 0; r < rows->len; r++) {
    const PtTokenRow *row = rows->pdata[r];
    for (int j = 0; j < row->n_future; j++, count++, states += backbone->width) {
      g_array_append_vals(inputs, states, backbone->width);
      for (int i = 0; i < size; i++)
        g_array_append_vals(inputs, &(float){j * size + i < row->horizon ? 1 : 0}, 1);
      g_array_append_vals(inputs, &(float){(float)log1p(row->horizon)}, 1);
    }
  }
  g_autoptr(PtTensor) x =
      pt_tensor_upload(backbone->device, (float *)inputs->data, count, count_inputs(backbone));
  return pt_residual_block(&self->input, x);
}

/* [rows * QUERIES, levels]. A row's sequence is the queries at position 0, then its tokens. */
static PtTensor *find_corrections(const PtTotalsHead *self, const GPtrArray *rows,
                                  const PtTensor *embedded) {
  const PtChronos *model = self->model;
  g_autoptr(GArray) sources = pt_indices_new(), queries = pt_indices_new();
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  GArray *list = pt_turn_list_new();
  for (int r = 0, token = 0; r < (int)rows->len; r++) {
    int first = (int)sources->len, count = QUERIES + ((PtTokenRow *)rows->pdata[r])->n_future;
    pt_attention_plan_add_runs(plan, first, count, first, count);
    for (int i = 0; i < count; i++) {
      pt_indices_add(sources, i < QUERIES ? PT_OTHER_ROW(i) : token++);
      g_array_append_vals(list, &(PtTurn){MAX(i + 1 - QUERIES, 0), 1, 1}, 1);
      if (i < QUERIES)
        pt_indices_add(queries, first + i);
    }
  }
  pt_attention_plan_finish(plan, model->base.device);
  g_auto(PtTurns) turns = pt_turns_upload(model->base.device, list);

  g_autoptr(PtTensor) x = pt_gather(embedded, self->queries, sources);
  for (const Layer *layer = self->layers; layer < self->layers + self->n_layers; layer++) {
    PtTurning turning = {&layer->norm, model->rotary, FALSE, &turns, &turns};
    pt_tensor_replace(&x, pt_multi_head_turned(&layer->block.time, x, x, plan, &turning, x));
    pt_tensor_replace(&x, pt_feed_forward(&layer->block.feed_forward, x, x));
  }
  pt_tensor_replace(&x, pt_gather(x, NULL, queries));
  pt_tensor_replace(&x, pt_rms_norm(x, self->final_gain, model->epsilon));
  return pt_residual_block(&self->output, x);
}

static double softplus(double x) {
  return MAX(x, 0) + log1p(exp(-fabs(x)));
}

/* `quantiles` and `corrections` start at the level in question. The mean is one of real values, so
 * it is taken before asinh. A single step needs no correction. */
static double total_of_level(const PtBackbone *backbone, int horizon, const float *quantiles,
                             const float *corrections, PtTotal total) {
  gsize size = backbone->patching.size, n_levels = backbone->n_levels;
  gboolean arcsinh = backbone->patching.arcsinh;
  double mean = 0, peak = -INFINITY, trough = INFINITY, share = 1 - 1.0 / horizon;
  for (int step = 0; step < horizon; step++) {
    double value = quantiles[step / size * n_levels * size + step % size];
    mean += (arcsinh ? sinh(CLAMP(value, -LARGEST, LARGEST)) : value) / horizon;
    peak = MAX(peak, value);
    trough = MIN(trough, value);
  }
  mean = (arcsinh ? asinh(mean) : mean) + share * corrections[MEAN * n_levels];
  peak += share * softplus(corrections[PEAK * n_levels]);
  trough -= share * softplus(corrections[TROUGH * n_levels]);
  return total == PT_TOTAL_MAX ? peak : total == PT_TOTAL_MIN ? trough : CLAMP(mean, trough, peak);
}

static PtTensor *combine(const PtBackbone *backbone, const GPtrArray *rows, const float *quantiles,
                         const float *corrections, PtTotal total) {
  gsize size = backbone->patching.size, n_levels = backbone->n_levels;
  g_autofree float *totals = g_new(float, rows->len *n_levels);
  for (guint r = 0; r < rows->len; r++) {
    const PtTokenRow *row = rows->pdata[r];
    float *levels = totals + r * n_levels;
    for (gsize q = 0; q < n_levels; q++) {
      levels[q] = (float)total_of_level(backbone, row->horizon, quantiles + q * size,
                                        corrections + q, total);
      levels[q] = q > 0 && levels[q] < levels[q - 1] ? levels[q - 1] : levels[q];
    }
    quantiles += row->n_future * n_levels * size;
    corrections += QUERIES * n_levels;
  }
  return pt_tensor_upload(backbone->device, totals, (int)rows->len, (int)n_levels);
}

PtTensor *pt_totals_read(const PtTotalsHead *self, const PtTokens *tokens, const PtTensor *finished,
                         const PtTensor *quantiles, PtTotal total) {
  const PtBackbone *backbone = &self->model->base;
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (guint r = 0; r < tokens->rows->len; r++)
    if (pt_tokens_row(tokens, r)->forecast)
      g_ptr_array_add(rows, (gpointer)pt_tokens_row(tokens, r));

  GError *error = NULL;
  g_autoptr(GBytes) steps = pt_tensor_read(quantiles, &error);
  g_autoptr(GBytes) states = steps ? pt_tensor_read(finished, &error) : NULL;
  g_autoptr(PtTensor) embedded = states ? embed(self, rows, g_bytes_get_data(states, NULL)) : NULL;
  g_autoptr(PtTensor) found = embedded ? find_corrections(self, rows, embedded) : NULL;
  g_autoptr(GBytes) corrections = found ? pt_tensor_read(found, &error) : NULL;
  if (!corrections)
    return pt_tensor_failed(backbone->device, (int)rows->len, backbone->n_levels, error);
  return combine(backbone, rows, g_bytes_get_data(steps, NULL), g_bytes_get_data(corrections, NULL),
                 total);
}
