/* Chronos-3. Queries and keys are normed, and queries grow with the logarithm of how many keys they
 * see. Half of their channels turn by position along time, and the other half, across a group, by a
 * phase that each row's context gives it. The head builds its levels outward from the median. */
#include "core/model/totals.h"

#include "core/series/forecast.h"
#include "core/tensor/fan.h"
#include "core/tensor/rows.h"

#include <math.h>

/* What a block has beyond Chronos-2's. */
typedef struct {
  PtHeadNorm norms[PT_IN_GROUP + 1];
  PtWeight *signal; /* from a normed state to one number a head, for the phases */
} Additions;

typedef struct {
  PtChronos base;
  double usual_keys[PT_IN_GROUP + 1]; /* as many leave a query's size unchanged */
  int median, totals_layers;

  PtTensor *sentinel; /* this and `frame` only with a prefix */
  PtResidualBlock frame;
  Additions *additions;
  PtTensor *unit_gain, *gaps;
  PtTotalsHead *totals; /* or NULL */
} Chronos3;

typedef struct {
  PtChronosPass base;
  PtTurns turns[PT_IN_GROUP + 1][2]; /* for all tokens, then for the future ones */
  GArray *contexts, *distances;      /* for pt_phases() */
} Pass;

static PtTensor *find_phases(const Pass *pass, const PtWeight *signal, const PtTensor *states) {
  const Chronos3 *self = (const Chronos3 *)pass->base.model;
  g_autoptr(PtTensor) normed = pt_rms_norm(states, self->unit_gain, self->base.epsilon);
  g_autoptr(PtTensor) signals = pt_linear(normed, signal, NULL);
  return pt_phases(signals, self->base.rotary, pass->contexts, pass->distances);
}

static PtTensor *attend(const PtChronosPass *base, const PtChronosAttention *attention) {
  const Pass *pass = (const Pass *)base;
  const Additions *additions = ((const Chronos3 *)base->model)->additions + attention->block;
  gboolean in_group = attention->sublayer == PT_IN_GROUP;
  const PtTurns *turns = pass->turns[attention->sublayer],
                *asking = turns + attention->futures_only;
  g_autoptr(PtTensor) table = in_group ? find_phases(pass, additions->signal, attention->states)
                                       : pt_tensor_ref(base->model->rotary);
  PtTurning turning = {additions->norms + attention->sublayer, table, in_group, asking,
                       in_group ? asking : turns};
  return pt_multi_head_turned(attention->layer, attention->queries, attention->memory,
                              attention->plan, &turning, attention->residual);
}

/* Along time, the future's keys do not count. In a group, a prefix does not turn. */
static PtTurns list_turns(const Pass *pass, PtSublayer sublayer, gboolean futures_only) {
  const Chronos3 *self = (const Chronos3 *)pass->base.model;
  const PtTokens *tokens = pass->base.tokens;
  const GArray *peers = (futures_only ? &tokens->future : &tokens->all)->peers;
  double usual = log(self->usual_keys[sublayer]);
  GArray *list = pt_turn_list_new();
  for (int r = 0; r < (int)tokens->rows->len; r++) {
    const PtTokenRow *row = pt_tokens_row(tokens, r);
    for (int i = futures_only ? row->n_context + 1 : 0; i <= row->n_context + row->n_future; i++) {
      int position = g_array_index(tokens->positions, int, row->first + i);
      int keys =
          sublayer == PT_IN_GROUP ? g_array_index(peers, int, list->len) : row->n_context + 1;
      PtTurn turn = sublayer == PT_IN_GROUP ? (PtTurn){.row = r, (float)(i >= row->n_prefix)}
                                            : (PtTurn){.row = ABS(position), position < 0 ? -1 : 1};
      turn.log_keys = (float)(log(keys) / usual);
      g_array_append_val(list, turn);
    }
  }
  return pt_turns_upload(self->base.base.device, list);
}

static void list_contexts(Pass *pass) {
  const PtTokens *tokens = pass->base.tokens;
  pass->contexts = g_array_new(FALSE, FALSE, sizeof(PtTokenRun));
  pass->distances = g_array_copy(tokens->positions);
  for (guint r = 0; r < tokens->rows->len; r++) {
    const PtTokenRow *row = pt_tokens_row(tokens, r);
    PtTokenRun run = {row->first + row->n_prefix,
                      tokens->hides_context ? 0 : row->n_context - row->n_prefix};
    g_array_append_val(pass->contexts, run);
    for (int token = run.first; token < run.first + run.count; token++)
      g_array_index(pass->distances, int, token) =
          row->reg_position - g_array_index(tokens->positions, int, token);
  }
}

static Pass pass_begin(const PtBackbone *backbone, const PtTokens *tokens, gboolean to_the_end) {
  Pass pass = {.base = {(const PtChronos *)backbone, tokens, attend}};
  PtSublayer last = tokens->all.group ? PT_IN_GROUP : PT_IN_TIME;
  for (PtSublayer sublayer = PT_IN_TIME; sublayer <= last; sublayer++)
    for (gboolean futures_only = FALSE; futures_only <= to_the_end; futures_only++)
      pass.turns[sublayer][futures_only] = list_turns(&pass, sublayer, futures_only);
  if (tokens->all.group)
    list_contexts(&pass);
  return pass;
}

static void pass_clear(Pass *pass) {
  for (int i = 0; i < 4; i++)
    pt_turns_clear(&pass->turns[i / 2][i % 2]);
  g_clear_pointer(&pass->contexts, g_array_unref);
  g_clear_pointer(&pass->distances, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static PtTensor *embed_frames(const Chronos3 *self, const PtTokens *tokens) {
  int n_rows = (int)tokens->rows->len;
  g_autofree float *features = g_new(float, (gsize)n_rows *PT_FRAME_FEATURES);
  for (gsize r = 0; r < (gsize)n_rows; r++)
    memcpy(features + r * PT_FRAME_FEATURES, pt_tokens_row(tokens, r)->frame,
           sizeof(float[PT_FRAME_FEATURES]));
  g_autoptr(PtTensor) frames =
      pt_tensor_upload(self->base.base.device, features, n_rows, PT_FRAME_FEATURES);
  return pt_residual_block(&self->frame, frames);
}

static PtTensor *embed(const PtBackbone *backbone, const PtTokens *tokens) {
  const Chronos3 *self = (const Chronos3 *)backbone;
  g_autoptr(PtTensor) others = pt_tensor_ref(self->base.special_tokens);
  if (backbone->patching.prefixed) {
    g_autoptr(PtTensor) frames = embed_frames(self, tokens);
    pt_tensor_replace(&others, pt_concatenate(others, self->sentinel));
    pt_tensor_replace(&others, pt_concatenate(others, frames));
  }
  g_autoptr(PtTensor) patches = pt_residual_block(&self->base.embedding, tokens->patches);
  return pt_gather(patches, others, tokens->sources);
}

static PtTensor *run(const PtBackbone *backbone, const PtTensor *states, const PtTokens *tokens,
                     int first, int end) {
  g_auto(Pass) pass = pass_begin(backbone, tokens, FALSE);
  return pt_chronos_run(&pass.base, states, first, end);
}

static PtTensor *finish(const PtBackbone *backbone, const PtTensor *states, const PtTokens *tokens,
                        int first) {
  g_auto(Pass) pass = pass_begin(backbone, tokens, TRUE);
  return pt_chronos_finish(&pass.base, states, first);
}

static PtTensor *head(const Chronos3 *self, const PtTensor *finished) {
  g_autoptr(PtTensor) increments = pt_residual_block(&self->base.head, finished);
  return pt_fan_out(increments, self->gaps, self->median);
}

static PtTensor *read_out(const PtBackbone *backbone, const PtTensor *states,
                          const PtTokens *tokens, int first) {
  g_autoptr(PtTensor) finished = finish(backbone, states, tokens, first);
  return head((const Chronos3 *)backbone, finished);
}

static PtTensor *read_total(const PtBackbone *backbone, const PtTensor *states,
                            const PtTokens *tokens, int first, PtTotal total) {
  const Chronos3 *self = (const Chronos3 *)backbone;
  g_autoptr(PtTensor) finished = finish(backbone, states, tokens, first);
  g_autoptr(PtTensor) quantiles = head(self, finished);
  return pt_totals_read(self->totals, tokens, finished, quantiles, total);
}

static void configure(Chronos3 *self, PtJsonReader config) {
  PtBackbone *backbone = &self->base.base;
  PtJsonReader text = config;
  text.object = pt_json_object(config.object, "text_config");
  pt_chronos_configure(&self->base, config, TRUE);
  backbone->patching.prefixed = text.object != NULL;
  backbone->patching.empty_rows_anchor =
      !pt_json_boolean(text, "anchor_skips_unobserved_rows", TRUE);
  backbone->has_totals = pt_json_boolean(config, "use_aggregation_head", FALSE);
  self->totals_layers = pt_json_int(config, "aggregation_head_num_layers", 2, 0, 1024);
  self->usual_keys[PT_IN_TIME] = pt_json_number(config, "logn_ref_time", 129, 1.001, 1e12);
  self->usual_keys[PT_IN_GROUP] = pt_json_number(config, "logn_ref_group", 16, 1.001, 1e12);
  while (self->median < backbone->n_levels - 1 && backbone->levels[self->median] < 0.5)
    self->median++;
  pt_chronos_require(config, backbone->levels[self->median] == 0.5,
                     "\"quantiles\" must include 0.5");
  pt_chronos_require(config, backbone->patching.stride == backbone->patching.size,
                     "\"input_patch_stride\" must equal the patch size");
}

static void add_to_embedding(PtChronos *base, PtLoader *loader) {
  Chronos3 *self = (Chronos3 *)base;
  int width = base->base.width;
  PtName sentinel = pt_name("text.sentinel");
  if (!base->base.patching.prefixed) {
    pt_loader_forbid(loader, sentinel, pt_name("text layers, but no \"text_config\""));
    return;
  }
  self->sentinel = pt_load_array(loader, sentinel, "weight", 1, width);
  self->frame =
      pt_chronos_load_residual_block(base, loader, "frame.mlp", PT_FRAME_FEATURES, width, NULL);
}

static void add_to_block(PtChronos *base, PtLoader *loader, int number, PtName name) {
  Additions *additions = ((Chronos3 *)base)->additions + number;
  for (PtSublayer sublayer = PT_IN_TIME; sublayer <= PT_IN_GROUP; sublayer++)
    additions->norms[sublayer] =
        pt_load_head_norm(loader, pt_name("%s.%d.self_attention", name.text, sublayer),
                          base->blocks[number].time.heads, base->epsilon, TRUE);
  additions->signal = pt_load_matrix(loader, pt_name("%s.%d.series_rope", name.text, PT_IN_GROUP),
                                     "signal", base->heads, base->base.width);
}

/* With these gaps, a head whose output is zero forecasts the standard normal distribution. */
static PtTensor *upload_gaps(const PtBackbone *backbone, int median) {
  float gaps[PT_MAX_LEVELS] = {0};
  for (int q = 0; q < backbone->n_levels; q++) {
    double inner = backbone->levels[q + (q < median) - (q > median)];
    gaps[q] =
        (float)((pt_normal_quantile(backbone->levels[q]) - pt_normal_quantile(inner)) / G_LN2);
  }
  return pt_tensor_upload(backbone->device, gaps, 1, backbone->n_levels);
}

static PtTensor *upload_ones(PtDevice *device, int width) {
  g_autofree float *ones = g_new(float, width);
  for (int i = 0; i < width; i++)
    ones[i] = 1;
  return pt_tensor_upload(device, ones, 1, width);
}

static PtBackbone *load(PtJsonReader config, PtLoader *loader, PtPrecision precision,
                        PtProgress progress) {
  Chronos3 *self = g_new0(Chronos3, 1);
  PtBackbone *backbone = &self->base.base;
  self->base = (PtChronos){.base = {.class = &pt_chronos3_class, .device = loader->device},
                           .activation = PT_ACTIVATION_SILU,
                           .precision = precision};
  configure(self, config);
  pt_chronos_require(
      config, loader->file->path || !backbone->has_totals,
      "an aggregation head cannot be trained; set \"use_aggregation_head\" to false");
  self->additions = g_new0(Additions, backbone->n_blocks);
  pt_chronos_load(&self->base, loader, (PtChronosAdditions){add_to_embedding, add_to_block},
                  progress);
  if (loader->error)
    return backbone;
  self->unit_gain = upload_ones(backbone->device, backbone->width);
  self->gaps = upload_gaps(backbone, self->median);
  if (backbone->has_totals)
    self->totals = pt_totals_load(&self->base, loader, self->totals_layers);
  return backbone;
}

static void free_chronos3(PtBackbone *backbone) {
  Chronos3 *self = (Chronos3 *)backbone;
  for (Additions *each = self->additions; each < self->additions + backbone->n_blocks; each++) {
    pt_head_norm_clear(each->norms + PT_IN_TIME);
    pt_head_norm_clear(each->norms + PT_IN_GROUP);
    pt_weight_unref(each->signal);
  }
  g_free(self->additions);
  g_clear_pointer(&self->totals, pt_totals_free);
  pt_residual_block_clear(&self->frame);
  pt_tensor_unref(self->sentinel);
  pt_tensor_unref(self->unit_gain);
  pt_tensor_unref(self->gaps);
  pt_chronos_clear(&self->base);
  g_free(self);
}

static gboolean recognises(JsonObject *config) {
  g_autoptr(GError) ignored = NULL;
  return g_str_equal(pt_json_string((PtJsonReader){config, "", &ignored}, "model_type", ""),
                     "chronos3");
}

const PtBackboneClass pt_chronos3_class = {
    .name = "Chronos-3",
    .customs = {.views = PT_VIEW_ALL, .views_by_default = TRUE, .batch_rows = 128},
    .recognises = recognises,
    .load = load,
    .free = free_chronos3,
    .embed = embed,
    .run = run,
    .read_out = read_out,
    .read_total = read_total,
};
