/* Layers that find their weights by name in a model's store, so that a stage holds no state.
 *
 *   PtScope scope = pt_scope(model->store, "context", "mymodule");
 *   y = pt_dense(scope, "project", x, 64);     the parameters mymodule.project.weight and .bias
 *
 * Training creates the weights that are missing. Otherwise the result carries an error. */
#pragma once

#include "core/model/loader.h"

typedef struct {
  PtStore *store;
  const char *group; /* what trainsink's `learn` calls these parameters */
  PtName prefix;
} PtScope;

PtScope pt_scope(PtStore *store, const char *group, const char *prefix);
PtScope pt_scope_enter(PtScope scope, const char *name);

/* The parameter that `wanted` names within the scope, and in its group. */
PtTensor *pt_scope_claim(PtScope scope, PtClaim wanted);

/* pt_store_measure() within the scope. */
PtTensor **pt_scope_measure(PtScope scope, const char *name);

/* A linear layer with a bias. pt_dense_zero()'s starts as zero. */
PtTensor *pt_dense(PtScope scope, const char *name, const PtTensor *x, int outputs);
PtTensor *pt_dense_zero(PtScope scope, const char *name, const PtTensor *x, int outputs);

/* A matrix whose rows pt_mix() looks up. It starts as zero. */
PtTensor *pt_lookup_table(PtScope scope, const char *name, int rows, int columns);

/* A layer norm with a gain and a bias. */
PtTensor *pt_normed(PtScope scope, const char *name, const PtTensor *x);

/* Two linear layers around a ReLU, plus `residual` unless it is NULL. */
PtTensor *pt_perceptron(PtScope scope, const char *name, const PtTensor *x, int hidden, int outputs,
                        const PtTensor *residual);

/* Heads of about 64 channels that fill `width`. */
PtHeads pt_heads_of(int width);

/* One pre-norm transformer layer: attention within `x` by `own`; attention to `memory` by `across`,
 * unless those are NULL; and a perceptron four times as wide. */
PtTensor *pt_transformer_layer(PtScope scope, const PtTensor *x, const PtAttentionPlan *own,
                               const PtTensor *memory, const PtAttentionPlan *across);
