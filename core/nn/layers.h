/* Layers that several models share. Each is a plain struct of weights, and owns them. */
#pragma once

#include "core/tensor/attention.h"
#include "core/tensor/linear.h"
#include "core/tensor/norm.h"
#include "core/tensor/turning.h"

typedef struct {
  PtWeight *hidden, *output;
  PtActivation activation;
} PtFeedForward;

/* output(activation(hidden(x))) + residual. `residual` may be NULL. */
PtTensor *pt_feed_forward(const PtFeedForward *layer, const PtTensor *x, const PtTensor *residual);
void pt_feed_forward_clear(PtFeedForward *layer);

/* A feed-forward layer beside a linear one. */
typedef struct {
  PtFeedForward main;
  PtWeight *shortcut;
} PtResidualBlock;

PtTensor *pt_residual_block(const PtResidualBlock *layer, const PtTensor *x);
void pt_residual_block_clear(PtResidualBlock *layer);

typedef struct {
  PtWeight *query;  /* NULL if rows only ever attend among themselves */
  PtWeight *memory; /* keys and values, after the queries if those have no weight of their own */
  PtWeight *output;
  PtHeads heads;
} PtMultiHead;

/* Rows of `x` attend to rows of `memory`; `residual` is added. `rotary` may be NULL. */
PtTensor *pt_multi_head(const PtMultiHead *layer, const PtTensor *x, const PtTensor *memory,
                        const PtAttentionPlan *plan, const PtTensor *rotary,
                        const PtTensor *residual);

/* The same, with queries and keys that pass through pt_turn_heads(). */
PtTensor *pt_multi_head_turned(const PtMultiHead *layer, const PtTensor *x, const PtTensor *memory,
                               const PtAttentionPlan *plan, const PtTurning *turning,
                               const PtTensor *residual);
void pt_multi_head_clear(PtMultiHead *layer);
