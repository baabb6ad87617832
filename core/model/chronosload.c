#include "core/model/chronos.h"

/* A neuron is dropped if it can never add this share of what an ordinary one can. The head's
 * errors reach the forecast undiluted, so it keeps more. */
#define NEGLIGIBLE_IN_BLOCK 1e-3
#define NEGLIGIBLE_IN_HEAD 1e-6

#define MAX_WIDTH 65536

void pt_chronos_require(PtJsonReader config, gboolean holds, const char *rule) {
  if (!holds && !*config.error)
    g_set_error(config.error, PT_ERROR, PT_ERROR_MODEL, "%s: %s", config.source, rule);
}

static gboolean read_levels(PtBackbone *base, JsonObject *forecasting) {
  JsonArray *levels = pt_json_array(forecasting, "quantiles");
  guint count = levels ? json_array_get_length(levels) : 0;
  if (count < 1 || count > PT_MAX_LEVELS)
    return FALSE;
  base->n_levels = (int)count;
  for (int i = 0; i < base->n_levels; i++) {
    base->levels[i] = pt_json_node_number(json_array_get_element(levels, i));
    if (!(base->levels[i] > (i ? base->levels[i - 1] : 0) && base->levels[i] < 1))
      return FALSE;
  }
  return TRUE;
}

void pt_chronos_configure(PtChronos *self, PtJsonReader config, gboolean flags) {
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
  patching->arcsinh = pt_json_boolean(forecasting, "use_arcsinh", flags);

  pt_chronos_require(config,
                     pt_json_int(forecasting, "output_patch_size", 0, 1, 1024) == patching->size,
                     "the input and output patch sizes must be equal");
  pt_chronos_require(config, pt_json_boolean(forecasting, "use_reg_token", flags),
                     "\"use_reg_token\" must be true");
  pt_chronos_require(config, self->head_width % 2 == 0, "\"d_kv\" must be even");
  pt_chronos_require(config, read_levels(&self->base, forecasting.object),
                     "\"quantiles\" must list ascending levels between 0 and 1");
}

/* The shape of a sublayer's first weight. It borrows the name of the sublayer's norm. */
static PtLinearShape entry(const PtChronos *self, int outputs, const PtName *norm) {
  return (PtLinearShape){outputs,         self->base.width, FALSE,
                         self->precision, norm->text,       self->epsilon};
}

void pt_chronos_load_attention(const PtChronos *self, PtLoader *loader, PtChronosBlock *block,
                               PtSublayer sublayer, PtName name, gboolean apart) {
  int width = self->base.width, inner = self->heads * self->head_width;
  PtName norm = pt_name("%s.layer_norm", name.text);
  PtLinearShape in = entry(self, inner, &norm);
  PtLinearShape out = {width, inner, .precision = self->precision};
  PtName module = pt_name("%s.self_attention", name.text);
  PtName values = pt_name("%s.v", module.text), output = pt_name("%s.o", module.text);
  PtMultiHead *layer = sublayer == PT_IN_TIME ? &block->time : &block->group;

  layer->heads = (PtHeads){self->heads, self->head_width, 1};
  layer->query = apart ? pt_load_stack(loader, module, "q", in) : NULL;
  layer->memory = pt_load_stack(loader, module, apart ? "k,v" : "q,k,v", in);
  layer->output = pt_load_weight(loader, output, out);
  if (sublayer == PT_IN_GROUP)
    block->alone = block->live ? pt_load_weight(loader, values, in)
                               : pt_load_product(loader, output, values, in);
}

void pt_chronos_load_feed_forward(const PtChronos *self, PtLoader *loader, PtChronosBlock *block,
                                  PtName name) {
  PtName norm = pt_name("%s.layer_norm", name.text);
  PtFeedForwardSource source = {
      .hidden = pt_name("%s.mlp.wi", name.text),
      .output = pt_name("%s.mlp.wo", name.text),
      .shape = entry(self, self->hidden_width, &norm),
      .outputs = self->base.width,
      .output_precision = self->precision,
      .activation = self->activation,
      .norm = norm,
      .negligible = NEGLIGIBLE_IN_BLOCK,
  };
  block->feed_forward = pt_load_feed_forward(loader, &source);
}

/* These blocks are f32, but for their large layer, which is slow to read and is bf16 in a narrower
 * model: an embedding's output or, where the CPU multiplies bf16, a head's hidden layer. */
PtResidualBlock pt_chronos_load_residual_block(const PtChronos *self, PtLoader *loader,
                                               const char *name, int inputs, int outputs,
                                               const char *norm) {
  PtPrecision large = MIN(self->precision, PT_PRECISION_BF16);
  PtFeedForwardSource source = {
      .hidden = pt_name("%s.hidden_layer", name),
      .output = pt_name("%s.output_layer", name),
      .shape = {self->hidden_width, inputs, TRUE,
                .precision = norm && loader->device->target->bf16 ? large : PT_PRECISION_F32},
      .outputs = outputs,
      .output_precision = norm ? PT_PRECISION_F32 : large,
      .activation = self->activation,
      .norm = pt_name("%s", norm ? norm : ""),
      .negligible = norm ? NEGLIGIBLE_IN_HEAD : 0,
  };
  PtResidualBlock block = {.main = pt_load_feed_forward(loader, &source)};
  block.shortcut =
      pt_load_weight(loader, pt_name("%s.residual_layer", name),
                     (PtLinearShape){outputs, inputs, TRUE, .precision = PT_PRECISION_F32});
  return block;
}

static PtName block_group(const PtBackbone *base, int number) {
  if (number < pt_backbone_split(base))
    return pt_name("encoder");
  return number == base->n_blocks - 1 ? pt_name("last")
                                      : pt_name("decoder.%d", number - pt_backbone_split(base));
}

static void load_block(const PtChronos *self, PtLoader *loader, int number, PtName name) {
  PtChronosBlock *block = self->blocks + number;
  pt_loader_enter(loader, block_group(&self->base, number).text, name.text,
                  number >= pt_backbone_split(&self->base));
  block->live = loader->live;
  for (PtSublayer sublayer = PT_IN_TIME; sublayer <= PT_IN_GROUP; sublayer++)
    pt_chronos_load_attention(self, loader, block, sublayer, pt_name("%s.%d", name.text, sublayer),
                              sublayer == PT_IN_TIME && number == self->base.n_blocks - 1);
  pt_chronos_load_feed_forward(self, loader, block, pt_name("%s.%d", name.text, PT_FEED_FORWARD));
}

void pt_chronos_load(PtChronos *self, PtLoader *loader, PtChronosAdditions additions,
                     PtProgress progress) {
  const PtBackbone *base = &self->base;
  const char *final_norm = "encoder.final_layer_norm";
  pt_loader_forbid(loader, pt_name("encoder.block.%d.layer.0.layer_norm", base->n_blocks),
                   pt_name("more than %d blocks", base->n_blocks));
  if (loader->error)
    return;

  pt_loader_enter(loader, "embedding", "input_patch_embedding", FALSE);
  self->special_tokens = pt_load_tensor(loader, pt_name("shared"), 2, base->width);
  self->embedding = pt_chronos_load_residual_block(self, loader, "input_patch_embedding",
                                                   3 * base->patching.size, base->width, NULL);
  if (additions.embedding)
    additions.embedding(self, loader);
  self->blocks = g_new0(PtChronosBlock, base->n_blocks);
  for (int i = 0; i < base->n_blocks && !loader->error; i++) {
    PtName name = pt_name("encoder.block.%d.layer", i);
    load_block(self, loader, i, name);
    if (additions.block)
      additions.block(self, loader, i, name);
    pt_progress_report(progress, "Loading weights", i + 1, base->n_blocks);
  }
  pt_loader_enter(loader, "head", "output_patch_embedding", TRUE);
  self->final_gain = pt_load_tensor(loader, pt_name("%s", final_norm), 1, base->width);
  self->head = pt_chronos_load_residual_block(self, loader, "output_patch_embedding", base->width,
                                              base->n_levels * base->patching.size, final_norm);
  self->rotary = pt_rotary_table(base->device, pt_patching_max_tokens(&base->patching),
                                 self->head_width, self->theta);
}

void pt_chronos_block_clear(PtChronosBlock *block) {

  pt_multi_head_clear(&block->time);
  pt_multi_head_clear(&block->group);
  pt_weight_unref(block->alone);
  pt_feed_forward_clear(&block->feed_forward);
}

void pt_chronos_clear(PtChronos *self) {
  for (int i = 0; self->blocks && i < self->base.n_blocks; i++)
    pt_chronos_block_clear(self->blocks + i);
  pt_residual_block_clear(&self->embedding);
  pt_residual_block_clear(&self->head);
  pt_tensor_unref(self->special_tokens);
  pt_tensor_unref(self->rotary);
  pt_tensor_unref(self->final_gain);
  g_free(self->blocks);
}
