#include "core/series/dataset.h"

#include "core/json.h"
#include "core/series/doubts.h"
#include "core/series/reader.h"

#define DESCRIPTION "dataset.json"

PtDataset *pt_dataset_from_file(const char *path, const PtDatasetOptions *options) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  PtDataset *dataset = g_new(PtDataset, 1);
  *dataset = (PtDataset){.name = g_path_get_basename(absolute),
                         .frequency = "",
                         .options = *options,
                         .strings = g_string_chunk_new(256)};
  dataset->path = g_string_chunk_insert(dataset->strings, path);
  return dataset;
}

void pt_dataset_unload(PtDataset *dataset) {
  g_clear_pointer(&dataset->frame, pt_frame_unref);
  g_clear_pointer(&dataset->annotations, pt_annotations_unref);
}

void pt_dataset_free(PtDataset *dataset) {
  pt_dataset_unload(dataset);
  g_string_chunk_free(dataset->strings);
  g_free(dataset->name);
  g_free(dataset);
}

gboolean pt_is_dataset_folder(const char *path) {
  g_autofree char *description = g_build_filename(path, DESCRIPTION, NULL);
  return g_file_test(description, G_FILE_TEST_EXISTS);
}

/* NAME.csv.gz or NAME.csv, or NULL. */
static char *find_file(PtDataset *dataset, const char *folder, const char *name) {
  g_autofree char *path = g_strdup_printf("%s/%s.csv.gz", folder, name);
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    *strrchr(path, '.') = '\0';
  return g_file_test(path, G_FILE_TEST_EXISTS) ? g_string_chunk_insert(dataset->strings, path)
                                               : NULL;
}

/* An array of names as "a,b", or NULL if there are none. */
static const char *read_names(PtDataset *dataset, PtJsonReader reader, const char *key) {
  JsonArray *names = pt_json_array(reader.object, key);
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; names && i < json_array_get_length(names) && !*reader.error; i++) {
    JsonNode *name = json_array_get_element(names, i);
    if (json_node_get_value_type(name) == G_TYPE_STRING)
      g_string_append_printf(list, "%s%s", i ? "," : "", json_node_get_string(name));
    else
      g_set_error(reader.error, PT_ERROR, PT_ERROR_INPUT,
                  "%s: \"%s\" must be a list of column names", reader.source, key);
  }
  return list->len ? g_string_chunk_insert(dataset->strings, list->str) : NULL;
}

static void read_columns(PtDataset *dataset, PtJsonReader reader) {
  PtColumnOptions *columns = &dataset->options.frame.columns;
  gboolean bare = g_strcmp0(columns->covariates, "none") == 0;
  const char *covariates = bare ? NULL : read_names(dataset, reader, "covariate_columns");
  columns->counters = NULL;
  columns->targets = read_names(dataset, reader, "target_columns");
  columns->covariates = covariates ? covariates : "none";
  columns->known = bare ? NULL : read_names(dataset, reader, "known_in_advance_covariates");
}

/* A frequency may be followed by a remark, as in "1d (trading days)". */
static void read_grid(PtDataset *dataset, PtJsonReader reader) {
  PtFrameOptions *options = &dataset->options.frame;
  const char *frequency = pt_json_string(reader, "frequency", "");
  g_autofree char *word = g_strndup(frequency, strcspn(frequency, "("));
  PtStep step = {0};
  pt_step_parse(g_strstrip(word), &step);
  g_autofree char *usual = step.count ? pt_step_to_string(step) : g_strdup("");
  dataset->frequency = g_string_chunk_insert(dataset->strings, usual);
  options->by_rows = !pt_json_boolean(reader, "regular_grid", TRUE);
  options->step = options->by_rows ? (PtStep){0} : step;
  options->zone = NULL;
  options->fold = (PtFoldRule){0};
  if (step.count && !options->context.steps && !options->context.duration.count)
    options->context.steps = pt_step_context(step);
}

PtDataset *pt_dataset_from_folder(const char *path, const PtDatasetOptions *options,
                                  GError **error) {
  g_autofree char *source = g_build_filename(path, DESCRIPTION, NULL);
  g_autoptr(JsonObject) description = pt_json_load(source, error);
  if (!description)
    return NULL;
  g_autoptr(PtDataset) dataset = pt_dataset_from_file(path, options);
  dataset->is_folder = TRUE;
  dataset->path = find_file(dataset, path, "series");
  if (!dataset->path)
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "%s has a " DESCRIPTION " but no series.csv or series.csv.gz", path);
  dataset->options.annotations.one_clock = TRUE;
  dataset->options.annotations.events = find_file(dataset, path, "events");
  dataset->options.annotations.entities = find_file(dataset, path, "entities");
  GError *fault = NULL;
  read_columns(dataset, (PtJsonReader){description, source, &fault});
  read_grid(dataset, (PtJsonReader){description, source, &fault});
  if (!fault)
    return g_steal_pointer(&dataset);
  g_propagate_error(error, fault);
  return NULL;
}

static gsize measure(const PtDataset *dataset) {
  const PtTable *table = dataset->frame->table;
  const PtEvents *events = dataset->annotations->events;
  gsize row = sizeof(PtStamp) + sizeof(PtSample) +
              sizeof(double) * (table->header->n_columns + dataset->frame->by_rows);
  return table->stamps->len * row + (events ? events->bytes : 0);
}

gboolean pt_dataset_load(PtDataset *dataset, GError **error) {
  const PtDatasetOptions *options = &dataset->options;
  PtTable *table = pt_read_table(dataset->path, &options->reading, error);
  dataset->frame = table ? pt_frame_new(table, NULL, &options->frame, error) : NULL;
  dataset->annotations =
      dataset->frame ? pt_annotations_load(&options->annotations, dataset->frame, error) : NULL;
  if (!dataset->annotations ||
      (!dataset->is_folder && !pt_frame_check_doubts(dataset->frame, &options->frame, error)) ||
      !pt_annotations_check_ids(dataset->annotations, dataset->frame, error)) {
    pt_dataset_unload(dataset);
    return FALSE;
  }
  dataset->bytes = measure(dataset);
  return TRUE;
}
