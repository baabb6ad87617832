/* pythia-manual KIND TEMPLATE OUTPUT [PLUGIN...], which the build runs. */
#include "tools/manual/manual.h"

static const struct {
  const char *name;
  void (*write)(GString *text);
} kinds[] = {
    {"man", pt_write_man},   {"bash", pt_write_bash},         {"zsh", pt_write_zsh},
    {"fish", pt_write_fish}, {"elements", pt_write_elements},
};

/* Without a registry, an installed gst-pythia cannot stand in for the one that was built. */
static gboolean load_plugins(char **paths, GError **error) {
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  if (*paths && !gst_init_check(NULL, NULL, error))
    return FALSE;
  for (; *paths; paths++) {
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(*paths, error);
    if (!plugin)
      return FALSE;
  }
  return TRUE;
}

static gboolean fill_in(void (*write)(GString *text), const char *template, const char *output,
                        GError **error) {
  g_autofree char *contents = NULL;
  if (!g_file_get_contents(template, &contents, NULL, error))
    return FALSE;
  g_autoptr(GString) page = g_string_new(contents), generated = g_string_new(NULL);
  write(generated);
  g_string_replace(page, "@VERSION@", PT_VERSION, 0);
  g_string_replace(page, "@GENERATED@\n", generated->str, 1);
  return g_file_set_contents(output, page->str, -1, error);
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  for (gsize i = 0; argc >= 4 && i < G_N_ELEMENTS(kinds); i++)
    if (g_str_equal(argv[1], kinds[i].name) && load_plugins(argv + 4, &error) &&
        fill_in(kinds[i].write, argv[2], argv[3], &error))
      return EXIT_SUCCESS;
  g_printerr("%s\n",
             error ? error->message : "usage: pythia-manual KIND TEMPLATE OUTPUT [PLUGIN...]");
  return EXIT_FAILURE;
}
