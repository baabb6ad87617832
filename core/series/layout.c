#include "core/series/layout.h"

/* In order of preference. */
static const char *const time_names[] = {"_time", "timestamp",    "datetime", "ds", "date",
                                         "time",  "last_changed", "ts",       NULL};
static const char *const id_names[] = {"unique_id", "item_id", "entity_id",
                                       "series_id", "id",      NULL};

/* These are times only if nothing else is: "year" may stand beside "month" and "day". */
static const char *const lone_time_names[] = {"t", "step", "period", NULL};

/* InfluxDB's export. Its other columns, the measurement, field and tags, identify a series. */
static const char *const influx_extras[] = {"", "result", "table", "_start", "_stop", NULL};

static int find_any(char *const *names, const char *const *wanted) {
  int found = -1;
  for (; *wanted && found < 0; wanted++)
    found = pt_find_name(names, *wanted);
  return found;
}

/* Even a date that cannot be read is the time column: ignoring it would misorder the rows. */
static gboolean looks_like_date(const char *text) {
  return g_regex_match_simple(
      "^(\\d{4}[-/]\\d\\d?($|[-/])|\\d{1,4}([-/.])\\d\\d?\\3\\d|"
      "(\\d\\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]\\d)",
      text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static int find_time(char *const *names, char *const *first) {
  int named = find_any(names, time_names);
  if (named >= 0)
    return named;
  for (int i = 0; first && names[i]; i++)
    if (looks_like_date(first[i]))
      return i;
  if (pt_find_name(names, "month") < 0 && pt_find_name(names, "year") >= 0)
    return pt_find_name(names, "year");
  return find_any(names, lone_time_names);
}

static gboolean check_names(char *const *names, const char *source, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  gboolean any_word = FALSE;
  for (; *names; names++) {
    double number;
    if (**names && !g_hash_table_add(seen, *names))
      return pt_fail(error, PT_ERROR_INPUT, "%s has two columns called \"%s\"", source, *names);
    any_word =
        any_word || (**names && !pt_parse_number(*names, &number) && !looks_like_date(*names));
  }
  return any_word || pt_fail(error, PT_ERROR_INPUT,
                             "%s starts with values; its first line must name the columns", source);
}

static gboolean is_influx(char *const *names) {
  return pt_find_name(names, "_time") >= 0 && pt_find_name(names, "_value") >= 0;
}

static void guess_ids(PtLayout *layout, char *const *names) {
  int named = find_any(names, id_names);
  if (!is_influx(names)) {
    if (named >= 0 && named != layout->time)
      g_array_append_val(layout->ids, named);
    return;
  }
  for (int i = 0; names[i]; i++)
    if (i != layout->time && i != pt_find_name(names, "_value") &&
        !g_strv_contains(influx_extras, names[i]))
      g_array_append_val(layout->ids, i);
}

static gboolean find_ids(PtLayout *layout, char *const *names, const PtLayoutOptions *options,
                         GError **error) {
  if (!options->ids) {
    guess_ids(layout, names);
    return TRUE;
  }
  g_auto(GStrv) ids = pt_split_list(options->ids);
  if (g_str_equal(options->ids, "none") ||
      (options->ids_optional && find_any(names, (const char *const *)ids) < 0))
    return TRUE;
  for (char **id = ids; *id; id++) {
    int field = pt_require_name(names, *id, options->source, error);
    if (field < 0)
      return FALSE;
    g_array_append_val(layout->ids, field);
  }
  return TRUE;
}

static GStrv names_at(char *const *names, const GArray *fields) {
  GStrv picked = g_new0(char *, fields->len + 1);
  for (guint i = 0; i < fields->len; i++)
    picked[i] = g_utf8_make_valid(names[g_array_index(fields, int, i)], -1);
  return picked;
}

static const char *usual_target(char *const *names) {
  if (is_influx(names))
    return "_value";
  return pt_find_name(names, "ds") >= 0 && pt_find_name(names, "y") >= 0 ? "y" : NULL;
}

gboolean pt_layout_init(PtLayout *layout, char *const *names, char *const *first,
                        const PtLayoutOptions *options, GError **error) {
  layout->ids = g_array_new(FALSE, FALSE, sizeof(int));
  layout->cells = g_array_new(FALSE, FALSE, sizeof(int));
  if (!check_names(names, options->source, error))
    return FALSE;
  layout->time = options->time ? pt_require_name(names, options->time, options->source, error)
                               : find_time(names, first);
  if ((options->time && layout->time < 0) || !find_ids(layout, names, options, error))
    return FALSE;

  g_autofree gboolean *is_id = g_new0(gboolean, g_strv_length((GStrv)names));
  for (guint i = 0; i < layout->ids->len; i++)
    is_id[g_array_index(layout->ids, int, i)] = TRUE;
  gboolean influx = is_influx(names);
  for (int i = 0; names[i]; i++)
    if (i != layout->time && !is_id[i] && !(influx && g_strv_contains(influx_extras, names[i])))
      g_array_append_val(layout->cells, i);

  layout->header = g_atomic_rc_box_new0(PtHeader);
  *layout->header = (PtHeader){
      .source = g_strdup(options->source),
      .columns = names_at(names, layout->cells),
      .n_columns = (int)layout->cells->len,
      .time_column = layout->time >= 0 ? g_strdup(names[layout->time]) : NULL,
      .id_columns = names_at(names, layout->ids),
      .ids_guessed = !options->ids,
      .usual_target = g_strdup(usual_target(names)),
  };
  return TRUE;
}

void pt_layout_clear(PtLayout *layout) {
  g_clear_pointer(&layout->header, pt_header_unref);
  g_clear_pointer(&layout->ids, g_array_unref);
  g_clear_pointer(&layout->cells, g_array_unref);
}

void pt_join_ids(GString *id, char *const *fields, const GArray *ids) {
  g_string_truncate(id, 0);
  for (guint i = 0; i < ids->len; i++) {
    if (i > 0)
      g_string_append_c(id, '/');
    for (const char *c = fields[g_array_index(ids, int, i)]; *c; c++) {
      if (ids->len > 1 && (*c == '/' || *c == '\\'))
        g_string_append_c(id, '\\');
      g_string_append_c(id, *c);
    }
  }
}
