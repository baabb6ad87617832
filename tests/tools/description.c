/* Descriptions, checked against GStreamer's own parser. */
#include "tools/cli/runner.h"

static char *expand(const char *text, const char *name, const char *value, GError **error) {
  g_autoptr(GHashTable) parameters = pt_parameters_new();
  if (name)
    pt_parameters_set(parameters, name, value);
  g_auto(GStrv) words = pt_description_expand(text, parameters, error);
  return words ? g_strjoinv("|", words) : NULL;
}

static void fills_in_parameters(void) {
  static const char *const cases[][4] = {
      {"a x=${x=1} # b\n\n c", NULL, NULL, "a|x=1|c"},
      {"a x=${x=1}", "x", "2", "a|x=2"},
      {"a x=${x=} b", NULL, NULL, "a|b"},
      {"${x?} a\n${!x?} b\nc", NULL, NULL, "b|c"},
      {"${x?} a x=${x}\n${!x?} b\nc", "x", "${x}", "a|x=${x}|c"},
      {"a x='b c'", NULL, NULL, "a|x=b c"},
      {PT_BYTE_ORDER_MARK "# b\r\na\r\n", NULL, NULL, "a"},
      {"a x=${x}", NULL, NULL, NULL},
      {"a x=${x=}", "y", "1", NULL},

      {"a 'b", NULL, NULL, NULL},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GError) error = NULL;
    g_autofree char *words = expand(cases[i][0], cases[i][1], cases[i][2], &error);
    g_assert_cmpstr(words, ==, cases[i][3]);
    g_assert_true(!words == (error != NULL));
  }
}

static void any_value_stays_one_value(void) {
  static const char *const pieces[] = {"a", " ", "!", "\"", "'", "\\", "=", ",",  ".",
                                       "(", ")", "#", "é",  ";", ":",  "/", "\n", "NULL"};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 1500; round++) {
    g_autoptr(GString) value = g_string_new(NULL);
    for (int length = g_rand_int_range(random, 1, 7); length > 0; length--)
      g_string_append(value, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    g_autoptr(GHashTable) parameters = pt_parameters_new();
    pt_parameters_set(parameters, "v", value->str);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = pt_description_expand(
        "filesrc location=${v} ! filesink location=${v} name=end", parameters, &error);
    g_test_message("%s", value->str);
    g_autoptr(GstElement) pipeline = pt_pipeline_new(words, &error);
    g_assert_no_error(error);
    g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(pipeline), "end");
    g_autofree char *location = NULL;
    g_object_get(end, "location", &location, NULL);
    g_assert_cmpstr(location, ==, value->str);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/description/fills-in-parameters", fills_in_parameters);
  g_test_add_func("/description/any-value-stays-one-value", any_value_stays_one_value);
  return g_test_run();
}
