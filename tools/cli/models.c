#include "core/hub/hub.h"
#include "core/model/manifest.h"
#include "core/model/model.h"
#include "core/text/encoder.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <stdio.h>

static const PtOption options[] = {
    {"to", "DIR", .help = "With pull: also copy the model to this folder, for an offline machine"},
    {0},
};

static void list(void) {
  g_auto(GStrv) names = pt_hub_list_cached();
  puts(PT_DEFAULT_MODEL " (default)\n   Pythia on amazon/chronos-2, which is fetched on first use");
  for (char **name = names; *name; name++) {
    g_autofree char *folder = pt_hub_find_cached(*name, pt_model_files);
    const char *kind = folder ? pt_model_identify(folder) : NULL;
    if (kind)
      printf("%s\n   %s, in %s\n", *name, kind, folder);
  }
}

static gboolean copy_files(const char *from, const char *to, const char *const *files,
                           GError **error) {
  for (const char *const *file = files; *file; file++) {
    g_autofree char *source = g_build_filename(from, *file, NULL);
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
      continue; /* a local text encoder need not have them all */
    g_autofree char *destination = g_build_filename(to, *file, NULL);
    g_autofree char *parent = g_path_get_dirname(destination);
    g_mkdir_with_parents(parent, 0777);
    g_autoptr(GBytes) contents = pt_map_file(source, error);
    g_autoptr(GBytes) existing = pt_map_file(destination, NULL);
    if (!contents)
      return FALSE;
    if (existing && !g_bytes_equal(existing, contents))
      return pt_fail(error, PT_ERROR_INPUT, "%s holds another model; choose an empty folder", to);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    g_ptr_array_add(pieces, contents);
    if (!existing && !pt_write_file(destination, pieces, error))
      return FALSE;
  }
  return TRUE;
}

/* `part` is the subfolder of `to` that gets the copy. Returns the folder that it came from. */
static char *gather(const char *name, const char *const *files, const char *to, const char *part,
                    GError **error) {
  g_autofree char *folder = files == pt_model_files
                                ? pt_model_locate(name, pt_console_progress(), error)
                            : g_file_test(name, G_FILE_TEST_IS_DIR)
                                ? g_strdup(name)
                                : pt_hub_fetch(name, files, pt_console_progress(), error);
  g_autofree char *destination = to ? g_build_filename(to, part, NULL) : NULL;
  return folder && (!to || copy_files(folder, destination, files, error)) ? g_steal_pointer(&folder)
                                                                          : NULL;
}

/* A Pythia also needs its backbone and its text encoder. */
static gboolean pull(const char *name, const char *to, GError **error) {
  g_autofree char *folder = gather(name, pt_model_files, to, "", error);
  g_autofree char *path = folder ? g_build_filename(folder, pt_model_files[0], NULL) : NULL;
  g_autoptr(JsonObject) config = path ? pt_json_load(path, error) : NULL;
  if (config && pt_is_manifest(config)) {
    const char *encoder = pt_manifest_property(config, "textembed", "encoder");
    g_autofree char *backbone = pt_manifest_backbone(config, folder, error);
    g_free(backbone ? gather(backbone, pt_model_files, to, "backbone", error) : NULL);
    g_autofree char *own = g_build_filename(folder, PT_TEXT_ENCODER_FOLDER, NULL);
    if (encoder && !*error && !pt_manifest_property(config, "textembed", "vectors"))
      g_free(gather(g_file_test(own, G_FILE_TEST_IS_DIR) ? own : encoder, pt_text_encoder_files, to,
                    PT_TEXT_ENCODER_FOLDER, error));
  }
  return !*error && puts(to ? to : folder) >= 0;
}

static gboolean run(PtArguments *arguments, GError **error) {
  const char *action = arguments->n_operands > 0 ? arguments->operands[0] : "list";
  g_autofree char *to = pt_arguments_take(arguments, "to");
  if (g_str_equal(action, "pull"))
    return pull(arguments->n_operands > 1 ? arguments->operands[1] : PT_DEFAULT_MODEL, to, error);
  if (!g_str_equal(action, "list") || to || arguments->n_operands > 1)
    return pt_fail(error, PT_ERROR_SETTING, "usage: pythia models [list | pull [NAME] [--to DIR]]");
  list();
  return TRUE;
}

const PtCommand pt_models_command = {
    .name = "models",
    .operands = "[list | pull [NAME]]",
    .summary = "List the downloaded models, or download one",
    .most_operands = 2,
    .suggestions = (const char *const[]){"list", "pull", NULL},
    .options = {options},
    .run = run,
};
