/* Chronos-2 (arXiv 2510.15821): attention along time has rotary positions, and the head's output is
 * the quantiles themselves. */
#include "core/model/chronos.h"

#include "core/tensor/rows.h"

static PtTensor *attend(const PtChronosPass *pass, const PtChronosAttention *attention) {
  return pt_multi_head(attention->layer, attention->queries, attention->memory, attention->plan,
                       attention->sublayer == PT_IN_TIME ? pass->model->rotary : NULL,
                       attention->residual);
}

static PtTensor *embed(const PtBackbone *base, const PtTokens *tokens) {
  const PtChronos *self = (const PtChronos *)base;
  g_autoptr(PtTensor) patches = pt_residual_block(&self->embedding, tokens->patches);
  return pt_gather(patches, self->special_tokens, tokens->sources);
}

static PtTensor *run(const PtBackbone *base, const PtTensor *states, const PtTokens *tokens,
                     int first, int end) {
  PtChronosPass pass = {(const PtChronos *)base, tokens, attend};
  return pt_chronos_run(&pass, states, first, end);
}

static PtTensor *read_out(const PtBackbone *base, const PtTensor *states, const PtTokens *tokens,
                          int first) {
  PtChronosPass pass = {(const PtChronos *)base, tokens, attend};
  g_autoptr(PtTensor) x = pt_chronos_finish(&pass, states, first);
  return pt_residual_block(&pass.model->head, x);
}

static PtBackbone *load(PtJsonReader config, PtLoader *loader, PtPrecision precision,
                        PtProgress progress) {
  PtChronos *self = g_new(PtChronos, 1);
  *self = (PtChronos){.base = {.class = &pt_chronos2_class, .device = loader->device},
                      .precision = precision};
  pt_chronos_configure(self, config, FALSE);
  const char *activation = pt_json_string(config, "feed_forward_proj", "relu");
  pt_chronos_require(config, pt_activation_parse(activation, &self->activation),
                     "\"feed_forward_proj\" must be relu, gelu, gelu_new or silu");
  pt_chronos_load(self, loader, (PtChronosAdditions){0}, progress);
  return &self->base;
}

static void free_chronos2(PtBackbone *base) {
  pt_chronos_clear((PtChronos *)base);
  g_free(base);
}

/* Its "model_type" is "t5", like that of the older Chronos models, which have no output patches. */
static gboolean recognises(JsonObject *config) {
  g_autoptr(GError) ignored = NULL;
  JsonObject *forecasting = pt_json_object(config, "chronos_config");
  const char *type = pt_json_string((PtJsonReader){config, "", &ignored}, "model_type", "t5");
  return g_str_equal(type, "t5") && forecasting &&
         json_object_has_member(forecasting, "output_patch_size");
}

/* Rounding errors average out over the width, and it is the released one that was scored. */
static gboolean bears_int8(JsonObject *config) {
  g_autoptr(GError) ignored = NULL;
  return pt_json_int((PtJsonReader){config, "", &ignored}, "d_model", 0, 1, G_MAXINT) >= 768;
}

const PtBackboneClass pt_chronos2_class = {
    .name = "Chronos-2",
    .customs = {.views = PT_VIEW_MIRROR, .batch_rows = 256},
    .recognises = recognises,
    .bears_int8 = bears_int8,
    .load = load,
    .free = free_chronos2,
    .embed = embed,
    .run = run,
    .read_out = read_out,
};
