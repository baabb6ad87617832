#include "core/text/bert.h"

#include "core/json.h"
#include "core/model/loader.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "core/tensor/rows.h"
#include "core/text/wordpiece.h"

#include <math.h>

/* Raise this when loading derives other weights from the same checkpoint. */
#define LOADER_VERSION "bert 1"

/* A batch takes texts until it has this many tokens. */
#define BATCH_TOKENS 1024

typedef struct {
  PtTensor *gain, *bias;
} Norm;

typedef struct {
  PtMultiHead attention;
  PtFeedForward feed_forward;
  Norm after_attention, after_feed_forward;
} Block;

struct PtBert {
  PtDevice *device;
  PtPrecision precision;
  int width, hidden_width, heads, n_blocks, n_words, n_positions, n_types;
  float epsilon;
  PtActivation activation;

  PtWordPiece *tokenizer;
  PtTensor *words, *positions, *types;
  Norm after_embedding;
  Block *blocks;
};

/* Texts packed end to end, a row for each token. */
typedef struct {
  GArray *words, *positions, *types; /* rows of the embeddings */
  GArray *means;                     /* PtTerm, from tokens to their texts */
  PtAttentionPlan *plan;
  int n_texts;
} Batch;

static Batch batch_new(void) {
  return (Batch){
      .words = g_array_new(FALSE, FALSE, sizeof(int)),
      .positions = g_array_new(FALSE, FALSE, sizeof(int)),
      .types = g_array_new(FALSE, TRUE, sizeof(int)),
      .means = pt_terms_new(),
      .plan = pt_attention_plan_new(),
  };
}

static void batch_clear(Batch *batch) {
  g_array_unref(batch->words);
  g_array_unref(batch->positions);
  g_array_unref(batch->types);
  g_array_unref(batch->means);
  pt_attention_plan_unref(batch->plan);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static void batch_add(Batch *batch, const GArray *ids) {
  int first = (int)batch->words->len, count = (int)ids->len;
  g_autofree PtMember *members = g_new(PtMember, count);
  for (int i = 0; i < count; i++) {
    members[i] = (PtMember){first + i, i};
    g_array_append_val(batch->positions, i);
    pt_terms_add(batch->means, batch->n_texts, first + i, 1 / (float)count);
  }
  g_array_append_vals(batch->words, ids->data, count);
  g_array_set_size(batch->types, first + count);
  pt_attention_plan_add(batch->plan, members, count, members, count);
  batch->n_texts++;
}

/* CLBlast chooses its order of summation by the size of a product, so there a text goes alone. */
static gboolean is_full(const PtBert *self, const Batch *batch) {
  return batch->words->len >= (self->device->target->clblast ? 1 : BATCH_TOKENS);
}

/* Takes `x`. */
static PtTensor *normalise(const PtBert *self, Norm norm, PtTensor *x) {
  pt_tensor_replace(&x, pt_layer_norm(x, norm.gain, norm.bias, self->epsilon));
  return x;
}

static PtTensor *embed_tokens(const PtBert *self, const Batch *batch) {
  g_autoptr(PtTensor) words = pt_gather(self->words, NULL, batch->words);
  g_autoptr(PtTensor) types = pt_gather(self->types, NULL, batch->types);
  g_autoptr(PtTensor) positions = pt_gather(self->positions, NULL, batch->positions);
  g_autoptr(PtTensor) typed = pt_add(words, types, 1);
  return normalise(self, self->after_embedding, pt_add(typed, positions, 1));
}

static PtTensor *run_block(const PtBert *self, const Block *block, const PtTensor *x,
                           const PtAttentionPlan *plan) {
  g_autoptr(PtTensor) y = normalise(self, block->after_attention,
                                    pt_multi_head(&block->attention, x, x, plan, NULL, x));
  return normalise(self, block->after_feed_forward, pt_feed_forward(&block->feed_forward, y, y));
}

static gboolean run_batch(const PtBert *self, Batch *batch, GPtrArray *vectors, GError **error) {
  pt_attention_plan_finish(batch->plan, self->device);
  g_autoptr(PtTensor) x = embed_tokens(self, batch);
  for (int i = 0; i < self->n_blocks; i++)
    pt_tensor_replace(&x, run_block(self, self->blocks + i, x, batch->plan));
  pt_tensor_replace(&x, pt_mix(x, batch->means, batch->n_texts, NULL));
  g_autoptr(GBytes) bytes = pt_tensor_read(x, error);
  if (!bytes)
    return FALSE;
  const float *means = g_bytes_get_data(bytes, NULL);
  for (int i = 0; i < batch->n_texts * self->width; i++)
    if (!isfinite(means[i]))
      return pt_fail(error, PT_ERROR_MODEL,
                     "the text encoder gives values that are not finite; fetch its weights again");
  for (gsize i = 0; i < (gsize)batch->n_texts; i++)
    g_ptr_array_add(vectors, g_bytes_new(means + i * self->width, self->width * sizeof(float)));
  return TRUE;
}

GPtrArray *pt_bert_embed(const PtBert *self, const GPtrArray *texts, GError **error) {
  g_autoptr(GPtrArray) vectors = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  while (vectors->len < texts->len) {
    g_auto(Batch) batch = batch_new();
    for (guint i = vectors->len; i < texts->len && !is_full(self, &batch); i++) {
      g_autoptr(GArray) ids = pt_word_piece_encode(self->tokenizer, texts->pdata[i]);
      batch_add(&batch, ids);
    }
    if (!run_batch(self, &batch, vectors, error))
      return NULL;
  }
  return g_steal_pointer(&vectors);
}

int pt_bert_width(const PtBert *self) {
  return self->width;
}

/* Returns what is wrong with a config whose members are each in range, or NULL. */
static const char *read_config(PtBert *self, PtJsonReader config) {
  if (!g_str_equal(pt_json_string(config, "model_type", ""), "bert"))
    return "\"model_type\" must be bert; give other models' vectors with vectors=FILE";
  self->width = pt_json_int(config, "hidden_size", 768, 1, PT_MAX_TEXT_WIDTH);
  self->hidden_width = pt_json_int(config, "intermediate_size", 3072, 1, PT_MAX_TEXT_WIDTH);
  self->heads = pt_json_int(config, "num_attention_heads", 12, 1, 1024);
  self->n_blocks = pt_json_int(config, "num_hidden_layers", 12, 1, 1024);
  self->n_words = pt_json_int(config, "vocab_size", 30522, 1, 1 << 22);
  self->n_positions = pt_json_int(config, "max_position_embeddings", 512, 2, 1 << 14);
  self->n_types = pt_json_int(config, "type_vocab_size", 2, 1, 1024);
  self->epsilon = (float)pt_json_number(config, "layer_norm_eps", 1e-12, 0, 1);
  if (!pt_activation_parse(pt_json_string(config, "hidden_act", "gelu"), &self->activation))
    return "\"hidden_act\" must be relu, gelu, gelu_new or silu";
  if (!g_str_equal(pt_json_string(config, "position_embedding_type", "absolute"), "absolute"))
    return "\"position_embedding_type\" must be absolute";
  if (self->width % self->heads != 0 || self->width / self->heads > PT_MAX_HEAD_WIDTH)
    return "\"hidden_size\" must divide into heads of at most " G_STRINGIFY(PT_MAX_HEAD_WIDTH);
  return NULL;
}

static gboolean pools_by_mean(PtJsonReader config) {
  static const char *const others[] = {
      "pooling_mode_cls_token", "pooling_mode_max_tokens", "pooling_mode_mean_sqrt_len_tokens",
      "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"};
  for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
    if (pt_json_boolean(config, others[i], FALSE))
      return FALSE;
  return g_str_equal(pt_json_string(config, "pooling_mode", "mean"), "mean");
}

static gboolean check_pooling(const char *folder, GError **error) {
  g_autofree char *path = g_build_filename(folder, "1_Pooling", "config.json", NULL);
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr(JsonObject) config = pt_json_load(path, error);
  g_autoptr(GError) malformed = NULL;
  return config &&
         ((pools_by_mean((PtJsonReader){config, path, &malformed}) && !malformed) ||
          pt_fail(error, PT_ERROR_MODEL,
                  "%s: the pooling must be the mean; give other models' vectors with vectors=FILE",
                  path));
}

static Norm load_norm(const PtBert *self, PtLoader *loader, PtName parent) {
  PtName name = pt_name("%s.LayerNorm", parent.text);
  Norm norm = {.gain = pt_load_tensor(loader, name, 1, self->width)};
  norm.bias = pt_load_bias(loader, name, self->width);
  return norm;
}

static void load_block(const PtBert *self, PtLoader *loader, Block *block, PtName layer) {
  int head_width = self->width / self->heads;
  PtLinearShape square = {self->width, self->width, TRUE, .precision = self->precision};
  block->attention.heads = (PtHeads){self->heads, head_width, 1 / sqrtf((float)head_width)};
  block->attention.memory =
      pt_load_stack(loader, pt_name("%s.attention.self", layer.text), "query,key,value", square);
  block->attention.output =
      pt_load_weight(loader, pt_name("%s.attention.output.dense", layer.text), square);
  block->after_attention = load_norm(self, loader, pt_name("%s.attention.output", layer.text));
  PtFeedForwardSource source = {
      .hidden = pt_name("%s.intermediate.dense", layer.text),
      .output = pt_name("%s.output.dense", layer.text),
      .shape = {self->hidden_width, self->width, TRUE, .precision = self->precision},
      .outputs = self->width,
      .output_precision = self->precision,
      .activation = self->activation,
  };
  block->feed_forward = pt_load_feed_forward(loader, &source);
  block->after_feed_forward = load_norm(self, loader, pt_name("%s.output", layer.text));
}

/* A checkpoint that was saved with a task's head has the encoder under "bert". */
static void load_weights(PtBert *self, PtLoader *loader, PtProgress progress) {
  const char *root =
      g_hash_table_contains(loader->file->arrays, "bert.embeddings.LayerNorm.bias") ? "bert." : "";
  self->words = pt_load_tensor(loader, pt_name("%sembeddings.word_embeddings", root), self->n_words,
                               self->width);
  self->positions = pt_load_tensor(loader, pt_name("%sembeddings.position_embeddings", root),
                                   self->n_positions, self->width);
  self->types = pt_load_tensor(loader, pt_name("%sembeddings.token_type_embeddings", root),
                               self->n_types, self->width);
  self->after_embedding = load_norm(self, loader, pt_name("%sembeddings", root));
  self->blocks = g_new0(Block, self->n_blocks);
  for (int i = 0; i < self->n_blocks && !loader->error; i++) {
    load_block(self, loader, self->blocks + i, pt_name("%sencoder.layer.%d", root, i));
    pt_progress_report(progress, "Packing the text encoder", i + 1, self->n_blocks);
  }
}

static gboolean load_checkpoint(PtBert *self, const char *folder, PtProgress progress,
                                GError **error) {
  g_autofree char *path = g_build_filename(folder, "model.safetensors", NULL);
  g_autoptr(PtSafetensors) file = pt_safetensors_open(path, error);
  if (!file)
    return FALSE;
  PtName recipe =
      pt_name(LOADER_VERSION " %d %d %d", self->width, self->hidden_width, (int)self->activation);
  g_autoptr(PtPackCache) cache =
      pt_pack_cache_open(self->device, path, pt_precision_name(self->precision), recipe.text);
  PtLoader loader = {.device = self->device, .file = file, .cache = cache};
  load_weights(self, &loader, progress);
  if (loader.error) {
    g_propagate_error(error, loader.error);
    return FALSE;
  }
  pt_pack_cache_save(cache);
  return TRUE;
}

static gboolean load_config(PtBert *self, const char *folder, GError **error) {
  g_autofree char *path = g_build_filename(folder, "config.json", NULL);
  g_autoptr(JsonObject) config = pt_json_load(path, error);
  if (!config)
    return FALSE;
  GError *failure = NULL;
  const char *fault = read_config(self, (PtJsonReader){config, path, &failure});
  if (!failure)
    return !fault || pt_fail(error, PT_ERROR_MODEL, "%s: %s", path, fault);
  g_propagate_error(error, failure);
  return FALSE;
}

PtBert *pt_bert_load(const char *folder, PtDevice *device, PtPrecision precision,
                     PtProgress progress, GError **error) {
  g_autoptr(PtBert) self = g_new0(PtBert, 1);
  self->device = device;
  self->precision = precision;
  if (!load_config(self, folder, error) || !check_pooling(folder, error))
    return NULL;
  self->tokenizer = pt_word_piece_load(folder, self->n_words, self->n_positions, error);
  return self->tokenizer && load_checkpoint(self, folder, progress, error) ? g_steal_pointer(&self)
                                                                           : NULL;
}

static void norm_clear(Norm *norm) {
  pt_tensor_unref(norm->gain);
  pt_tensor_unref(norm->bias);
}

void pt_bert_free(PtBert *self) {
  for (int i = 0; self->blocks && i < self->n_blocks; i++) {
    Block *block = self->blocks + i;
    pt_multi_head_clear(&block->attention);
    pt_feed_forward_clear(&block->feed_forward);
    norm_clear(&block->after_attention);
    norm_clear(&block->after_feed_forward);
  }
  g_free(self->blocks);
  norm_clear(&self->after_embedding);
  pt_tensor_unref(self->words);
  pt_tensor_unref(self->positions);
  pt_tensor_unref(self->types);
  g_clear_pointer(&self->tokenizer, pt_word_piece_free);
  g_free(self);
}
