/* Chronos-2 (arXiv 2510.15821): blocks of attention along time, attention across the rows of a
 * group, and a feed-forward layer, each behind an RMS norm. */
#include "core/model/backbone.h"

#include "core/tensor/rows.h"

/* A neuron is dropped if it can never add this share of what an ordinary one can. The head's
 * errors reach the forecast undiluted, so it keeps more. */
#define NEGLIGIBLE_IN_BLOCK 1e-3
#define NEGLIGIBLE_IN_HEAD 1e-6

#define MAX_WIDTH 65536

enum { TIME, GROUP, FEED_FORWARD, N_SUBLAYERS };

typedef struct {
  PtTensor *gains[N_SUBLAYERS];
  PtMultiHead time, group;
  /* Group attention for a group of one, whose softmax is 1: W_o W_v, or W_v in a live block. */
  PtWeight *alone;
  gboolean live;
  PtFeedForward feed_forward;
} Block;

typedef struct {
  PtBackbone base;
  int heads, head_width, hidden_width;
  float epsilon;
  double theta;
  PtActivation activation;
  PtPrecision precision; /* of the blocks' products */

  PtResidualBlock embedding, head;
  PtTensor *special_tokens, *rotary, *final_gain;
  Block *blocks;
} Chronos2;

static PtTensor *norm(const Chronos2 *self, const Block *block, int sublayer, const PtTensor *x) {
  return pt_rms_norm(x, block->gains[sublayer], self->epsilon,
                     block->live ? PT_PRECISION_F32 : self->precision);
}

/* With `kept`, only those tokens ask and are returned; all of them answer. */
static PtTensor *attend_in_time(const Chronos2 *self, const Block *block, const PtTensor *x,
                                const PtAttentionPlan *plan, const GArray *kept) {
  g_autoptr(PtTensor) memory = norm(self, block, TIME, x);
  g_autoptr(PtTensor) askers = kept ? pt_gather(x, NULL, kept) : pt_tensor_ref(x);
  g_autoptr(PtTensor) queries = kept ? norm(self, block, TIME, askers) : pt_tensor_ref(memory);
  return pt_multi_head(&block->time, queries, memory, plan, self->rotary, askers);
}

static PtTensor *attend_in_group(const Chronos2 *self, const Block *block, const PtTensor *x,
                                 const PtAttentionPlan *plan) {
  g_autoptr(PtTensor) normed = norm(self, block, GROUP, x);
  if (plan)
    return pt_multi_head(&block->group, normed, normed, plan, NULL, x);
  g_autoptr(PtTensor) values = block->live ? pt_linear(normed, block->alone, NULL) : NULL;
  return values ? pt_linear(values, block->group.output, x) : pt_linear(normed, block->alone, x);
}

static PtTensor *feed_forward(const Chronos2 *self, const Block *block, const PtTensor *x) {
  g_autoptr(PtTensor) normed = norm(self, block, FEED_FORWARD, x);
  return pt_feed_forward(&block->feed_forward, normed, x);
}

static PtTensor *embed(const PtBackbone *base, const PtTokens *tokens) {
  const Chronos2 *self = (const Chronos2 *)base;
  g_autoptr(PtTensor) patches = pt_residual_block(&self->embedding, tokens->patches);
  return pt_gather(patches, self->special_tokens, tokens->sources);
}

static PtTensor *run(const PtBackbone *base, const PtTensor *states, const PtTokens *tokens,
                     int first, int end) {
  const Chronos2 *self = (const Chronos2 *)base;
  PtTensor *x = pt_tensor_ref(states);
  for (const Block *block = self->blocks + first; block < self->blocks + end; block++) {
    pt_tensor_replace(&x, attend_in_time(self, block, x, tokens->all.time, NULL));
    pt_tensor_replace(&x, attend_in_group(self, block, x, tokens->all.group));
    pt_tensor_replace(&x, feed_forward(self, block, x));
  }
  return x;
}

static PtTensor *read_out(const PtBackbone *base, const PtTensor *states, const PtTokens *tokens,
                          int first) {
  const Chronos2 *self = (const Chronos2 *)base;
  const Block *last = self->blocks + base->n_blocks - 1;
  g_autoptr(PtTensor) x = run(base, states, tokens, first, base->n_blocks - 1);
  pt_tensor_replace(&x, attend_in_time(self, last, x, tokens->future.time, tokens->futures));
  pt_tensor_replace(&x, attend_in_group(self, last, x, tokens->future.group));
  if (tokens->forecasts->len < tokens->futures->len)
    pt_tensor_replace(&x, pt_gather(x, NULL, tokens->forecasts));
  pt_tensor_replace(&x, feed_forward(self, last, x));
  pt_tensor_replace(&x, pt_rms_norm(x, self->final_gain, self->epsilon, PT_PRECISION_F32));
  return pt_residual_block(&self->head, x);
}

static gboolean read_levels(PtBackbone *base, JsonObject *forecasting) {
  JsonArray *levels = pt_json_array(forecasting, "quantiles");
  base->n_levels = levels ? (int)json_array_get_length(levels) : 0;
  if (base->n_levels < 1 || base->n_levels > PT_MAX_LEVELS)
    return FALSE;
  for (int i = 0; i < base->n_levels; i++) {
    base->levels[i] = pt_json_node_number(json_array_get_element(levels, i));
    if (!(base->levels[i] > (i ? base->levels[i - 1] : 0) && base->levels[i] < 1))
      return FALSE;
  }
  return TRUE;
}

/* Returns what is wrong with a config whose members are each in range, or NULL. */
static const char *read_config(Chronos2 *self, PtJsonReader config) {
  PtJsonReader forecasting = config;
  forecasting.object = pt_json_object(config.object, "chronos_config");
  PtPatching *patching = &self->base.patching;
  self->base.width = pt_json_int(config, "d_model", 512, 1, MAX_WIDTH);
  self->base.n_blocks = pt_json_int(config, "num_layers", 6, 1, 1024);
  self->heads = pt_json_int(config, "num_heads", 8, 1, 1024);
  self->head_width = pt_json_int(config, "d_kv", 64, 2, PT_MAX_HEAD_WIDTH);
  self->hidden_width = pt_json_int(config, "d_ff", 2048, 1, MAX_WIDTH);
  self->epsilon = (float)pt_json_number(config, "layer_norm_epsilon", 1e-6, 0, 1);
  self->theta = pt_json_number(config, "rope_theta", 10000, 1, 1e12);
  patching->size = pt_json_int(forecasting, "input_patch_size", 0, 1, 1024);
  patching->stride = pt_json_int(forecasting, "input_patch_stride", 0, 1, 1024);
  patching->max_context = pt_json_int(forecasting, "context_length", 0, 1, 1 << 18);
  patching->max_future = pt_json_int(forecasting, "max_output_patches", 1, 1, 4096);
  patching->time_scale =
      pt_json_number(forecasting, "time_encoding_scale", patching->max_context, 1, 1e12);
  patching->arcsinh = pt_json_boolean(forecasting, "use_arcsinh", FALSE);

  if (!pt_activation_parse(pt_json_string(config, "feed_forward_proj", "relu"), &self->activation))
    return "\"feed_forward_proj\" must be relu, gelu, gelu_new or silu";
  if (pt_json_int(forecasting, "output_patch_size", 0, 1, 1024) != patching->size)
    return "the input and output patch sizes must be equal";
  if (!pt_json_boolean(forecasting, "use_reg_token", FALSE))
    return "\"use_reg_token\" must be true";
  if (self->head_width % 2 != 0)
    return "\"d_kv\" must be even";
  if (!read_levels(&self->base, forecasting.object))
    return "\"quantiles\" must list ascending levels between 0 and 1";
  return NULL;
}

/* With `apart`, queries may come from other tokens than keys and values do. */
static PtMultiHead load_attention(const Chronos2 *self, PtLoader *loader, PtName name,
                                  gboolean apart) {
  int width = self->base.width, inner = self->heads * self->head_width;
  PtLinearShape in = {inner, width, FALSE, self->precision};
  PtLinearShape out = {width, inner, FALSE, self->precision};
  PtMultiHead layer = {.heads = {self->heads, self->head_width, 1}};
  layer.query = apart ? pt_load_stack(loader, name, "q", in) : NULL;
  layer.memory = pt_load_stack(loader, name, apart ? "k,v" : "q,k,v", in);
  layer.output = pt_load_weight(loader, pt_name("%s.o", name.text), out);
  return layer;
}

static PtName block_group(const PtBackbone *base, int number) {
  if (number < pt_backbone_split(base))
    return pt_name("encoder");
  return number == base->n_blocks - 1 ? pt_name("last")
                                      : pt_name("decoder.%d", number - pt_backbone_split(base));
}

static void load_block(const Chronos2 *self, PtLoader *loader, Block *block, int number) {
  int width = self->base.width;
  PtName layer = pt_name("encoder.block.%d.layer", number);
  PtName group = pt_name("%s.%d.self_attention", layer.text, GROUP);
  pt_loader_enter(loader, block_group(&self->base, number).text, layer.text,
                  number >= pt_backbone_split(&self->base));
  block->live = loader->live;
  for (int i = 0; i < N_SUBLAYERS; i++)
    block->gains[i] = pt_load_tensor(loader, pt_name("%s.%d.layer_norm", layer.text, i), 1, width);
  block->time = load_attention(self, loader, pt_name("%s.%d.self_attention", layer.text, TIME),
                               number == self->base.n_blocks - 1);
  block->group = load_attention(self, loader, group, FALSE);
  PtLinearShape values = {self->heads * self->head_width, width, FALSE, self->precision};
  block->alone = block->live ? pt_load_weight(loader, pt_name("%s.v", group.text), values)
                             : pt_load_product(loader, pt_name("%s.o", group.text),
                                               pt_name("%s.v", group.text), values);
  PtFeedForwardSource source = {
      .hidden = pt_name("%s.%d.mlp.wi", layer.text, FEED_FORWARD),
      .output = pt_name("%s.%d.mlp.wo", layer.text, FEED_FORWARD),
      .shape = {self->hidden_width, width, FALSE, self->precision},
      .outputs = width,
      .output_precision = self->precision,
      .activation = self->activation,
      .norm = pt_name("%s.%d.layer_norm", layer.text, FEED_FORWARD),
      .negligible = NEGLIGIBLE_IN_BLOCK,
  };
  block->feed_forward = pt_load_feed_forward(loader, &source);
}

/* `norm` is the norm before it, if there is one. These blocks are f32, but for the embedding's
 * large output layer, which is slow to read and is bf16 in a narrower model. */
static PtResidualBlock load_residual_block(const Chronos2 *self, PtLoader *loader, const char *name,
                                           int inputs, int outputs, const char *norm) {
  PtFeedForwardSource source = {
      .hidden = pt_name("%s.hidden_layer", name),
      .output = pt_name("%s.output_layer", name),
      .shape = {self->hidden_width, inputs, TRUE, PT_PRECISION_F32},
      .outputs = outputs,
      .output_precision = norm ? PT_PRECISION_F32 : MIN(self->precision, PT_PRECISION_BF16),
      .activation = self->activation,
      .norm = pt_name("%s", norm ? norm : ""),
      .negligible = norm ? NEGLIGIBLE_IN_HEAD : 0,
  };
  PtResidualBlock block = {.main = pt_load_feed_forward(loader, &source)};
  block.shortcut = pt_load_weight(loader, pt_name("%s.residual_layer", name),
                                  (PtLinearShape){outputs, inputs, TRUE, PT_PRECISION_F32});
  return block;
}

static void load_weights(Chronos2 *self, PtLoader *loader, PtProgress progress) {
  const PtBackbone *base = &self->base;
  const char *final_norm = "encoder.final_layer_norm";
  PtName extra = pt_name("encoder.block.%d.layer.0.layer_norm.weight", base->n_blocks);
  if (g_hash_table_contains(loader->file->arrays, extra.text))
    g_set_error(&loader->error, PT_ERROR, PT_ERROR_MODEL,
                "%s does not match its config: it has more than %d blocks", loader->file->path,
                base->n_blocks);

  pt_loader_enter(loader, "embedding", "input_patch_embedding", FALSE);
  self->special_tokens = pt_load_tensor(loader, pt_name("shared"), 2, base->width);
  self->embedding = load_residual_block(self, loader, "input_patch_embedding",
                                        3 * base->patching.size, base->width, NULL);
  self->blocks = g_new0(Block, base->n_blocks);
  for (int i = 0; i < base->n_blocks && !loader->error; i++) {
    load_block(self, loader, self->blocks + i, i);
    pt_progress_report(progress, "Loading weights", i + 1, base->n_blocks);
  }
  pt_loader_enter(loader, "head", "output_patch_embedding", TRUE);
  self->final_gain = pt_load_tensor(loader, pt_name("%s", final_norm), 1, base->width);
  self->head = load_residual_block(self, loader, "output_patch_embedding", base->width,
                                   base->n_levels * base->patching.size, final_norm);
  self->rotary = pt_rotary_table(base->device, pt_patching_max_tokens(&base->patching),
                                 self->head_width, self->theta);
}

static PtBackbone *load(PtJsonReader config, PtLoader *loader, PtPrecision precision,
                        PtProgress progress) {
  Chronos2 *self = g_new0(Chronos2, 1);
  self->base.class = &pt_chronos2_class;
  self->base.device = loader->device;
  self->precision = precision;
  const char *fault = read_config(self, config);
  if (fault && !loader->error)
    g_set_error(&loader->error, PT_ERROR, PT_ERROR_MODEL, "%s: %s", config.source, fault);
  if (!loader->error)
    load_weights(self, loader, progress);
  return &self->base;
}

static void free_chronos2(PtBackbone *base) {
  Chronos2 *self = (Chronos2 *)base;
  for (int b = 0; self->blocks && b < base->n_blocks; b++) {
    Block *block = self->blocks + b;
    for (int i = 0; i < N_SUBLAYERS; i++)
      pt_tensor_unref(block->gains[i]);
    pt_multi_head_clear(&block->time);
    pt_multi_head_clear(&block->group);
    pt_weight_unref(block->alone);
    pt_feed_forward_clear(&block->feed_forward);
  }
  pt_residual_block_clear(&self->embedding);
  pt_residual_block_clear(&self->head);
  pt_tensor_unref(self->special_tokens);
  pt_tensor_unref(self->rotary);
  pt_tensor_unref(self->final_gain);
  g_free(self->blocks);
  g_free(self);
}

/* Its "model_type" is "t5", like that of the older Chronos models, which have no output patches. */
static gboolean recognises(JsonObject *config) {
  g_autoptr(GError) ignored = NULL;
  JsonObject *forecasting = pt_json_object(config, "chronos_config");
  const char *type = pt_json_string((PtJsonReader){config, "", &ignored}, "model_type", "t5");
  return g_str_equal(type, "t5") && forecasting &&
         json_object_has_member(forecasting, "output_patch_size");
}

const PtBackboneClass pt_chronos2_class = {
    .name = "Chronos-2",
    .customs = {.batch_rows = 256},
    .recognises = recognises,
    .load = load,
    .free = free_chronos2,
    .embed = embed,
    .run = run,
    .read_out = read_out,
};
