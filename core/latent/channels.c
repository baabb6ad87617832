#include "core/latent/channels.h"

#include "core/json.h"

static void channels_clear(PtChannels *channels) {
  g_free(channels->model_name);
  g_ptr_array_unref(channels->names);
  g_free(channels->means);
  g_free(channels->deviations);
  g_free(channels->step);
  g_free(channels->split);
}

PT_DEFINE_SHARED(PtChannels, pt_channels, channels_clear)

PtChannels *pt_channels_load(const PtModel *model, GError **error) {
  JsonArray *list = pt_json_array(model->manifest, "channels");
  guint count = list ? json_array_get_length(list) : 0;
  if (count == 0)
    return pt_fail_null(error, PT_ERROR_MODEL, "the config of %s lists no channels", model->name);
  GError *fault = NULL;
  PtJsonReader reader = {model->manifest, model->name, &fault};
  g_autoptr(PtChannels) channels = g_atomic_rc_box_new0(PtChannels);
  *channels = (PtChannels){g_strdup(model->name),
                           g_ptr_array_new_with_free_func(g_free),
                           g_new0(double, count),
                           g_new0(double, count),
                           g_strdup(pt_json_string(reader, "step", "")),
                           g_strdup(pt_json_string(reader, "split", "")),
                           pt_json_int(reader, "context", 0, 0, PT_MAX_LATENT_LENGTH),
                           pt_json_int(reader, "horizon", 0, 0, PT_MAX_LATENT_LENGTH)};
  for (guint i = 0; i < count; i++) {
    JsonNode *node = json_array_get_element(list, i);
    reader.object = JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
    g_ptr_array_add(channels->names, g_strdup(pt_json_string(reader, "name", "")));
    channels->means[i] = pt_json_number(reader, "mean", -INFINITY, -G_MAXDOUBLE, G_MAXDOUBLE);
    channels->deviations[i] = pt_json_number(reader, "deviation", 0, G_MINDOUBLE, G_MAXDOUBLE);
  }
  if (!fault)
    return g_steal_pointer(&channels);
  g_propagate_error(error, fault);
  return NULL;
}

/* Welford's sums, for the population's deviation. A constant channel gets a deviation of 1. */
static JsonObject *measure(const GPtrArray *stretches, int row, GError **error) {
  const char *name = ((const PtWindow *)stretches->pdata[0])->names[row];
  double count = 0, mean = 0, squares = 0;
  for (guint i = 0; i < stretches->len; i++) {
    const PtWindow *stretch = stretches->pdata[i];
    for (int step = 0; step < stretch->length; step++) {
      double value = pt_window_history(stretch, row)[step], distance = value - mean;
      mean += isnan(value) ? 0 : distance / ++count;
      squares += isnan(value) ? 0 : distance * (value - mean);
    }
  }
  if (count == 0 || !isfinite(squares))
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "the column \"%s\" has %s in the training rows; leave it out with --target "
                        "and --covariates",
                        name, count == 0 ? "no values" : "values too large to scale");
  JsonObject *channel = json_object_new();
  json_object_set_string_member(channel, "name", name);
  json_object_set_double_member(channel, "mean", mean);
  json_object_set_double_member(channel, "deviation", squares > 0 ? sqrt(squares / count) : 1);
  return channel;
}

gboolean pt_channels_record(PtModel *model, const PtEpochs *epochs, GError **error) {
  const GPtrArray *stretches = epochs->parts[PT_PART_TRAINING].stretches;
  const PtWindow *first = stretches->pdata[0];
  if (epochs->horizon) {
    json_object_set_int_member(model->manifest, "context", epochs->context);
    json_object_set_int_member(model->manifest, "horizon", epochs->horizon);
  }
  json_object_set_string_member(model->manifest, "split", epochs->split);
  json_object_set_int_member(model->manifest, "length", epochs->ends[PT_PART_TEST]);
  if (json_object_has_member(model->manifest, "channels"))
    return TRUE;
  g_autoptr(JsonArray) list = json_array_new();
  for (int row = 0; row < first->n_rows; row++) {
    JsonObject *channel = measure(stretches, row, error);
    if (!channel)
      return FALSE;
    json_array_add_object_element(list, channel);
  }
  g_autofree char *step = pt_step_to_string(first->grid.step);
  json_object_set_string_member(model->manifest, "step", step);
  json_object_set_array_member(model->manifest, "channels", g_steal_pointer(&list));
  return TRUE;
}

static gboolean check_step(const PtChannels *channels, const PtWindow *window, GError **error) {
  g_autofree char *step = pt_step_to_string(window->grid.step);
  return window->rows_so_far || g_str_equal(step, channels->step) ||
         pt_fail(
             error, PT_ERROR_INPUT,
             "%s was trained on steps of %s, but these are %s; give --freq %s, or train another "
             "model",
             channels->model_name, channels->step, step, channels->step);
}

int *pt_channels_find(const PtChannels *channels, const PtWindow *window, GError **error) {
  g_autoptr(GHashTable) unused = g_hash_table_new(g_str_hash, g_str_equal);
  g_autofree int *rows = g_new(int, channels->names->len);
  for (int row = 0; row < window->n_rows; row++)
    g_hash_table_insert(unused, window->names[row], window->names + row);
  for (guint i = 0; i < channels->names->len; i++) {
    const char *name = channels->names->pdata[i];
    int like = g_hash_table_contains(unused, name) ? -1 : pt_find_name(window->names, name);
    gpointer place;
    if (!g_hash_table_steal_extended(unused, like < 0 ? name : window->names[like], NULL, &place))
      return pt_fail_null(error, PT_ERROR_INPUT,
                          "%s needs the column \"%s\", which is absent, empty or unused here; give "
                          "it all %u columns that it was trained on, as targets or covariates",
                          channels->model_name, name, channels->names->len);
    rows[i] = (int)((char **)place - window->names);
  }
  for (int row = 0; row < window->n_targets; row++)
    if (g_hash_table_contains(unused, window->names[row]))
      return pt_fail_null(error, PT_ERROR_INPUT,
                          "%s was not trained on the column \"%s\"; leave it out with --target",
                          channels->model_name, window->names[row]);
  return check_step(channels, window, error) ? g_steal_pointer(&rows) : NULL;
}

int pt_usual_latent_width(int channels) {
  return channels <= 8 ? 32 : channels <= 32 ? 64 : channels <= 160 ? 256 : 512;
}
