#include "tools/ablate/branches.h"

#include "core/model/manifest.h"
#include "core/model/model.h"
#include "plugins/base/stage.h"
#include "tools/cli/console.h"
#include "tools/cli/runner.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Whether a model's own stages follow this one. */
static gboolean opens_chain(const char *element) {
  return g_str_equal(element, "pythiaencode") || g_str_equal(element, "latentscale");
}

/* A stage is an array of words, its element first, and a path is an array of stages. */
static GPtrArray *nest_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *add_stage(GPtrArray *path, const char *element) {
  GPtrArray *stage = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  g_ptr_array_add(stage, g_strdup(element));
  g_ptr_array_add(path, stage);
  return stage;
}

static char *trunk_of(const PtJob *test) {
  g_auto(GStrv) words = pt_description_expand(test->description, test->parameters, NULL);
  GString *trunk = g_string_new(g_hash_table_lookup(test->parameters, "model"));
  for (char **word = words; !opens_chain(*word); word++)
    g_string_append_printf(trunk, "%s\n", *word);
  return g_string_free(trunk, FALSE);
}

GPtrArray *pt_group_tests(const GPtrArray *tests) {
  GPtrArray *groups = nest_new();
  g_autoptr(GHashTable) by_trunk = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < tests->len; i++) {
    if (pt_job_is_done(tests->pdata[i]))
      continue;
    char *trunk = trunk_of(tests->pdata[i]);
    GPtrArray *group = g_hash_table_lookup(by_trunk, trunk);
    if (!group) {
      group = g_ptr_array_new();
      g_ptr_array_add(groups, group);
    }
    g_hash_table_insert(by_trunk, trunk, group);
    g_ptr_array_add(group, tests->pdata[i]);
  }
  return groups;
}

/* A downloaded config may name only stages that were made to stand in a chain. */
static GStrv read_chain(const char *model, GError **error) {
  g_autofree char *folder = pt_model_locate(model, pt_console_progress(), error);
  g_autofree char *path = g_build_filename(folder, pt_model_files[0], NULL);
  g_autoptr(JsonObject) config = folder ? pt_json_load(path, error) : NULL;
  if (!config)
    return NULL;
  g_autofree char *chain = pt_manifest_chain(config);
  g_auto(GStrv) names = pt_split_list(chain);
  for (char **name = names; *name; name++) {
    g_autoptr(GstElement) stage = gst_element_factory_make(*name, NULL);
    if (!PT_IS_STAGE(stage) || !PT_STAGE_GET_CLASS(stage)->info->in_chain)
      return pt_fail_null(error, PT_ERROR_MODEL,
                          "%s needs the stage \"%s\", which is not installed", model, *name);
  }
  return g_steal_pointer(&names);
}

static gboolean apply(GPtrArray *path, const char *target, const char *value, GError **error) {
  g_auto(GStrv) parts = g_strsplit(target, ".", 2);
  g_autoptr(GString) elements = g_string_new(NULL);
  for (guint i = 0; i < path->len; i++) {
    GPtrArray *stage = path->pdata[i];
    g_string_append_printf(elements, "%s%s", i ? ", " : "", (char *)stage->pdata[0]);
    if (!g_str_equal(stage->pdata[0], parts[0]))
      continue;
    if (!parts[1])
      g_ptr_array_set_size(stage, 0);
    g_ptr_array_add(stage, parts[1] ? pt_property_word(parts[1], value) : g_strdup(value));
    return TRUE;
  }
  return pt_fail(error, PT_ERROR_SETTING, "test.%s names none of the test's stages, which are %s",
                 target, elements->str);
}

static GPtrArray *path_new(const PtJob *test, char *const *chain, GError **error) {
  g_auto(GStrv) words = pt_description_expand(test->description, test->parameters, NULL);
  g_autoptr(GPtrArray) path = nest_new();
  GPtrArray *stage = add_stage(path, words[0]);
  for (char **word = words + 1; *word; word++) {
    if (!g_str_equal(*word, "!")) {
      g_ptr_array_add(stage, g_strdup(*word));
      continue;
    }
    for (char *const *name = chain; *name && opens_chain(stage->pdata[0]); name++)
      add_stage(path, *name);
    stage = add_stage(path, *++word);
  }
  /* Elements are swapped first, so that properties go to the new ones. */
  for (int properties = 0; properties < 2; properties++)
    for (char **change = test->changes; *change; change += 2)
      if ((strchr(change[0], '.') != NULL) == properties &&
          !apply(path, change[0], change[1], error))
        return NULL;
  return g_steal_pointer(&path);
}

static const char *const *words_at(const GPtrArray *path, guint depth) {
  return (const char *const *)((GPtrArray *)path->pdata[depth])->pdata;
}

/* How many stages two paths have in common. They differ at least in their sinks. */
static guint count_common(const GPtrArray *a, const GPtrArray *b) {
  guint depth = 0;
  while (g_strv_equal(words_at(a, depth), words_at(b, depth)))
    depth++;
  return depth;
}

/* The earliest of the paths before `index` that goes furthest with it, and how far. */
static guint find_fork(const GPtrArray *paths, guint index, guint *depth) {
  guint parent = 0;
  *depth = 0;
  for (guint other = 0; other < index; other++) {
    guint common = count_common(paths->pdata[index], paths->pdata[other]);
    parent = common > *depth ? other : parent;
    *depth = MAX(*depth, common);
  }
  return parent;
}

static gboolean is_fork(const GPtrArray *paths, guint index, guint depth) {
  for (guint later = index + 1, at; later < paths->len; later++)
    if (find_fork(paths, later, &at) == index && at == depth)
      return TRUE;
  return FALSE;
}

/* There are no queues: branches take turns, and each has the whole device. */
static GStrv join_paths(const GPtrArray *paths) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (guint i = 0, first; i < paths->len; i++) {
    const GPtrArray *path = paths->pdata[i];
    guint parent = find_fork(paths, i, &first);
    g_autofree char *start = g_strdup_printf("fork%u_%u.", parent, first);
    if (first > 0)
      g_strv_builder_add(words, start);
    for (guint depth = first; depth < path->len; depth++) {
      g_autofree char *name = g_strdup_printf("name=fork%u_%u", i, depth + 1);
      if (depth > 0)
        g_strv_builder_add(words, "!");
      g_strv_builder_addv(words, (const char **)words_at(path, depth));
      if (is_fork(paths, i, depth + 1))
        g_strv_builder_add_many(words, "!", "tee", name, NULL);
    }
  }
  return g_strv_builder_end(words);
}

GstElement *pt_branches_new(const GPtrArray *tests, GError **error) {
  const PtJob *first = tests->pdata[0];
  g_autofree char *folder = g_path_get_dirname(first->path);
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return pt_fail_null(error, PT_ERROR_INPUT, "cannot make %s: %s", folder, g_strerror(errno));
  g_auto(GStrv) chain = read_chain(g_hash_table_lookup(first->parameters, "model"), error);
  g_autoptr(GPtrArray) paths = nest_new();
  for (guint i = 0; i < tests->len; i++) {
    GPtrArray *path = chain ? path_new(tests->pdata[i], chain, error) : NULL;
    if (!path)
      return NULL;
    g_ptr_array_add(paths, path);
  }
  g_auto(GStrv) words = join_paths(paths);
  return pt_pipeline_new(words, error);
}
