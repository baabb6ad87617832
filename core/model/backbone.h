/* A pretrained forecaster, as a table of functions. Stages never name a particular one. */
#pragma once

#include "core/json.h"
#include "core/model/loader.h"
#include "core/model/tokens.h"
#include "core/views/kinds.h"

#define PT_MAX_LEVELS 1024

typedef struct PtBackbone PtBackbone;

/* What is best done around a backbone. */
typedef struct {
  guint views;               /* PtViewKind: those that improve its forecasts */
  gboolean views_by_default; /* as in its makers' library */
  int batch_rows;            /* who learns from whom, under cross-learning */
} PtCustoms;

/* What is made of the steps of a horizon. */
typedef enum { PT_TOTAL_NONE, PT_TOTAL_SUM, PT_TOTAL_MAX, PT_TOTAL_MIN } PtTotal;

typedef struct {
  const char *name;
  PtCustoms customs;
  gboolean (*recognises)(JsonObject *config);
  /* Whether int8 is known to cost such a model no accuracy. NULL means that it is not. */
  gboolean (*bears_int8)(JsonObject *config);
  /* Both fail through `loader->error`. */
  PtBackbone *(*load)(PtJsonReader config, PtLoader *loader, PtPrecision precision,
                      PtProgress progress);
  void (*free)(PtBackbone *self);

  /* The states [tokens, width] that enter block 0. */
  PtTensor *(*embed)(const PtBackbone *self, const PtTokens *tokens);
  /* Runs blocks `first` to `end` - 1 over every token. */
  PtTensor *(*run)(const PtBackbone *self, const PtTensor *states, const PtTokens *tokens,
                   int first, int end);
  /* Runs the blocks from `first` on, and the head, for `tokens->forecasts`. A row of the result
   * holds the scaled values of one patch, level by level. */
  PtTensor *(*read_out)(const PtBackbone *self, const PtTensor *states, const PtTokens *tokens,
                        int first);
  /* The same for a total, if the backbone `has_totals`. A row of the result holds the scaled levels
   * of one row's total; for a sum, of the mean. It has no gradient. */
  PtTensor *(*read_total)(const PtBackbone *self, const PtTensor *states, const PtTokens *tokens,
                          int first, PtTotal total);
} PtBackboneClass;

struct PtBackbone {
  const PtBackboneClass *class;
  PtDevice *device;
  PtPatching patching;
  int width, n_blocks;
  gboolean has_totals;
  int n_levels;
  double levels[PT_MAX_LEVELS]; /* ascending */
};

extern const PtBackboneClass pt_chronos2_class, pt_chronos3_class;

/* The steps that one pass can forecast. */
static inline int pt_backbone_reach(const PtBackbone *backbone) {
  return backbone->patching.size * backbone->patching.max_future;
}

/* The encoder is the first two thirds of the blocks, and the decoder the rest. */
static inline int pt_backbone_split(const PtBackbone *backbone) {
  return 2 * backbone->n_blocks / 3;
}
