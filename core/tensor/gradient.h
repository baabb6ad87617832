/* Reverse-mode differentiation.
 *
 * A tensor that needs a gradient references the operation that made it. The graph is as immutable
 * as the tensors, and lives as long as its last result. */
#pragma once

#include "core/tensor/tensor.h"

#define PT_MAX_INPUTS 4

typedef struct {
  const PtTensor *of[PT_MAX_INPUTS]; /* any may be NULL */
} PtInputs;

/* Given the gradient `dy` of its result `y`, an operation sets `d[i]` for each input that needs
 * one. It may set others too. */
typedef void (*PtBackward)(const PtTensor *y, const PtTensor *dy, PtTensor **d);

struct PtNode {
  PtBackward backward;
  PtInputs inputs;
  guint versions; /* the sum of the inputs' at the time */
  GThread *thread;
  gpointer saved; /* or NULL */
  GDestroyNotify clear_saved;
};

static inline gboolean pt_needs_gradient(const PtTensor *tensor) {
  return tensor && (tensor->node || tensor->learns);
}

/* Notes how the new tensor `y` was made, if an input needs a gradient, and returns it. */
PtTensor *pt_record(PtTensor *y, PtBackward backward, PtInputs inputs);

/* Room for whatever else backward needs, zeroed; NULL if `y` was not recorded. */
#define pt_save(y, Type, clear) ((Type *)pt_node_save(y, sizeof(Type), (GDestroyNotify)(clear)))
gpointer pt_node_save(PtTensor *y, gsize size, GDestroyNotify clear);
void pt_node_free(PtNode *node);

/* For a backward pass whose one kernel fills in several of `d`: they all fail if the first did. */
void pt_inherit_failure(PtTensor **d);

/* The same values, through which no gradient flows. */
PtTensor *pt_detach(const PtTensor *x);

/* Whether `y` was made on this thread, from weights that have not changed since. */
gboolean pt_is_fresh(const PtTensor *y);

/* Adds the gradient of `weight` times the 1 x 1 `loss` to `gradients`, which maps each tensor that
 * learns to a reference to its gradient. */
void pt_backward(const PtTensor *loss, float weight, GHashTable *gradients);
GHashTable *pt_gradients_new(void);
