#include "core/model/store.h"

#include "core/series/ticket.h"

#include <math.h>

/* Over the root of a matrix's inputs: the deviation of PyTorch's default. */
#define RANDOM_DEVIATION 0.577

static void parameter_free(gpointer data) {
  PtParameter *parameter = data;
  g_free(parameter->name);
  pt_tensor_unref(parameter->tensor);
  pt_tensor_unref(parameter->anchor);
  pt_tensor_unref(parameter->average);
  pt_tensor_unref(parameter->next);
  g_free(parameter);
}

static double rule_rate(const char *rule) {
  double rate = 1;
  return !strchr(rule, '=') || pt_parse_number(strchr(rule, '=') + 1, &rate) ? rate : NAN;
}

gboolean pt_check_rules(const char *learn, GError **error) {
  g_auto(GStrv) rules = pt_split_list(learn);
  for (char **rule = rules; *rule; rule++)
    if (!(rule_rate(*rule) >= 0 && rule_rate(*rule) < 1e6))
      return pt_fail(
          error, PT_ERROR_SETTING,
          "\"%s\" is not a group of parameters with an optional rate, such as decoder.0=0.1",
          *rule);
  return TRUE;
}

PtStore *pt_store_new(PtDevice *device, PtPrecision precision, const char *model_name,
                      const PtSafetensors *trained, const PtTraining *training, GError **error) {
  PtSafetensors *resumed = training && training->resume
                               ? pt_safetensors_open(training->resume, error)
                               : pt_safetensors_new();
  if (!resumed)
    return NULL;
  PtStore *store = g_new(PtStore, 1);
  *store = (PtStore){
      .device = device,
      .precision = precision,
      .model_name = g_strdup(model_name),
      .trained = trained ? pt_safetensors_ref(trained) : pt_safetensors_new(),
      .rules = training ? pt_split_list(training->learn) : NULL,
      .seed = training ? training->seed : 0,
      .averaging = training && training->averaging,
      .resumed = resumed,
      .parameters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, parameter_free),
      .weights =
          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pt_weight_unref),
  };
  g_rec_mutex_init(&store->lock);
  return store;
}

void pt_store_free(PtStore *store) {
  g_free(store->model_name);
  pt_safetensors_unref(store->trained);
  pt_safetensors_unref(store->resumed);
  g_strfreev(store->rules);
  g_hash_table_unref(store->parameters);
  g_hash_table_unref(store->weights);
  g_rec_mutex_clear(&store->lock);
  g_free(store);
}

double pt_store_rate(const PtStore *store, const char *group) {
  for (char **rule = store->rules; rule && *rule; rule++) {
    g_autofree char *pattern = g_strndup(*rule, strcspn(*rule, "="));
    if (g_pattern_match_simple(pattern, group))
      return rule_rate(*rule);
  }
  return 0;
}

static gboolean starts_with(gpointer name, G_GNUC_UNUSED gpointer array, gpointer prefix) {
  return g_str_has_prefix(name, prefix);
}

gboolean pt_store_has(const PtStore *store, const char *prefix) {
  return g_hash_table_find(store->trained->arrays, starts_with, (gpointer)prefix) != NULL;
}

gboolean pt_store_export(PtSafetensors *file, const char *name, int rank, const PtTensor *tensor,
                         GError **error) {
  g_autoptr(GBytes) values = pt_tensor_read(tensor, error);
  if (values)
    pt_safetensors_add(file, name, "F32", rank, tensor->rows, tensor->columns, values);
  return values != NULL;
}

PtTensor *pt_store_import(PtDevice *device, const PtSafetensors *file, const char *name, int rows,
                          int columns) {
  if (!file || !g_hash_table_contains(file->arrays, name))
    return NULL;
  GError *error = NULL;
  const PtArray *array = pt_safetensors_find(file, name, rows, columns, &error);
  if (!array)
    return pt_tensor_failed(device, rows, columns, error);
  g_autoptr(GBytes) values = pt_array_floats(array);
  return pt_tensor_upload(device, g_bytes_get_data(values, NULL), rows, columns);
}

static PtTensor *start_afresh(const PtStore *store, const PtClaim *claim, int rows) {
  gsize count = (gsize)rows * claim->columns;
  g_autofree float *values = g_new0(float, count);
  g_autoptr(GRand) random = pt_random_new(store->seed, claim->name);
  double usual = claim->start == PT_START_ONE ? 1 : RANDOM_DEVIATION * sqrt(3.0 / claim->columns);
  double size = claim->size ? claim->size : usual;
  for (gsize i = 0; i < count && claim->start != PT_START_ZERO; i++)
    values[i] =
        (float)(claim->start == PT_START_ONE      ? size
                : claim->start == PT_START_NORMAL ? pt_random_normal(random)
                                                  : size * (g_rand_int(random) * 0x1p-31 - 1));
  return pt_tensor_upload(store->device, values, rows, claim->columns);
}

/* Its values before this run. A backbone that has weights must have them all. */
static PtTensor *original(const PtStore *store, const PtClaim *claim, int rows) {
  PtTensor *tensor =
      pt_store_import(store->device, store->trained, claim->name, rows, claim->columns);
  if (tensor ||
      (tensor = pt_store_import(store->device, claim->backbone, claim->name, rows, claim->columns)))
    return tensor;
  GError *error = NULL;
  if (claim->backbone && claim->backbone->path)
    pt_safetensors_find(claim->backbone, claim->name, rows, claim->columns, &error);
  else if (claim->measured ? store->rules != NULL : pt_store_rate(store, claim->group) > 0)
    return start_afresh(store, claim, rows);
  else if (g_str_has_prefix(claim->name, "latent"))
    g_set_error(&error, PT_ERROR, PT_ERROR_MODEL,
                "%s has no weights for \"%s\"; `pythia train latenttsf FILE -o DIR` trains them",
                store->model_name, claim->name);
  else
    g_set_error(
        &error, PT_ERROR, PT_ERROR_MODEL,
        "%s has no weights for \"%s\"; `pythia train %s DATA --model %s -o DIR` trains them",
        store->model_name, claim->name,
        claim->backbone                        ? "backbone"
        : g_str_equal(claim->group, "readout") ? "stage2"
                                               : "stage1",
        store->model_name);
  return pt_tensor_failed(store->device, rows, claim->columns, error);
}

static PtTensor *current(const PtStore *store, const PtClaim *claim, int rows, const char *prefix) {
  g_autofree char *name = g_strconcat(prefix, claim->name, NULL);
  PtTensor *resumed = pt_store_import(store->device, store->resumed, name, rows, claim->columns);
  if (resumed && g_error_matches(resumed->buffer->error, PT_ERROR, PT_ERROR_MODEL))
    g_prefix_error(&resumed->buffer->error,
                   "the folder holds a run with other settings; repeat those, or choose another\n");
  return resumed ? resumed : original(store, claim, rows);
}

PtTensor *pt_store_claim(PtStore *store, const PtClaim *claim) {
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  int rows = MAX(claim->rows, 1);
  PtParameter *parameter = g_hash_table_lookup(store->parameters, claim->name);
  if (!parameter) {
    parameter = g_new(PtParameter, 1);
    *parameter = (PtParameter){.name = g_strdup(claim->name),
                               .rank = claim->rows ? 2 : 1,
                               .tensor = current(store, claim, rows, ""),
                               .rate = claim->measured ? 0 : pt_store_rate(store, claim->group),
                               .measured = claim->measured,
                               .inherited = claim->backbone != NULL};
    parameter->claim = *claim;
    parameter->claim.name = parameter->name;
    parameter->claim.group = g_intern_string(claim->group);
    parameter->tensor->learns = parameter->rate > 0;
    if (parameter->inherited && parameter->tensor->learns)
      parameter->anchor = original(store, claim, rows);
    g_hash_table_insert(store->parameters, parameter->name, parameter);
  }
  if (!claim->averaged || !parameter->tensor->learns)
    return parameter->tensor;
  if (!parameter->average)
    parameter->average = current(store, claim, rows, "average:");
  return parameter->average;
}

PtTensor **pt_store_measure(PtStore *store, const char *name) {
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  PtParameter *parameter = g_hash_table_lookup(store->parameters, name);
  if (!parameter->next)
    parameter->next = pt_tensor_ref(parameter->tensor);
  return &parameter->next;
}

static void settle(G_GNUC_UNUSED gpointer name, gpointer value, G_GNUC_UNUSED gpointer unused) {
  PtParameter *parameter = value;
  if (parameter->next)
    pt_tensor_replace(&parameter->tensor, g_steal_pointer(&parameter->next));
}

void pt_store_settle(PtStore *store) {
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  g_hash_table_foreach(store->parameters, settle, NULL);
}

static int by_name(gconstpointer a, gconstpointer b) {
  return strcmp((*(PtParameter *const *)a)->name, (*(PtParameter *const *)b)->name);
}

GPtrArray *pt_store_list(PtStore *store) {
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  GPtrArray *list = g_ptr_array_new();
  g_autoptr(GList) parameters = g_hash_table_get_values(store->parameters);
  for (GList *parameter = parameters; parameter; parameter = parameter->next)
    g_ptr_array_add(list, parameter->data);
  g_ptr_array_sort(list, by_name);
  return list;
}

gsize pt_store_count_learning(PtStore *store) {
  g_autoptr(GPtrArray) parameters = pt_store_list(store);
  gsize count = 0;
  for (guint i = 0; i < parameters->len; i++) {
    const PtTensor *tensor = ((PtParameter *)parameters->pdata[i])->tensor;
    count += tensor->learns ? (gsize)tensor->rows * tensor->columns : 0;
  }
  return count;
}
