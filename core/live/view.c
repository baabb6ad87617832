#include "core/live/view.h"

#include "core/live/history.h"

#include <math.h>

PtTable *pt_view_table(const PtSensor *sensor, const char *source, GStrv columns,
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

/* Columns are named by their positions, and labels start with a letter, so that the frame takes
 * neither for something else. */
static PtTable *tabulate(const PtSensor *sensor, const PtLiveOptions *options, const GArray *used,
                         gint64 first, guint count) {
  GStrv names = g_new0(char *, used->len + 1);
  for (guint i = 0; i < used->len; i++)
    names[i] = g_strdup_printf("%u", i);
  PtTable *table = pt_view_table(sensor, "the stream", names, "c");
  PtGrid grid = pt_history_grid(sensor);
  guint id = pt_table_intern(table, sensor->id);
  g_array_set_size(table->stamps, count);
  g_array_set_size(table->cells, count * used->len);
  for (guint row = 0; row < count; row++)
    *pt_table_stamp(table, row) = (PtStamp){time_of(sensor, &grid, first + row), id, row};
  for (guint i = 0; i < used->len; i++) {
    guint field = g_array_index(used, guint, i);
    pt_history_fold(sensor, options, field, first, count, pt_table_row(table, 0) + i, used->len);
    for (guint row = 0; pt_sensor_field(sensor, field)->kind == PT_FIELD_CATEGORY && row < count;
         row++) {
      double *cell = pt_table_row(table, row) + i;
      *cell = *cell >= 0 && *cell < sensor->labels->len ? pt_cell_from_label((guint)*cell) : NAN;
    }
  }
  return table;
}

static gboolean has_values(const PtTable *table, guint column, guint rows) {
  while (rows-- > 0)
    if (!isnan(pt_table_row(table, rows)[column]))
      return TRUE;
  return FALSE;
}

static void list(char **names, const char *name) {
  g_autofree char *before = *names;
  *names = before ? g_strjoin(",", before, name, NULL) : g_strdup(name);
}

/* Takes `table`. A target without history is left out, unless the window is to be learnt from. */
static PtFrame *understand(const PtSensor *sensor, const PtLiveOptions *live, const GArray *used,
                           PtTable *table, gint64 first, guint length, GError **error) {
  g_autofree char *targets = NULL, *past = NULL, *known = NULL, *counters = NULL;
  for (guint i = 0; i < used->len; i++) {
    const PtField *field = pt_sensor_field(sensor, g_array_index(used, guint, i));
    const char *name = table->header->columns[i];
    if (field->role != PT_ROLE_TARGET) {
      list(field->role == PT_ROLE_PAST ? &past : &known, name);
    } else if (live->outcomes || has_values(table, i, length)) {
      list(&targets, name);
      if (field->kind == PT_FIELD_COUNTER)
        list(&counters, name);
    }
  }
  if (!targets) {
    pt_table_unref(table);
    return NULL;
  }
  gboolean find_counters = g_strcmp0(live->frame.columns.counters, "auto") == 0;
  PtFrameOptions options = {
      .columns = {targets, past ? past : "none", known, find_counters ? "auto" : counters},
      .by_rows = sensor->by_rows,
      .step = sensor->grid.step,
      .grid = pt_history_grid(sensor),
      .horizon.steps = sensor->horizon,
      .context.steps = sensor->context,
      .max_context = live->frame.max_context,
      .reach = live->frame.reach,
      .endless = TRUE,
      .first_row = first};
  return pt_frame_new(table, NULL, &options, error);
}

/* What the frame cannot know from its rows. */
static void complete(PtFrame *frame, const PtSensor *sensor, const GArray *used, gint64 shift) {
  for (guint i = 0; i < frame->columns->len; i++) {
    const PtField *field =
        pt_sensor_field(sensor, g_array_index(used, guint, pt_frame_column(frame, i)->index));
    g_free(frame->names[i]);
    frame->names[i] = g_strdup(field->name);
    if (field->role == PT_ROLE_TARGET)
      pt_frame_series(frame, 0)->first_negative[i] = MAX(field->first_negative, G_MININT64 / 2) - shift;
  }
}

PtFrame *pt_view_frame(const PtSensor *sensor, const PtLiveOptions *options, gint64 origin,
                       PtCut *cut, GError **error) {
  if (sensor->rows.count == 0)
    return NULL;
  int context = MIN(sensor->context, options->frame.max_context);
  gint64 begun = sensor->by_rows ? pt_history_cell(sensor, 0)
                                 : pt_history_cell_at(sensor, sensor->begun);
  gint64 first = MAX(origin - context + 1, begun);
  gint64 ahead = options->outcomes || options->frame.columns.known ? sensor->horizon : 0;
  gint64 last = MIN(origin + ahead, pt_history_cell(sensor, sensor->rows.count - 1));
  if (origin < first || last < origin)
    return NULL;
  g_autoptr(GArray) used = used_fields(sensor);
  g_autoptr(PtFrame) frame =
      understand(sensor, options, used, tabulate(sensor, options, used, first, last - first + 1),
                 first, origin - first + 1, error);
  if (!frame)
    return NULL;
  gint64 shift = sensor->by_rows ? first : 0;
  complete(frame, sensor, used, shift);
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
