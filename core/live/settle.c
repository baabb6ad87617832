#include "core/live/settle.h"

#include "core/live/clock.h"
#include "core/live/framing.h"
#include "core/live/history.h"
#include "core/live/reading.h"

#include <math.h>

#define LEAST_TIMES 8

/* So many readings at either end may be wild, if they are so many usual gaps from the rest. */
#define MOST_OUTLIERS 2
#define FAR_BEFORE 1000
#define FAR_AFTER 8

static PtReading *loose(const PtSensor *sensor, guint index) {
  return pt_queue_at(&sensor->loose, index);
}

static gint64 gap_before(const PtSensor *sensor, guint index) {
  return loose(sensor, index)->time.time - loose(sensor, index - 1)->time.time;
}

gboolean pt_settle_is_due(const PtSensor *sensor, const PtLiveOptions *options) {
  gboolean inferred = !options->frame.step.count && !options->frame.by_rows;
  if (sensor->settled)
    return inferred && sensor->sparse >= PT_SETTLING_ROWS - 1;
  guint count = sensor->loose.count, times = 1;
  for (guint i = 1; count >= PT_SETTLING_ROWS && i < count; i++)
    times += gap_before(sensor, i) != 0;
  return count >= PT_SETTLING_ROWS && (!inferred || times >= LEAST_TIMES || count >= PT_MOST_LOOSE);
}

static int by_time(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
  gint64 left = ((const PtReading *)a)->time.time, right = ((const PtReading *)b)->time.time;
  return (left > right) - (left < right);
}

/* Narrows `first` and `end` to the readings that are not wild. */
static void find_outliers(const PtSensor *sensor, guint *first, guint *end) {
  if (*end - *first < LEAST_TIMES)
    return;
  guint from = *first + MOST_OUTLIERS, to = *end - MOST_OUTLIERS;
  gint64 usual = 0;
  for (guint i = from + 1; i < to; i++)
    usual = MAX(usual, gap_before(sensor, i));
  for (guint i = *first + 1; usual && i <= from; i++)
    *first = gap_before(sensor, i) / FAR_BEFORE > usual ? i : *first;
  for (guint i = *end - 1; usual && i >= to; i--)
    *end = gap_before(sensor, i) / FAR_AFTER > usual ? i : *end;
}

/* A sensor that reports "error" now and then still measures numbers. */
static void drop_stray_words(PtTable *table) {
  for (int column = 0; column < table->header->n_columns; column++) {
    gint64 lead = 0;
    for (guint row = 0; row < table->stamps->len; row++) {
      double cell = pt_table_row(table, row)[column];
      lead += !isnan(cell) - (pt_cell_label(cell) >= 0);
    }
    for (guint row = 0; lead > 0 && row < table->stamps->len; row++)
      if (pt_cell_label(pt_table_row(table, row)[column]) >= 0)
        pt_table_row(table, row)[column] = NAN;
  }
}

static PtTable *tabulate(const PtSensor *sensor, const PtHeader *like, guint first, guint end) {
  GStrv names = g_new0(char *, sensor->fields->len + 1);
  for (guint i = 0; i < sensor->fields->len; i++)
    names[i] = g_strdup(pt_sensor_field(sensor, i)->name);
  PtTable *table = pt_sensor_table(sensor, like->source, names, "");
  table->header->usual_target = g_strdup(like->usual_target);
  if (like->time_column) {
    g_free(table->header->time_column);
    table->header->time_column = g_strdup(like->time_column);
  }
  guint id = pt_table_intern(table, sensor->id);
  for (guint i = first; i < end; i++) {
    PtStamp stamp = {loose(sensor, i)->time, id, i + 1};
    g_array_append_val(table->stamps, stamp);
    g_array_append_vals(table->cells, loose(sensor, i)->cells, sensor->fields->len);
  }
  return table;
}

/* Windows to learn from are as strict as a file's. */
static PtFrame *understand(const PtSensor *sensor, const PtIntake *intake, const PtHeader *header,
                           guint first, guint end, GError **error) {
  PtFrameOptions options = intake->options.frame;
  PtTable *table = tabulate(sensor, header, first, end);
  options.by_rows = sensor->by_rows;
  if (!intake->options.outcomes)
    drop_stray_words(table);
  return pt_frame_new(table, NULL, &options, error);
}

/* The one number that a field has had, or NaN. */
static double find_constant(const PtSensor *sensor, guint field) {
  double constant = NAN;
  for (guint i = 0; i < sensor->loose.count; i++) {
    double cell = loose(sensor, i)->cells[field];
    if (!isnan(cell) && !isnan(constant) && cell != constant)
      return NAN;
    constant = isnan(cell) ? constant : cell;
  }
  return constant;
}

/* Only categories keep their labels. */
static void admit_readings(PtSensor *sensor) {
  g_autoptr(GPtrArray) labels = pt_sensor_steal_labels(sensor);
  for (guint row = 0; row < sensor->loose.count; row++)
    for (guint i = 0; i < sensor->fields->len; i++) {
      const PtField *field = pt_sensor_field(sensor, i);
      double *cell = loose(sensor, row)->cells + i;
      *cell = field->kind == PT_FIELD_CATEGORY && pt_cell_label(*cell) >= 0
                  ? pt_sensor_label(sensor, labels->pdata[pt_cell_label(*cell)])
                  : pt_sensor_admit(sensor, field, *cell);
    }
}

static void take_roles(PtSensor *sensor, const PtFrame *frame, const PtLiveOptions *options) {
  g_auto(GStrv) counters = pt_split_list(options->frame.columns.counters);
  for (guint i = 0; i < frame->columns->len; i++) {
    const PtColumn *column = pt_frame_column(frame, i);
    PtField *field = pt_sensor_field(sensor, column->index);
    field->role = column->role;
    field->rank = (int)i;
    field->kind = column->categories                         ? PT_FIELD_CATEGORY
                  : pt_find_name(counters, field->name) >= 0 ? PT_FIELD_COUNTER
                                                             : PT_FIELD_NUMBER;
  }
  for (guint i = 0; i < sensor->fields->len; i++) {
    PtField *field = pt_sensor_field(sensor, i);
    field->constant = find_constant(sensor, i);
    if (field->role == PT_ROLE_UNUSED && !isnan(field->constant) && !pt_is_key_name(field->name))
      field->kind = PT_FIELD_DORMANT;
  }
  admit_readings(sensor);
}

static void loosen(PtSensor *sensor) {
  pt_queue_clear(&sensor->loose);
  for (guint i = 0; i < sensor->rows.count; i++) {
    PtReading *reading = pt_queue_insert(&sensor->loose, i);
    *reading = (PtReading){pt_history_time(sensor, pt_history_row(sensor, i)->time), sensor->heard};
    memcpy(reading->cells, pt_history_row(sensor, i)->cells, sizeof(double) * sensor->fields->len);
  }
  pt_history_clear(sensor);
}

static void take_grid(PtSensor *sensor, const PtSeries *series, const PtLiveOptions *options,
                      PtTime first) {
  const PtSpan *horizon = &options->frame.horizon;
  sensor->settled = TRUE;
  sensor->grid = series->grid;
  sensor->partial = FALSE;
  sensor->irregular = series->irregular;
  sensor->usual_horizon = horizon->steps || horizon->duration.count ? 0 : series->horizon;
  pt_sensor_measure(sensor, options);
  sensor->begun = sensor->clock = pt_grid_instant(&sensor->grid, first);
  sensor->offset = first.offset;
  gint64 cell = sensor->by_rows ? 0 : pt_history_cell_at(sensor, sensor->clock);
  sensor->newest = cell - sensor->by_rows;
  sensor->next = cell + sensor->stride - 1;
  sensor->silence[0] = sensor->silence[1] = 0;
}

static void place_all(PtSensor *sensor, PtIntake *intake, guint first, guint end) {
  g_auto(PtQueue) readings = pt_queue_steal(&sensor->loose);
  intake->counts[PT_COUNT_WILD] += first;
  for (guint i = first; i < readings.count; i++)
    pt_clock_place(sensor, intake, pt_queue_at(&readings, i), i < end);
  sensor->sparse = 0;
  sensor->next += sensor->partial;
}

void pt_settle_skip_origins(PtSensor *sensor, const PtLiveOptions *options) {
  sensor->next =
      MAX(pt_sensor_latest_origin(sensor, options, FALSE), pt_history_first_cell(sensor));
}

PtFrame *pt_settle(PtSensor *sensor, PtIntake *intake, const PtHeader *header, GError **error) {
  const PtLiveOptions *options = &intake->options;
  gboolean again = sensor->settled, chosen = pt_sensor_has_targets(sensor);
  if (again)
    loosen(sensor);
  if (!chosen)
    pt_sensor_add_named(sensor, intake, header);
  sensor->by_rows = options->frame.by_rows || !header->time_column;
  guint first = 0, end = sensor->loose.count;
  if (!sensor->by_rows)
    g_qsort_with_data(loose(sensor, 0), (int)end, sensor->loose.size, by_time, NULL);
  if (!sensor->by_rows && !again)
    find_outliers(sensor, &first, &end);
  PtFrame *frame = understand(sensor, intake, header,
                              again ? end - MIN(end, PT_SETTLING_ROWS) : first, end, error);
  if (!frame) {
    pt_queue_clear(&sensor->loose);
    return NULL;
  }
  if (!chosen)
    take_roles(sensor, frame, options);
  take_grid(sensor, pt_frame_series(frame, 0), options, loose(sensor, first)->time);
  GArray *arrivals = again ? g_steal_pointer(&intake->arrivals) : intake->arrivals;
  place_all(sensor, intake, first, end);
  intake->arrivals = arrivals;
  if (again || options->realtime)
    pt_settle_skip_origins(sensor, options);
  return frame;
}
