#include "tools/ablate/identity.h"

#include "core/model/model.h"
#include "core/scores/suite.h"
#include "tools/cli/console.h"

#include <glib/gstdio.h>

#define DIGEST_LENGTH 16

static void add_text(GChecksum *sum, const char *text) {
  g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static gboolean add_file(GChecksum *sum, const char *path) {
  GStatBuf status;
  if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return FALSE;
  g_autofree char *name = g_path_get_basename(path);
  gint64 numbers[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  add_text(sum, name);
  g_checksum_update(sum, (const guchar *)numbers, sizeof numbers);
  return TRUE;
}

static GList *list_folder(const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  GList *paths = NULL;
  for (const char *name; listing && (name = g_dir_read_name(listing));)
    paths = g_list_prepend(paths, g_build_filename(folder, name, NULL));
  return g_list_sort(paths, (GCompareFunc)strcmp);
}

static void add_files(GChecksum *sum, const char *folder) {
  GList *paths = list_folder(folder);
  g_autofree char *whole = g_canonicalize_filename(folder, NULL);
  g_autofree char *name = g_path_get_basename(whole);
  add_text(sum, name);
  for (GList *path = paths; path; path = path->next)
    add_file(sum, path->data);
  g_list_free_full(paths, g_free);
}

/* A file, a model, a dataset or a folder of datasets. FALSE if `path` is none of those. */
static gboolean add_path(GChecksum *sum, const char *path) {
  g_autofree char *config = g_build_filename(path, pt_model_files[0], NULL);
  if (pt_is_dataset_folder(path) || g_file_test(config, G_FILE_TEST_EXISTS)) {
    add_files(sum, path);
    return TRUE;
  }
  GList *paths = list_folder(path);
  gboolean found = add_file(sum, path);
  for (GList *inner = paths; inner; inner = inner->next)
    if (pt_is_dataset_folder(inner->data)) {
      add_files(sum, inner->data);
      found = TRUE;
    }
  g_list_free_full(paths, g_free);
  return found;
}

/* What is wrong with a suite is for suitesrc to say. */
static void add_suite(GChecksum *sum, const char *path) {
  g_autoptr(GArray) groups = pt_suite_load(path, NULL, NULL);
  for (guint i = 0; groups && i < groups->len; i++)
    add_path(sum, g_array_index(groups, PtSuiteGroup, i).folder);
}

/* A value as it counts: a digest for a path, so that its spelling does not matter. */
static char *stand_in(const char *name, const char *value, GError **error) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  gboolean remote = g_str_equal(name, "model") && !g_file_test(value, G_FILE_TEST_IS_DIR);
  g_autofree char *path =
      remote ? pt_model_locate(value, pt_console_progress(), error) : g_strdup(value);
  if (!path)
    return NULL;
  if (g_str_equal(name, "suite") && *path)
    add_suite(sum, path);
  return g_strdup(*path && add_path(sum, path) ? g_checksum_get_string(sum) : value);
}

/* Somebody else's element is under development, and a new build of it is a new experiment. */
static void add_element(GChecksum *sum, const char *word) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(word);
  g_autoptr(GstPlugin) plugin =
      factory ? gst_plugin_feature_get_plugin(GST_PLUGIN_FEATURE(factory)) : NULL;
  if (plugin && gst_plugin_get_filename(plugin) &&
      !g_str_equal(gst_plugin_get_source(plugin), PACKAGE) &&
      !g_str_equal(gst_plugin_get_source(plugin), "gstreamer"))
    add_file(sum, gst_plugin_get_filename(plugin));
}

char *pt_identify(const char *description, GHashTable *parameters, const char *parent,
                  char *const *changes, GError **error) {
  static const char *const idle[] = {"folder", "scores", "cache", "memory", "save-every", NULL};
  g_autoptr(GHashTable) deciding = pt_parameters_new();
  g_autoptr(GList) names = g_hash_table_get_keys(parameters);
  for (GList *link = names; link; link = link->next) {
    const char *name = link->data;
    char *value = g_strv_contains(idle, name) ? g_strdup("")
                  : parent && g_str_equal(name, "model")
                      ? g_strdup(parent)
                      : stand_in(name, g_hash_table_lookup(parameters, name), error);
    if (!value)
      return NULL;
    g_hash_table_insert(deciding, g_strdup(name), value);
  }
  g_auto(GStrv) words = pt_description_expand(description, deciding, error);
  if (!words)
    return NULL;
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  add_text(sum, PT_VERSION);
  for (char **word = words; *word; word++) {
    add_text(sum, *word);
    add_element(sum, *word);
  }
  for (; changes && *changes; changes++) {
    add_text(sum, *changes);
    add_element(sum, *changes);
    add_path(sum, *changes);
  }
  return g_strndup(g_checksum_get_string(sum), DIGEST_LENGTH);
}
