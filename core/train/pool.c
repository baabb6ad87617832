#include "core/train/pool.h"

#include "core/train/cluster.h"

/* A PtClaim, and then whether the parameter has a gradient, and new statistics. */
#define PARAMETER "(ssiiibbdbbb)"
#define BORROWED_PARAMETER "(&s&siiibbdbbb)"

static GVariant *report(PtStore *store, JsonObject *record, GHashTable *gradients) {
  GVariantBuilder numbers = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(sd)"));
  GVariantBuilder claims = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" PARAMETER));
  g_autoptr(GList) names = json_object_get_members(record);
  for (GList *name = names; name; name = name->next)
    g_variant_builder_add(&numbers, "(sd)", name->data,
                          json_object_get_double_member(record, name->data));
  g_autoptr(GPtrArray) parameters = pt_store_list(store);
  for (guint i = 0; i < parameters->len; i++) {
    const PtParameter *p = parameters->pdata[i];
    if (pt_parameter_changes(p))
      g_variant_builder_add(&claims, PARAMETER, p->name, p->claim.group, p->claim.rows,
                            p->claim.columns, p->claim.start, p->inherited, p->average != NULL,
                            p->claim.size, p->measured, g_hash_table_contains(gradients, p->tensor),
                            p->next != NULL);
  }
  return g_variant_new("(a(sd)a" PARAMETER ")", &numbers, &claims);
}

static void add_numbers(JsonObject *record, GVariant *news) {
  g_autoptr(GVariant) numbers = g_variant_get_child_value(news, 0);
  for (gsize i = 0; i < g_variant_n_children(numbers); i++) {
    const char *name;
    double value;
    g_variant_get_child(numbers, i, "(&sd)", &name, &value);
    json_object_set_double_member(
        record, name, value + json_object_get_double_member_with_default(record, name, 0));
  }
}

/* Layers claim their parameters as they run, so a rank whose windows had no events lacks some. Adds
 * the names of those with something to pool to `changed`. */
static void adopt_claims(PtModel *model, GVariant *news, GHashTable *changed) {
  g_autoptr(GVariant) claims = g_variant_get_child_value(news, 1);
  for (gsize i = 0; i < g_variant_n_children(claims); i++) {
    PtClaim claim = {0};
    gboolean inherited, has_gradient, has_next;
    g_variant_get_child(claims, i, BORROWED_PARAMETER, &claim.name, &claim.group, &claim.rows,
                        &claim.columns, &claim.start, &inherited, &claim.averaged, &claim.size,
                        &claim.measured, &has_gradient, &has_next);
    claim.backbone = inherited ? model->backbone_file : NULL;
    pt_store_claim(model->store, &claim);
    if (has_gradient || has_next)
      g_hash_table_add(changed, g_strdup(claim.name));
  }
}

static void pool_parameter(PtStore *store, const PtParameter *parameter, GHashTable *gradients) {
  PtTensor *tensor = parameter->tensor;
  if (!parameter->measured) {
    g_hash_table_insert(gradients, tensor,
                        pt_cluster_add(tensor, g_hash_table_lookup(gradients, tensor), 1));
    return;
  }
  PtTensor **next = pt_store_measure(store, parameter->name);
  pt_tensor_replace(next, pt_cluster_add(tensor, *next, 1.F / (float)pt_cluster_size()));
}

gboolean pt_pool(PtModel *model, JsonObject *record, GHashTable *gradients) {
  if (pt_cluster_size() == 1)
    return TRUE;
  g_autoptr(GPtrArray) news = pt_cluster_meet(report(model->store, record, gradients));
  if (!news)
    return FALSE;
  /* Summed in the same order, the numbers are the same on every rank, and so are its decisions. */
  g_autoptr(GList) names = json_object_get_members(record);
  for (GList *name = names; name; name = name->next)
    json_object_set_double_member(record, name->data, 0);
  g_autoptr(GHashTable) changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint rank = 0; rank < news->len; rank++) {
    add_numbers(record, news->pdata[rank]);
    adopt_claims(model, news->pdata[rank], changed);
  }
  g_autoptr(GPtrArray) parameters = pt_store_list(model->store);
  for (guint i = 0; i < parameters->len; i++)
    if (g_hash_table_contains(changed, ((PtParameter *)parameters->pdata[i])->name))
      pool_parameter(model->store, parameters->pdata[i], gradients);
  return TRUE;
}
