#include "core/live/framing.h"

#include "core/live/history.h"

#include <math.h>

PtTable *pt_sensor_table(const PtSensor *sensor, const char *source, GStrv columns,
                         const char *prefix) {
  g_autoptr(PtHeader) header = g_atomic_rc_box_new0(PtHeader);
  *header = (PtHeader){.source = g_strdup(source),
                       .columns = columns,
                       .n_columns = (int)g_strv_length(columns),
                       .time_column = g_strdup("timestamp"),
                       .id_columns = g_new0(char *, 1)};
  PtTable *table = pt_table_new(header);
  for (guint i = 0; i < sensor->labels->len; i++) {
    g_autofree char *label = g_strconcat(prefix, sensor->labels->pdata[i], NULL);
    pt_table_intern(table, label);
  }
  return table;
}

/* The cells from `first` on that one window needs; `length` of them are its history. */
typedef struct {
  const PtSensor *sensor;
  const PtLiveOptions *options;
  gint64 first;
  guint length, count;
  GArray *used;                            /* guint: the field of each column */
  char *targets, *past, *known, *counters; /* lists of columns */
} View;

static void view_clear(View *view) {
  g_array_unref(view->used);
  g_free(view->targets);
  g_free(view->past);
  g_free(view->known);
  g_free(view->counters);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)

static int by_rank(gconstpointer a, gconstpointer b, gpointer sensor) {
  return pt_sensor_field(sensor, *(const guint *)a)->rank -
         pt_sensor_field(sensor, *(const guint *)b)->rank;
}

static GArray *used_fields(const PtSensor *sensor) {
  GArray *used = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < sensor->fields->len; i++)
    if (pt_sensor_field(sensor, i)->role != PT_ROLE_UNUSED)
      g_array_append_val(used, i);
  g_array_sort_with_data(used, by_rank, (gpointer)sensor);
  return used;
}

static PtTime time_of(const PtSensor *sensor, const PtGrid *grid, gint64 cell) {
  if (!sensor->by_rows)
    return pt_grid_time(grid, cell);
  gint64 time = pt_history_row(sensor, cell - pt_history_cell(sensor, 0))->time;
  return (PtTime){time, sensor->offset, grid->anchor.notation};
}

static void list(char **names, const char *name) {
  g_autofree char *before = *names;
  *names = before ? g_strjoin(",", before, name, NULL) : g_strdup(name);
}

/* A target without history is left out, unless the window is to be learnt from. */
static void list_target(View *view, const PtTable *table, guint column, gboolean counter) {
  const PtField *field = pt_sensor_field(view->sensor, g_array_index(view->used, guint, column));
  PtTally tally = {0};
  for (guint row = 0; row < view->length && (counter || !tally.readings); row++)
    pt_tally_add(&tally, pt_table_row(table, row)[column]);
  if (!tally.readings && !view->options->outcomes)
    return;
  list(&view->targets, table->header->columns[column]);
  if (counter && (field->kind == PT_FIELD_COUNTER || pt_tally_seldom_falls(&tally)))
    list(&view->counters, table->header->columns[column]);
}

static void fill_column(View *view, PtTable *table, guint column) {
  const PtSensor *sensor = view->sensor;
  guint index = g_array_index(view->used, guint, column);
  const PtField *field = pt_sensor_field(sensor, index);
  gboolean counter = pt_history_shows_counter(sensor, view->options, index, view->first,
                                              view->first + view->length - 1);
  pt_history_fold(sensor, view->options, index, counter, view->first, view->count,
                  pt_table_row(table, 0) + column, view->used->len);
  for (guint row = 0; field->kind == PT_FIELD_CATEGORY && row < view->count; row++) {
    double *cell = pt_table_row(table, row) + column;
    *cell = *cell >= 0 && *cell < sensor->labels->len ? pt_cell_from_label((guint)*cell) : NAN;
  }
  if (field->role == PT_ROLE_TARGET)
    list_target(view, table, column, counter);
  else
    list(field->role == PT_ROLE_PAST ? &view->past : &view->known, table->header->columns[column]);
}

/* Columns are named by their positions, and labels start with a letter, so that the frame takes
 * neither for something else. */
static PtTable *tabulate(View *view) {
  const PtSensor *sensor = view->sensor;
  GStrv names = g_new0(char *, view->used->len + 1);
  for (guint i = 0; i < view->used->len; i++)
    names[i] = g_strdup_printf("%u", i);
  PtTable *table = pt_sensor_table(sensor, "the stream", names, "c");
  PtGrid grid = pt_history_grid(sensor);
  guint id = pt_table_intern(table, sensor->id);
  g_array_set_size(table->stamps, view->count);
  g_array_set_size(table->cells, view->count * view->used->len);
  for (guint row = 0; row < view->count; row++)
    *pt_table_stamp(table, row) = (PtStamp){time_of(sensor, &grid, view->first + row), id, row};
  for (guint i = 0; i < view->used->len; i++)
    fill_column(view, table, i);
  return table;
}

static PtFrame *understand(View *view, GError **error) {
  const PtSensor *sensor = view->sensor;
  g_autoptr(PtTable) table = tabulate(view);
  PtFrameOptions options = {
      .columns = {view->targets, view->past ? view->past : "none", view->known, view->counters},
      .by_rows = sensor->by_rows,
      .step = sensor->grid.step,
      .grid = pt_history_grid(sensor),
      .zone = sensor->by_rows ? sensor->grid.zone : NULL,
      .horizon.steps = sensor->horizon,
      .context.steps = sensor->context,
      .max_context = view->options->frame.max_context,
      .reach = view->options->frame.reach,
      .endless = TRUE,
      .first_row = view->first};
  return view->targets ? pt_frame_new(g_steal_pointer(&table), NULL, &options, error) : NULL;
}

/* What the frame cannot know from its rows. */
static void complete(PtFrame *frame, const View *view, gint64 shift) {
  for (guint i = 0; i < frame->columns->len; i++) {
    guint index = g_array_index(view->used, guint, pt_frame_column(frame, i)->index);
    const PtField *field = pt_sensor_field(view->sensor, index);
    g_free(frame->names[i]);
    frame->names[i] = g_strdup(field->name);
    if (field->role == PT_ROLE_TARGET)
      pt_frame_series(frame, 0)->first_negative[i] =
          MAX(field->first_negative, G_MININT64 / 2) - shift;
  }
}

PtFrame *pt_sensor_frame(const PtSensor *sensor, const PtLiveOptions *options, gint64 origin,
                         PtCut *cut, GError **error) {
  int context = MIN(sensor->context, options->frame.max_context);
  gint64 first = MAX(origin - context + 1, pt_history_first_cell(sensor));
  gint64 ahead = options->outcomes || options->frame.columns.known ? sensor->horizon : 0;
  gint64 last = MIN(origin + ahead, pt_history_cell(sensor, sensor->rows.count - 1));
  if (origin < first || last < origin)
    return NULL;
  g_auto(View) view = {
      sensor, options, first, origin - first + 1, last - first + 1, used_fields(sensor)};
  g_autoptr(PtFrame) frame = understand(&view, error);
  if (!frame)
    return NULL;
  gint64 shift = sensor->by_rows ? first : 0;
  complete(frame, &view, shift);
  *cut = (PtCut){pt_frame_series(frame, 0),
                 origin - shift,
                 context,
                 sensor->horizon,
                 .outcome = options->outcomes,
                 .present = options->realtime,
                 .forgetful = TRUE};
  gboolean has_origin = !sensor->by_rows || cut->origin <= pt_series_last(cut->series);
  return has_origin && pt_cut_can_teach(frame, cut) ? g_steal_pointer(&frame) : NULL;
}
