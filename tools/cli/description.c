#include "tools/cli/description.h"

#define PARAMETER "\\$\\{(!?)([\\w-]+)(\\?|=[^}]*|)\\}"

typedef struct {
  GRegex *pattern;
  GHashTable *parameters;
  gboolean drop_word, drop_line;

  GError *error;
} Expansion;

GHashTable *pt_parameters_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void pt_parameters_set(GHashTable *parameters, const char *name, const char *value) {
  g_hash_table_insert(parameters, g_strdup(name), g_strdup(value));
}

char *pt_description_built_in(const char *name) {
  g_autofree char *path = g_strdup_printf("/pythia/pipelines/%s.pipeline", name);
  g_autoptr(GBytes) text = g_resources_lookup_data(path, 0, NULL);
  return text ? g_strdup(g_bytes_get_data(text, NULL)) : NULL;
}

char *pt_description_load(const char *name, GError **error) {
  char *text = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? NULL : pt_description_built_in(name);
  return text || g_file_get_contents(name, &text, NULL, error) ? text : NULL;
}

/* Keeps a value from being read as syntax. gst_parse_launchv() escapes spaces itself. The parser
 * has no reliable escape for the other characters, so a value with any of them is written as a
 * serialised GStreamer string, with octal escapes. */
static char *protect_value(const char *word, gsize start) {
  const char *value = word + start;
  if (!g_regex_match_simple("[\\\\\"'![:cntrl:]]|^NULL$", value, G_REGEX_RAW, 0))
    return g_strdup(word);
  GString *text = g_string_new_len(word, (gssize)start);
  g_string_append(text, "\\\"");
  for (; *value; value++)
    if (g_ascii_isalnum(*value) || strchr("_-+/:.", *value))
      g_string_append_c(text, *value);
    else
      g_string_append_printf(text, "\\\\%03o", (guchar)*value);
  return g_string_free(g_string_append(text, "\\\""), FALSE);
}

char *pt_property_word(const char *name, const char *value) {
  g_autofree char *word = g_strconcat(name, "=", value, NULL);
  return protect_value(word, strlen(name) + 1);
}

static gboolean fill_in(const GMatchInfo *match, GString *word, gpointer data) {
  Expansion *expansion = data;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  const char *name = parts[2], *rest = parts[3];
  const char *value = g_hash_table_lookup(expansion->parameters, name);
  if (rest[0] == '?') {
    expansion->drop_word = TRUE;
    expansion->drop_line = (value && *value) == (parts[1][0] == '!');
    return FALSE;
  }
  if (!value && !rest[0] && !expansion->error)
    g_set_error(&expansion->error, PT_ERROR, PT_ERROR_SETTING, "the pipeline needs %s=VALUE", name);
  value = value ? value : rest + (rest[0] == '=');
  expansion->drop_word = expansion->drop_word || !*value;
  g_string_append(word, value);
  return FALSE;
}

static void expand_line(Expansion *expansion, const char *line, GStrvBuilder *arguments) {
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) failure = NULL;
  if (!g_shell_parse_argv(line, NULL, &words, &failure) &&
      failure->code != G_SHELL_ERROR_EMPTY_STRING)
    g_set_error(&expansion->error, PT_ERROR, PT_ERROR_SETTING,
                "the pipeline has an unfinished quotation: %s", line);
  expansion->drop_line = FALSE;
  for (char **word = words; word && *word && !expansion->drop_line; word++) {
    expansion->drop_word = FALSE;
    g_autofree char *filled =
        g_regex_replace_eval(expansion->pattern, *word, -1, 0, 0, fill_in, expansion, NULL);
    gsize key = strcspn(*word, "=$");
    gboolean has_value = (*word)[key] == '=' && !g_str_equal(*word, filled);
    g_autofree char *safe = has_value ? protect_value(filled, key + 1) : g_strdup(filled);
    if (!expansion->drop_word)
      g_strv_builder_add(arguments, safe);
  }
}

static char *include_all(const char *outline);

static gboolean include(const GMatchInfo *match, GString *text, G_GNUC_UNUSED gpointer unused) {
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  g_autofree char *included = pt_description_built_in(parts[1]);
  g_autofree char *whole = included ? include_all(included) : NULL;
  g_string_append(text, whole ? whole : parts[0]);
  return FALSE;
}

static char *include_all(const char *outline) {
  g_autoptr(GRegex) inclusion =
      g_regex_new("^ *@([\\w-]+) *$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  outline += pt_byte_order_mark(outline, strlen(outline));
  return g_regex_replace_eval(inclusion, outline, -1, 0, 0, include, NULL, NULL);
}

GStrv pt_description_parameters(const char *outline) {
  g_autofree char *text = include_all(outline);
  g_autoptr(GRegex) pattern = g_regex_new(PARAMETER, G_REGEX_RAW, 0, NULL);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 2);
    g_strv_builder_add(names, name);
  }
  return g_strv_builder_end(names);
}

GStrv pt_description_expand(const char *outline, GHashTable *parameters, GError **error) {
  g_auto(GStrv) mentioned = pt_description_parameters(outline);
  g_autoptr(GList) names = g_hash_table_get_keys(parameters);
  for (GList *name = names; name; name = name->next)
    if (!g_strv_contains((const char **)mentioned, name->data))
      return pt_fail_null(error, PT_ERROR_SETTING, "the pipeline has no parameter \"%s\"",
                          (char *)name->data);
  g_autofree char *text = include_all(outline);
  g_autoptr(GRegex) pattern = g_regex_new(PARAMETER, G_REGEX_RAW, 0, NULL);
  Expansion expansion = {.pattern = pattern, .parameters = parameters};
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
  for (char **line = lines; *line && !expansion.error; line++)
    expand_line(&expansion, *line, arguments);
  if (!expansion.error)
    return g_strv_builder_end(arguments);
  g_propagate_error(error, expansion.error);
  return NULL;
}

char *pt_shell_join(char *const *words) {
  GString *line = g_string_new(NULL);
  for (; *words; words++) {
    gboolean plain = g_regex_match_simple("^(!|[\\w.,:/=+@%-]+)\\z", *words, G_REGEX_RAW, 0);
    g_autofree char *quoted = plain ? g_strdup(*words) : g_shell_quote(*words);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
  }
  return g_string_free(line, FALSE);
}
