/* A pipeline description, then a zero byte and the value of its parameter "a". */
#include "tools/cli/description.h"
#include "tests/fuzz/fuzz.h"

void pt_fuzz(const guint8 *data, gsize size) {
  g_autofree char *text = g_malloc0(size + 1);
  memcpy(text, data, size);
  g_autoptr(GHashTable) parameters = pt_parameters_new();
  if (strlen(text) < size)
    pt_parameters_set(parameters, "a", text + strlen(text) + 1);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) words = pt_description_expand(text, parameters, &error);
  g_assert_true(!words != !error);
  if (!words || !*words)
    return;

  /* What --print-pipeline prints must split into the same words. */
  g_autofree char *line = pt_shell_join(words);
  g_auto(GStrv) again = NULL;
  g_assert_true(g_shell_parse_argv(line, NULL, &again, NULL));
  g_assert_cmpstrv(again, words);
}
