#include "core/tensor/gradient.h"

#include "core/tensor/mix.h"
#include "opencl/launch.h"

static guint sum_versions(const PtInputs *inputs) {
  guint sum = 0;
  for (int i = 0; i < PT_MAX_INPUTS; i++)
    sum += inputs->of[i] ? inputs->of[i]->version : 0;
  return sum;
}

PtTensor *pt_record(PtTensor *y, PtBackward backward, PtInputs inputs) {
  gboolean needed = FALSE;
  for (int i = 0; i < PT_MAX_INPUTS; i++)
    needed = needed || pt_needs_gradient(inputs.of[i]);
  if (!needed)
    return y;
  for (int i = 0; i < PT_MAX_INPUTS; i++)
    pt_tensor_ref(inputs.of[i]);
  y->node = g_new(PtNode, 1);
  *y->node = (PtNode){backward, inputs, sum_versions(&inputs), g_thread_self(), NULL, NULL};
  return y;
}

gpointer pt_node_save(PtTensor *y, gsize size, GDestroyNotify clear) {
  if (!y->node)
    return NULL;
  y->node->clear_saved = clear;
  return y->node->saved = g_malloc0(size);
}

void pt_node_free(PtNode *node) {
  for (int i = 0; i < PT_MAX_INPUTS; i++)
    pt_tensor_unref((PtTensor *)node->inputs.of[i]);
  if (node->clear_saved)
    node->clear_saved(node->saved);
  g_free(node->saved);
  g_free(node);
}

void pt_inherit_failure(PtTensor **d) {
  for (int i = 1; i < PT_MAX_INPUTS; i++)
    if (d[i])
      pt_launch_inherit(d[i]->buffer, d[0]->buffer);
}

PtTensor *pt_detach(const PtTensor *x) {
  return pt_tensor_take(pt_buffer_ref(x->buffer), x->rows, x->columns);
}

static void visit(const PtTensor *y, GHashTable *seen, GPtrArray *order) {
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(const PtTensor *));
  g_array_append_val(path, y);
  while (path->len > 0) {
    const PtTensor *top = g_array_index(path, const PtTensor *, path->len - 1), *next = NULL;
    for (int i = 0; i < PT_MAX_INPUTS && !next; i++) {
      const PtTensor *input = top->node->inputs.of[i];
      next = input && input->node && g_hash_table_add(seen, (gpointer)input) ? input : NULL;
    }
    if (next) {
      g_array_append_val(path, next);
    } else {
      g_ptr_array_add(order, (gpointer)top);
      g_array_set_size(path, path->len - 1);
    }
  }
}

/* The recorded tensors behind `y`, each after its inputs. */
static GPtrArray *list_graph(const PtTensor *y) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  GPtrArray *order = g_ptr_array_new();
  if (y->node)
    visit(y, seen, order);
  return order;
}

gboolean pt_is_fresh(const PtTensor *y) {
  g_autoptr(GPtrArray) graph = list_graph(y);
  for (guint i = 0; i < graph->len; i++) {
    const PtNode *node = ((const PtTensor *)graph->pdata[i])->node;
    if (node->thread != g_thread_self() || node->versions != sum_versions(&node->inputs))
      return FALSE;
  }
  return TRUE;
}

GHashTable *pt_gradients_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pt_tensor_unref);
}

/* Operations on gradients may have recorded themselves, so each is detached. */
static void accumulate(GHashTable *gradients, const PtTensor *x, const PtTensor *dx) {
  g_autoptr(PtTensor) plain = pt_detach(dx);
  g_hash_table_insert(gradients, (gpointer)x, pt_add(g_hash_table_lookup(gradients, x), plain, 1));
}

void pt_backward(const PtTensor *loss, float weight, GHashTable *gradients) {
  g_autoptr(GPtrArray) graph = list_graph(loss);
  g_autoptr(GHashTable) pending = pt_gradients_new();
  g_hash_table_insert(pending, (gpointer)loss,
                      pt_tensor_upload(pt_tensor_device(loss), &weight, 1, 1));
  for (guint left = graph->len; left > 0; left--) {
    const PtTensor *y = graph->pdata[left - 1], *dy = g_hash_table_lookup(pending, y);
    PtTensor *d[PT_MAX_INPUTS] = {0};
    if (dy)
      y->node->backward(y, dy, d);
    g_hash_table_remove(pending, y);
    for (int i = 0; i < PT_MAX_INPUTS; i++) {
      const PtTensor *x = y->node->inputs.of[i];
      if (d[i] && pt_needs_gradient(x))
        accumulate(x->learns ? gradients : pending, x, d[i]);
      pt_tensor_unref(d[i]);
    }
  }
}
