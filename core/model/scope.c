#include "core/model/scope.h"

#include "core/tensor/norm.h"

#include <math.h>

#define EPSILON 1e-5F
#define HEAD_WIDTH 64

PtScope pt_scope(PtStore *store, const char *group, const char *prefix) {
  return (PtScope){store, group, pt_name("%s", prefix)};
}

PtScope pt_scope_enter(PtScope scope, const char *name) {
  scope.prefix = pt_name("%s.%s", scope.prefix.text, name);
  return scope;
}

/* Two stages that claim one name in different shapes must not share it. */
PtTensor *pt_scope_claim(PtScope scope, PtClaim wanted) {
  PtName name = pt_name("%s.%s", scope.prefix.text, wanted.name);
  int rows = MAX(wanted.rows, 1);
  wanted.name = name.text;
  wanted.group = scope.group;
  PtTensor *tensor = pt_store_claim(scope.store, &wanted);
  if (tensor->rows == rows && tensor->columns == wanted.columns)
    return pt_tensor_ref(tensor);
  return pt_tensor_failed(scope.store->device, rows, wanted.columns,
                          g_error_new(PT_ERROR, PT_ERROR_PIPELINE,
                                      "two stages need \"%s\" in different shapes", name.text));
}

PtTensor **pt_scope_measure(PtScope scope, const char *name) {
  return pt_store_measure(scope.store, pt_scope_enter(scope, name).prefix.text);
}

static PtTensor *claim(PtScope scope, const char *part, int rows, int columns, PtStart start) {
  return pt_scope_claim(scope, (PtClaim){part, .rows = rows, .columns = columns, .start = start});
}

static PtWeight *find_weight(PtScope parent, const char *name, int inputs, int outputs,
                             PtStart start) {
  PtScope scope = pt_scope_enter(parent, name);
  PtName key = pt_name("%d %d %s", inputs, outputs, scope.prefix.text);
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&scope.store->lock);
  PtWeight *weight = g_hash_table_lookup(scope.store->weights, key.text);
  if (!weight) {
    g_autoptr(PtTensor) values = claim(scope, "weight", outputs, inputs, start);
    g_autoptr(PtTensor) bias = claim(scope, "bias", 0, outputs, PT_START_ZERO);
    weight = pt_weight_follow(&values, 1, bias, scope.store->precision);
    g_hash_table_insert(scope.store->weights, g_strdup(key.text), weight);
  }
  return weight;
}

static PtWeight *weight(PtScope scope, const char *name, int inputs, int outputs) {
  return find_weight(scope, name, inputs, outputs, PT_START_RANDOM);
}

PtTensor *pt_dense(PtScope scope, const char *name, const PtTensor *x, int outputs) {
  return pt_linear(x, weight(scope, name, x->columns, outputs), NULL);
}

PtTensor *pt_dense_zero(PtScope scope, const char *name, const PtTensor *x, int outputs) {
  return pt_linear(x, find_weight(scope, name, x->columns, outputs, PT_START_ZERO), NULL);
}

PtTensor *pt_lookup_table(PtScope scope, const char *name, int rows, int columns) {
  return claim(pt_scope_enter(scope, name), "weight", rows, columns, PT_START_ZERO);
}

PtTensor *pt_normed(PtScope scope, const char *name, const PtTensor *x) {
  g_autoptr(PtTensor) gain =
      claim(pt_scope_enter(scope, name), "weight", 0, x->columns, PT_START_ONE);
  g_autoptr(PtTensor) bias =
      claim(pt_scope_enter(scope, name), "bias", 0, x->columns, PT_START_ZERO);
  return pt_layer_norm(x, gain, bias, EPSILON);
}

PtTensor *pt_perceptron(PtScope scope, const char *name, const PtTensor *x, int hidden, int outputs,
                        const PtTensor *residual) {
  scope = pt_scope_enter(scope, name);
  PtFeedForward layer = {weight(scope, "hidden", x->columns, hidden),
                         weight(scope, "output", hidden, outputs), PT_ACTIVATION_RELU};
  return pt_feed_forward(&layer, x, residual);
}

PtHeads pt_heads_of(int width) {
  int each = MIN(width, HEAD_WIDTH);
  while (width % each != 0)
    each--;
  return (PtHeads){width / each, each, 1 / sqrtf((float)each)};
}

static PtTensor *attend(PtScope scope, const PtTensor *x, const PtTensor *memory,
                        const PtAttentionPlan *plan) {
  int width = x->columns;
  g_autoptr(PtTensor) normed = pt_normed(scope, "norm", x);
  PtMultiHead layer = {
      .query = memory ? weight(scope, "q", width, width) : NULL,
      .memory = memory ? weight(scope, "kv", memory->columns, 2 * width)
                       : weight(scope, "qkv", width, 3 * width),
      .output = weight(scope, "o", width, width),
      .heads = pt_heads_of(width),
  };
  return pt_multi_head(&layer, normed, memory ? memory : normed, plan, NULL, x);
}

PtTensor *pt_transformer_layer(PtScope scope, const PtTensor *x, const PtAttentionPlan *own,
                               const PtTensor *memory, const PtAttentionPlan *across) {
  g_autoptr(PtTensor) y = attend(pt_scope_enter(scope, "self"), x, NULL, own);
  if (memory)
    pt_tensor_replace(&y, attend(pt_scope_enter(scope, "cross"), y, memory, across));
  g_autoptr(PtTensor) normed = pt_normed(scope, "norm", y);
  return pt_perceptron(scope, "mlp", normed, 4 * x->columns, x->columns, y);
}
