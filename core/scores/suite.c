#include "core/scores/suite.h"

#include "core/json.h"

#define MOST_STEPS 1000000

static void group_clear(gpointer data) {
  PtSuiteGroup *group = data;
  g_free(group->folder);
  g_free(group->targets);
}

static char *read_targets(PtJsonReader reader) {
  JsonArray *names = pt_json_array(reader.object, "targets");
  gboolean valid = names || !json_object_has_member(reader.object, "targets");
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; valid && names && i < json_array_get_length(names); i++) {
    JsonNode *name = json_array_get_element(names, i);
    valid = json_node_get_value_type(name) == G_TYPE_STRING;
    g_string_append_printf(list, "%s%s", i ? "," : "", valid ? json_node_get_string(name) : "");
  }
  if (!valid && !*reader.error)
    g_set_error(reader.error, PT_ERROR, PT_ERROR_INPUT,
                "%s: \"targets\" must be a list of column names", reader.source);
  return list->len ? g_strdup(list->str) : NULL;
}

/* A misspelt key would leave a default in its place. */
static void check_keys(PtJsonReader reader) {
  static const char *const known[] = {"dataset", "name",   "targets", "horizon",
                                      "windows", "season", "context", NULL};
  g_autoptr(GList) keys = json_object_get_members(reader.object);
  g_autofree char *choices = g_strjoinv(", ", (char **)known);
  for (const GList *key = keys; key && !*reader.error; key = key->next)
    if (!g_strv_contains(known, key->data))
      g_set_error(reader.error, PT_ERROR, PT_ERROR_INPUT,
                  "%s: \"%s\" is no key of a group; choose from %s", reader.source,
                  (const char *)key->data, choices);
}

/* `names` holds those of the groups before it. */
static PtSuiteGroup read_group(PtJsonReader reader, const char *home, GHashTable *names) {
  check_keys(reader);
  PtSuiteGroup group = {
      .folder = g_canonicalize_filename(pt_json_string(reader, "dataset", ""), home),
      .targets = read_targets(reader),
      .horizon = pt_json_int(reader, "horizon", 0, 1, PT_MAX_HORIZON),
      .windows = pt_json_int(reader, "windows", 1, 1, MOST_STEPS),
      .season = pt_json_int(reader, "season", 0, 0, MOST_STEPS),
      .context = pt_json_int(reader, "context", 0, 0, MOST_STEPS),
  };
  g_autofree char *dataset = g_path_get_basename(group.folder);
  g_autofree char *usual = g_strdup_printf("%s/%d", dataset, group.horizon);
  group.name = g_intern_string(pt_json_string(reader, "name", usual));
  if (!*reader.error && !g_hash_table_add(names, (gpointer)group.name))
    g_set_error(reader.error, PT_ERROR, PT_ERROR_INPUT,
                "%s: an earlier group is also called %s; give one of them a \"name\"",
                reader.source, group.name);
  return group;
}

static gboolean is_wanted(const PtSuiteGroup *group, const char *dataset, char *const *only) {
  gboolean wanted = !*only;
  for (; *only && !wanted; only++)
    wanted = strstr(dataset, *only) || strstr(group->name, *only);
  return wanted;
}

GArray *pt_suite_load(const char *path, const char *only, GError **error) {
  g_autoptr(JsonObject) suite = pt_json_load(path, error);
  if (!suite)
    return NULL;
  JsonArray *listed = pt_json_array(suite, "groups");
  if (!listed || json_array_get_length(listed) == 0)
    return pt_fail_null(error, PT_ERROR_INPUT, "%s is not a suite: it lists no \"groups\"", path);
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  g_autofree char *home = g_path_get_dirname(absolute);
  g_auto(GStrv) words = pt_split_list(only);
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(PtSuiteGroup));
  g_array_set_clear_func(groups, group_clear);
  for (guint i = 0; i < json_array_get_length(listed); i++) {
    g_autofree char *source = g_strdup_printf("%s, group %u", path, i + 1);
    JsonNode *node = json_array_get_element(listed, i);
    GError *fault = NULL;
    PtJsonReader reader = {JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL, source,
                           &fault};
    if (!reader.object || !json_object_has_member(reader.object, "dataset"))
      return pt_fail_null(error, PT_ERROR_INPUT, "%s has no \"dataset\"; name a folder", source);
    PtSuiteGroup group = read_group(reader, home, names);
    g_array_append_val(groups, group);
    if (fault) {
      g_propagate_error(error, fault);
      return NULL;
    }
    if (!is_wanted(&group, pt_json_string(reader, "dataset", ""), words))
      g_array_set_size(groups, groups->len - 1);
    else if (!pt_is_dataset_folder(group.folder))
      return pt_fail_null(error, PT_ERROR_INPUT, "%s: %s is not a folder with a dataset.json",
                          source, group.folder);
  }
  if (groups->len == 0)
    return pt_fail_null(error, PT_ERROR_SETTING, "no group of %s has \"%s\" in its name", path,
                        only);
  return g_steal_pointer(&groups);
}

PtDataset *pt_suite_open(const PtSuiteGroup *group, const PtSuiteOptions *options, GError **error) {
  PtDatasetOptions wanted = {
      .frame = {.horizon.steps = group->horizon,
                .context.steps = group->context,
                .max_context = options->max_context,
                .reach = group->horizon},
      .annotations.max_events = options->max_events,
  };
  g_autoptr(PtDataset) dataset = pt_dataset_from_folder(group->folder, &wanted, error);
  if (!dataset)
    return NULL;
  PtColumnOptions *columns = &dataset->options.frame.columns;
  dataset->options.frame.by_rows = TRUE;
  columns->targets = group->targets ? group->targets : columns->targets;
  columns->covariates = options->covariates == PT_COVARIATES_NONE ? "none" : NULL;
  columns->known = options->covariates == PT_COVARIATES_KNOWN ? columns->known : NULL;
  if (!options->entities)
    dataset->options.annotations.entities = NULL;
  return pt_dataset_load(dataset, error) ? g_steal_pointer(&dataset) : NULL;
}

GArray *pt_suite_plan(const PtSuiteGroup *group, const PtDataset *dataset,
                      const PtSuiteOptions *options) {
  GArray *cuts = g_array_new(FALSE, FALSE, sizeof(PtCut));
  gint64 scored = options->max_windows ? MIN(options->max_windows, group->windows) : group->windows;
  for (guint s = 0; s < dataset->frame->series->len; s++) {
    const PtSeries *series = pt_frame_series(dataset->frame, s);
    gint64 last = pt_series_last(series) + series->ahead->len;
    gint64 room = (last - pt_series_first(series)) / group->horizon;
    for (gint64 back = MIN(scored + options->warm_up, room); back > 0; back--) {
      PtCut cut = {series,         last - back * group->horizon, series->context,
                   group->horizon, .outcome = back <= scored,    .forgetful = TRUE};
      if (cut.origin <= pt_series_last(series) && pt_frame_check_cut(dataset->frame, &cut, NULL))
        g_array_append_val(cuts, cut);
    }
  }
  return cuts;
}

PtWindow *pt_suite_cut(const PtSuiteGroup *group, const PtDataset *dataset, const PtCut *cut) {
  PtWindow *window = pt_annotations_cut(dataset->annotations, dataset->frame, cut);
  window->group = group->name;
  window->season = group->season;
  for (int row = 0; row < window->n_targets; row++) {
    window->never_negative[row] = TRUE;
    for (int i = 0; i < window->length; i++)
      window->never_negative[row] &= !(pt_window_history(window, row)[i] < 0);
  }
  return window;
}
