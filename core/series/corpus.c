#include "core/series/corpus.h"

void pt_corpus_free(PtCorpus *corpus) {
  g_ptr_array_unref(corpus->datasets);
  g_queue_clear(&corpus->loaded);
  g_free(corpus);
}

static gboolean add_folder(PtCorpus *corpus, const char *path, const PtDatasetOptions *options,
                           GError **error) {
  PtDataset *dataset = pt_dataset_from_folder(path, options, error);
  if (dataset)
    g_ptr_array_add(corpus->datasets, dataset);
  return dataset != NULL;
}

static gboolean names_columns_or_files(const PtDatasetOptions *options) {
  const PtColumnOptions *columns = &options->frame.columns;
  return options->reading.time || options->reading.ids || columns->targets || columns->known ||
         (columns->covariates && !g_str_equal(columns->covariates, "none")) ||
         options->frame.by_rows || options->frame.step.count || options->annotations.events ||
         options->annotations.entities;
}

static gboolean find_datasets(PtCorpus *corpus, const char *location,
                              const PtDatasetOptions *options, GError **error) {
  if (!g_file_test(location, G_FILE_TEST_EXISTS))
    return pt_fail(error, PT_ERROR_INPUT, "there is no file or folder %s to train on", location);
  if (!g_file_test(location, G_FILE_TEST_IS_DIR)) {
    g_ptr_array_add(corpus->datasets, pt_dataset_from_file(location, options));
    return TRUE;
  }
  if (names_columns_or_files(options))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the datasets in %s have their own columns, frequency, events and entities; "
                   "give those only with a CSV file",
                   location);
  if (pt_is_dataset_folder(location))
    return add_folder(corpus, location, options, error);
  g_autoptr(GDir) folder = g_dir_open(location, 0, error);
  if (!folder)
    return FALSE;
  for (const char *name; (name = g_dir_read_name(folder));) {
    g_autofree char *path = g_build_filename(location, name, NULL);
    if (pt_is_dataset_folder(path) && !add_folder(corpus, path, options, error))
      return FALSE;
  }
  return corpus->datasets->len > 0 ||
         pt_fail(error, PT_ERROR_INPUT,
                 "neither %s nor a folder in it has a dataset.json; name a dataset or a CSV file",
                 location);
}

static gboolean has_name(gconstpointer dataset, gconstpointer name) {
  return g_str_equal(((const PtDataset *)dataset)->name, name);
}

/* A misspelt name would let training see what it must not. */
static gboolean set_aside(PtCorpus *corpus, const char *list, gboolean drop, GError **error) {
  g_auto(GStrv) names = pt_split_list(list);
  for (char **name = names; *name; name++) {
    guint index;
    if (!g_ptr_array_find_with_equal_func(corpus->datasets, *name, has_name, &index))
      return pt_fail(error, PT_ERROR_SETTING,
                     "there is no dataset \"%s\" to %s; use the name of its folder, once", *name,
                     drop ? "exclude" : "hold out");
    if (drop)
      g_ptr_array_remove_index(corpus->datasets, index);
    else
      ((PtDataset *)corpus->datasets->pdata[index])->held_out = TRUE;
  }
  return TRUE;
}

static int by_frequency(gconstpointer a, gconstpointer b) {
  const PtDataset *left = *(PtDataset *const *)a, *right = *(PtDataset *const *)b;
  int order = strcmp(left->frequency, right->frequency);
  return order ? order : strcmp(left->name, right->name);
}

PtCorpus *pt_corpus_open(const char *location, const PtCorpusOptions *options, GError **error) {
  g_autoptr(PtCorpus) corpus = g_new0(PtCorpus, 1);
  corpus->datasets = g_ptr_array_new_with_free_func((GDestroyNotify)pt_dataset_free);
  corpus->memory = options->memory;
  if (!find_datasets(corpus, location, &options->dataset, error) ||
      !set_aside(corpus, options->hold_out, FALSE, error) ||
      !set_aside(corpus, options->exclude, TRUE, error))
    return NULL;
  g_ptr_array_sort(corpus->datasets, by_frequency);
  return g_steal_pointer(&corpus);
}

static void make_room(PtCorpus *corpus, gsize bytes) {
  while (corpus->loaded.length > 0 && corpus->used + bytes > corpus->memory) {
    PtDataset *stalest = g_queue_pop_tail(&corpus->loaded);
    corpus->used -= stalest->bytes;
    pt_dataset_unload(stalest);
  }
}

/* A dataset's size is only known beforehand from the second time on. */
gboolean pt_corpus_use(PtCorpus *corpus, PtDataset *dataset, GError **error) {
  if (!g_queue_remove(&corpus->loaded, dataset)) {
    make_room(corpus, dataset->bytes);
    if (!pt_dataset_load(dataset, error))
      return FALSE;
    make_room(corpus, dataset->bytes);
    corpus->used += dataset->bytes;
  }
  g_queue_push_head(&corpus->loaded, dataset);
  return TRUE;
}
