#include "core/hub/hub.h"
#include "core/model/model.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <stdio.h>

static const PtOption options[] = {
    {"to", "DIR", .help = "With pull: also copy the model to this folder, for an offline machine"},
    {0},
};

static void list(void) {
  g_auto(GStrv) names = pt_hub_list_cached();
  gboolean has_default = FALSE;
  for (char **name = names; *name; name++) {
    g_autofree char *folder = pt_hub_find_cached(*name, pt_model_files);
    const char *kind = folder ? pt_model_identify(folder) : NULL;
    gboolean is_default = g_str_equal(*name, PT_DEFAULT_MODEL);
    if (kind)
      printf("%s%s\n   %s, in %s\n", *name, is_default ? " (default)" : "", kind, folder);
    has_default = has_default || (kind && is_default);
  }
  if (!has_default)
    puts(PT_DEFAULT_MODEL " (default)\n   not downloaded yet; `pythia models pull` fetches it");
}

static gboolean copy_model(const char *from, const char *to, GError **error) {
  g_mkdir_with_parents(to, 0777);
  for (const char *const *file = pt_model_files; *file; file++) {
    g_autofree char *source = g_build_filename(from, *file, NULL);
    g_autofree char *destination = g_build_filename(to, *file, NULL);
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

static gboolean pull(const char *name, const char *to, GError **error) {
  g_autofree char *folder = pt_model_locate(name, pt_console_progress(), error);
  return folder && (!to || copy_model(folder, to, error)) && puts(to ? to : folder) >= 0;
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
    .options = {options},
    .run = run,
};
