/* What the generations of Chronos share: blocks of attention along time, attention across the rows
 * of a group, and a feed-forward layer, each behind an RMS norm, between two residual blocks. */
#pragma once

#include "core/model/backbone.h"

/* Checkpoints number a block's sublayers in this order. */
typedef enum { PT_IN_TIME, PT_IN_GROUP, PT_FEED_FORWARD, PT_SUBLAYERS } PtSublayer;

typedef struct {

  PtMultiHead time, group;
  /* Group attention for a group of one, whose softmax is 1: W_o W_v, or W_v in a live block. */
  PtWeight *alone;
  gboolean live;
  PtFeedForward feed_forward;
} PtChronosBlock;

typedef struct {
  PtBackbone base;
  int heads, head_width, hidden_width;
  float epsilon;
  double theta;
  PtActivation activation;
  PtPrecision precision; /* of the blocks' products */

  PtResidualBlock embedding, head;
  PtTensor *special_tokens, *rotary, *final_gain;
  PtChronosBlock *blocks;
} PtChronos;

/* Loading (chronosload.c). All of these fail through the loader's error, which is the config's. */

/* Reads what every config has. `flags` is what its absent switches count as. */
void pt_chronos_configure(PtChronos *self, PtJsonReader config, gboolean flags);

/* Refuses the config unless `holds`. */
void pt_chronos_require(PtJsonReader config, gboolean holds, const char *rule);

/* For weights that a generation adds. Each is called while the loader is in that part. */
typedef struct {
  void (*embedding)(PtChronos *self, PtLoader *loader);
  void (*block)(PtChronos *self, PtLoader *loader, int number, PtName name);
} PtChronosAdditions;

void pt_chronos_load(PtChronos *self, PtLoader *loader, PtChronosAdditions additions,
                     PtProgress progress);
void pt_chronos_clear(PtChronos *self);

/* One sublayer, called `name`. With `apart`, queries may come from other tokens than keys do. */
void pt_chronos_load_attention(const PtChronos *self, PtLoader *loader, PtChronosBlock *block,
                               PtSublayer sublayer, PtName name, gboolean apart);
void pt_chronos_load_feed_forward(const PtChronos *self, PtLoader *loader, PtChronosBlock *block,
                                  PtName name);
void pt_chronos_block_clear(PtChronosBlock *block);

/* `norm` names the norm before it, or is NULL. */
PtResidualBlock pt_chronos_load_residual_block(const PtChronos *self, PtLoader *loader,
                                               const char *name, int inputs, int outputs,
                                               const char *norm);

/* Running (chronos.c). */

/* One attention. Its weights norm their inputs. */
typedef struct {
  int block;
  PtSublayer sublayer;
  const PtMultiHead *layer;
  const PtAttentionPlan *plan;
  gboolean futures_only; /* only `tokens->futures` ask; in a group, only they answer too */
  const PtTensor *queries, *memory, *residual;
  const PtTensor *states; /* the latest that there are for every token */
} PtChronosAttention;

/* One walk through the blocks. Generations differ in how they attend. */
typedef struct PtChronosPass {
  const PtChronos *model;
  const PtTokens *tokens;
  PtTensor *(*attend)(const struct PtChronosPass *pass, const PtChronosAttention *attention);
} PtChronosPass;

/* Blocks `first` to `end` - 1, over every token. */
PtTensor *pt_chronos_run(const PtChronosPass *pass, const PtTensor *states, int first, int end);

/* The blocks from `first` on and the final norm, for `tokens->forecasts`. */
PtTensor *pt_chronos_finish(const PtChronosPass *pass, const PtTensor *states, int first);
