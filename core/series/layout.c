#include "core/series/layout.h"

#include "core/series/heading.h"
#include "core/series/influx.h"

/* In order of preference. */
static const char *const id_names[] = {PT_INFLUX_SERIES, "unique_id", "item_id",      "entity_id",
                                       "series_id",      "id",        "statistic_id", NULL};

/* InfluxDB's export. Its other columns, the measurement, field and tags, identify a series. */
static const char *const influx_extras[] = {"", "result", "table", "_start", "_stop", NULL};

static gboolean has(const PtTextRow *names, const char *name) {
  return pt_find_name(names->fields, name) >= 0;
}

static gboolean is_influx(const PtTextRow *names) {
  return has(names, "_time") &&
         (has(names, "_value") || (has(names, "result") && has(names, "table")));
}

static gboolean check_names(const PtTextRow *names, const char *source, GError **error) {
  const char *name = pt_row_repeated_name(names);
  return !name || pt_fail(error, PT_ERROR_INPUT, "%s has two columns called \"%.80s\"; rename one",
                          source, name);
}

static void add_id(PtRowLayout *layout, int place) {
  if (place >= 0 && (layout->time.count == 0 || place != layout->time.places[0]))
    g_array_append_val(layout->ids, place);
}

static guint count_different(const PtRowLayout *layout, const GPtrArray *rows) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GString) id = g_string_new(NULL);
  g_autoptr(GString) time = g_string_new(NULL);
  for (guint i = 0; i < rows->len; i++)
    g_hash_table_add(seen,
                     g_strjoin("\n", pt_join_ids(rows->pdata[i], layout->ids, id),
                               pt_time_fields_join(&layout->time, rows->pdata[i], 0, time), NULL));
  return g_hash_table_size(seen);
}

static gboolean is_constant(const GPtrArray *rows, int place) {
  for (guint i = 0; i < rows->len; i++)
    if (!*pt_row_field(rows->pdata[i], place) ||
        !g_str_equal(pt_row_field(rows->pdata[i], place), pt_row_field(rows->pdata[0], place)))
      return FALSE;
  return TRUE;
}

/* The columns before the times name a wide row: as many as it takes to tell the rows apart. The
 * first rows may all be of one series, whose name is then likely to come first. */
static void guess_wide_ids(PtRowLayout *layout, const GPtrArray *rows) {
  int end = MIN(g_array_index(layout->time.spread.places, int, 0), 16);
  guint different = count_different(layout, rows);
  if (end > 0 && layout->ids->len == 0 && different == rows->len && is_constant(rows, 0))
    add_id(layout, 0);
  for (int place = 0; place < end && different < rows->len; place++) {
    guint before = layout->ids->len, known = different;
    add_id(layout, place);
    different = count_different(layout, rows);
    if (different == known)
      g_array_set_size(layout->ids, before);
  }
}

static void guess_ids(PtRowLayout *layout, const PtTextRow *names, const GPtrArray *rows) {
  char **fields = names->fields;
  if (is_influx(names)) {
    add_id(layout, has(names, "_value") ? -1 : pt_find_name(fields, "table"));
    return;
  }
  add_id(layout, pt_find_any_name(fields, id_names));
  /* The exports of Grafana and of InfluxDB 1. */
  if (layout->ids->len == 0 && has(names, "value") && has(names, "time"))
    add_id(layout, pt_find_name(fields, "series"));
  if (layout->ids->len == 0 && has(names, "name") && has(names, "tags")) {
    add_id(layout, pt_find_name(fields, "name"));
    add_id(layout, pt_find_name(fields, "tags"));
  }
  if (layout->time.spread.kind)
    guess_wide_ids(layout, rows);
}

static gboolean find_ids(PtRowLayout *layout, const PtTextRow *names,
                         const PtRowLayoutOptions *options, GError **error) {
  const char *named = options->options->ids;
  g_auto(GStrv) ids =
      has(names, named) ? g_strdupv((char *[]){(char *)named, NULL}) : pt_split_list(named);
  if (g_str_equal(named, "none") ||
      (options->lenient && pt_find_any_name(names->fields, (const char *const *)ids) < 0))
    return TRUE;
  for (char **id = ids; *id; id++) {
    int place = pt_require_name(names->fields, *id, options->source, error);
    if (place < 0)
      return FALSE;
    g_array_append_val(layout->ids, place);
  }
  return TRUE;
}

static gboolean is_id(const PtRowLayout *layout, int place) {
  for (guint i = 0; i < layout->ids->len; i++)
    if (g_array_index(layout->ids, int, i) == place)
      return TRUE;
  return FALSE;
}

static void find_events(PtRowLayout *layout, const PtTextRow *names,
                        const PtRowLayoutOptions *options) {
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    layout->event[i] = options->events ? pt_find_name(names->fields, pt_event_columns[i]) : -1;
}

static gboolean is_event_only(const PtRowLayout *layout, int place) {
  const int *event = layout->event;
  return event[PT_EVENT_TEXT] >= 0 &&
         (place == event[PT_EVENT_TEXT] || place == event[PT_EVENT_START] ||
          place == event[PT_EVENT_END]);
}

static void place_names(PtRowLayout *layout, const PtTextRow *names, const GPtrArray *rows,
                        const PtRowLayoutOptions *options) {
  gboolean influx = is_influx(names),
           tagged = influx && !options->options->ids && has(names, "_value");
  for (int i = (int)layout->n_names; i < (int)names->count && !layout->time.spread.kind; i++) {
    const char *name = names->fields[i];
    if (!*name || is_id(layout, i) || is_event_only(layout, i) ||
        pt_time_fields_cover(&layout->time, names, rows, i) ||
        (influx && g_strv_contains(influx_extras, name)) || g_str_equal(name, PT_INFLUX_SERIES))
      continue;
    g_array_append_val(tagged && !g_str_equal(name, "_value") ? layout->ids : layout->cells, i);
  }
  layout->n_names = names->count;
}

/* An event's start is not the time of its row. */
static gboolean find_time(PtRowLayout *layout, const PtTextRow *names, const GPtrArray *rows,
                          const PtRowLayoutOptions *options, GError **error) {
  const char *named = options->options->time;
  g_autoptr(GError) absent = NULL;
  if (!pt_time_fields_find(&layout->time, names, rows, named, options->source,
                           options->lenient ? &absent : error)) {
    if (!options->lenient)
      return FALSE;
    pt_spread_clear(&layout->time.spread);
    pt_time_fields_find(&layout->time, names, rows, NULL, options->source, NULL);
  }
  if (!named && layout->time.count && is_event_only(layout, layout->time.places[0])) {
    layout->time.count = 0;
    pt_spread_reset(&layout->time.spread);
  }
  return TRUE;
}

gboolean pt_row_layout_init(PtRowLayout *layout, const PtTextRow *names, const GPtrArray *rows,
                            const PtRowLayoutOptions *options, GError **error) {
  *layout = (PtRowLayout){.ids = g_array_new(FALSE, FALSE, sizeof(int)),
                          .cells = g_array_new(FALSE, FALSE, sizeof(int))};
  find_events(layout, names, options);
  if (!check_names(names, options->source, error) ||
      !find_time(layout, names, rows, options, error))
    return FALSE;
  if (!options->options->ids)
    guess_ids(layout, names, rows);
  else if (!find_ids(layout, names, options, error))
    return FALSE;
  place_names(layout, names, rows, options);
  return TRUE;
}

void pt_row_layout_extend(PtRowLayout *layout, const PtTextRow *names,
                          const PtRowLayoutOptions *options) {
  g_autoptr(GPtrArray) none = g_ptr_array_new();
  int id = pt_find_any_name(names->fields + layout->n_names, id_names);
  if (!options->options->ids && layout->ids->len == 0 && id >= 0)
    add_id(layout, (int)layout->n_names + id);
  find_events(layout, names, options);
  place_names(layout, names, none, options);
}

static GStrv names_at(const PtTextRow *names, const int *places, guint count) {
  GStrv picked = g_new0(char *, count + 1);
  for (guint i = 0; i < count; i++)
    picked[i] = pt_compose(names->fields[places[i]]);
  return picked;
}

static const char *usual_target(const PtTextRow *names) {
  if (is_influx(names) && has(names, "_value"))
    return "_value";
  return has(names, "ds") && has(names, "y") ? "y" : NULL;
}

PtHeader *pt_row_layout_header(const PtRowLayout *layout, const PtTextRow *names,
                               const PtRowLayoutOptions *options) {
  const PtTimeFields *time = &layout->time;
  g_auto(GStrv) time_names = names_at(names, time->places, time->count);
  PtHeader *header = g_atomic_rc_box_new0(PtHeader);
  *header = (PtHeader){
      .source = g_strdup(options->source),
      .columns = time->spread.kind
                     ? pt_split_list("value")
                     : names_at(names, (int *)layout->cells->data, layout->cells->len),
      .n_columns = time->spread.kind ? 1 : (int)layout->cells->len,
      .time_column =
          time->count ? g_strjoinv(",", time_names) : g_strdup(time->spread.kind ? "time" : NULL),
      .id_columns = names_at(names, (int *)layout->ids->data, layout->ids->len),
      .ids_guessed = !options->options->ids,
      .usual_target = g_strdup(time->spread.kind ? NULL : usual_target(names)),
      .reading = pt_read_options_copy(options->options),
  };
  return header;
}

void pt_row_layout_clear(PtRowLayout *layout) {
  pt_spread_clear(&layout->time.spread);
  g_clear_pointer(&layout->ids, g_array_unref);
  g_clear_pointer(&layout->cells, g_array_unref);
}

const char *pt_join_ids(const PtTextRow *row, const GArray *ids, GString *scratch) {
  if (ids->len <= 1)
    return ids->len ? pt_row_field(row, g_array_index(ids, int, 0)) : "";
  g_string_truncate(scratch, 0);
  for (guint i = 0; i < ids->len; i++) {
    if (i > 0)
      g_string_append_c(scratch, '/');
    for (const char *c = pt_row_field(row, g_array_index(ids, int, i)); *c; c++) {
      if (*c == '/' || *c == '\\')
        g_string_append_c(scratch, '\\');
      g_string_append_c(scratch, *c);
    }
  }
  return scratch->str;
}
