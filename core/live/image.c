#include "core/live/image.h"

#include "core/live/history.h"

#include <math.h>

#define LONGEST_STEP (1000 * 366.0 * PT_DAY)
#define LONGEST_OFFSET (PT_DAY / PT_SECOND)

static void pack_ints(GByteArray *bytes, const gint64 *numbers, gsize count) {
  for (gsize i = 0; i < count; i++)
    pt_pack_int(bytes, numbers[i]);
}

#define PACK_INTS(bytes, ...) \
  pack_ints(bytes, (gint64[]){__VA_ARGS__}, sizeof((gint64[]){__VA_ARGS__}) / sizeof(gint64))

static gboolean unpack_flag(PtUnpack *unpack) {
  return (gboolean)pt_unpack_within(unpack, 0, 1);
}

static gint64 unpack_instant(PtUnpack *unpack) {
  return pt_unpack_within(unpack, -PT_FURTHEST_TIME, PT_FURTHEST_TIME);
}

static void require(PtUnpack *unpack, gboolean truth) {
  unpack->failed = unpack->failed || !truth;
}

static PtTime unpack_time(PtUnpack *unpack) {
  PtTime time = pt_unpack_time(unpack);
  require(unpack, ABS(time.time) <= PT_FURTHEST_TIME && ABS(time.offset) <= LONGEST_OFFSET);
  return time;
}

static void unpack_cells(PtUnpack *unpack, double *cells, guint width, guint labels) {
  pt_unpack_words(unpack, cells, width);
  for (guint i = 0; i < width; i++)
    require(unpack, isfinite(cells[i]) || (isnan(cells[i]) && pt_cell_label(cells[i]) < labels));
}

void pt_pack_reading(GByteArray *bytes, const PtReading *reading, guint width) {
  pt_pack_time(bytes, reading->time);
  pt_pack_int(bytes, reading->heard);
  pt_pack_words(bytes, reading->cells, width);
}

void pt_unpack_reading(PtUnpack *unpack, PtReading *reading, guint width, guint labels) {
  reading->time = unpack_time(unpack);
  reading->heard = unpack_instant(unpack);
  unpack_cells(unpack, reading->cells, width, labels);
}

static void pack_field(GByteArray *bytes, const PtField *field) {
  const PtTally *tally = &field->tally;
  const PtFold *fold = &field->fold;
  pt_pack_text(bytes, field->name);
  PACK_INTS(bytes, field->role, field->kind, field->rank, field->first_negative, tally->readings,
            tally->rises, tally->resets, tally->fell, fold->since, fold->reported);
  pt_pack_words(
      bytes,
      (double[]){field->constant, tally->latest, fold->held, fold->value, fold->weight, fold->last},
      6);
}

static void unpack_field(PtUnpack *unpack, PtSensor *sensor) {
  PtField *field = pt_sensor_add_field(sensor, pt_unpack_text(unpack));
  PtTally *tally = &field->tally;
  PtFold *fold = &field->fold;
  field->role = pt_unpack_within(unpack, PT_ROLE_UNUSED, PT_ROLE_KNOWN);
  field->kind = pt_unpack_within(unpack, PT_FIELD_NUMBER, PT_FIELD_DORMANT);
  field->rank = (int)pt_unpack_within(unpack, 0, PT_MOST_FIELDS);
  field->first_negative = pt_unpack_int(unpack);
  tally->readings = pt_unpack_within(unpack, 0, G_MAXUINT);
  tally->rises = pt_unpack_within(unpack, 0, G_MAXUINT);
  tally->resets = pt_unpack_within(unpack, 0, G_MAXUINT);
  tally->fell = unpack_flag(unpack);
  fold->since = pt_unpack_within(unpack, -4 * PT_FURTHEST_TIME, 4 * PT_FURTHEST_TIME);
  fold->reported = unpack_flag(unpack);
  double *reals[] = {&field->constant, &tally->latest, &fold->held,
                     &fold->value,     &fold->weight,  &fold->last};
  for (gsize i = 0; i < G_N_ELEMENTS(reals); i++)
    *reals[i] = pt_unpack_real(unpack);
}

static void pack_grid(GByteArray *bytes, const PtGrid *grid) {
  pt_pack_time(bytes, grid->anchor);
  PACK_INTS(bytes, grid->step.unit, grid->step.count, grid->month_end, grid->binned, grid->by_clock,
            grid->zone != NULL);
}

/* The zone itself is one of the settings that a state folder is made with. */
static void unpack_grid(PtUnpack *unpack, PtGrid *grid, GTimeZone *zone) {
  grid->anchor = unpack_time(unpack);
  grid->step.unit = pt_unpack_within(unpack, PT_UNIT_MICROSECONDS, PT_UNIT_MONTHS);
  grid->step.count = pt_unpack_within(unpack, 1, G_MAXINT64);
  grid->month_end = unpack_flag(unpack);
  grid->binned = unpack_flag(unpack);
  grid->by_clock = unpack_flag(unpack);
  grid->zone = unpack_flag(unpack) ? zone : NULL;
  require(unpack, pt_step_length(grid->step) <= LONGEST_STEP);
}

static void pack_rows(GByteArray *bytes, const PtQueue *rows) {
  pt_pack_int(bytes, rows->count);
  if (rows->count)
    pt_pack_words(bytes, pt_queue_at(rows, 0), rows->count * rows->size / 8);
}

static void unpack_history(PtUnpack *unpack, PtSensor *sensor) {
  guint width = sensor->fields->len, count = pt_unpack_count(unpack, sensor->rows.size);
  for (guint i = 0; i < count && !unpack->failed; i++) {
    PtRow *row = pt_queue_insert(&sensor->rows, i);
    pt_unpack_words(unpack, &row->time, 1);
    unpack_cells(unpack, row->cells, width, sensor->labels->len);
    require(unpack, sensor->begun <= row->time && row->time <= PT_FURTHEST_TIME);
    require(unpack, sensor->by_rows ||
                        row->time >= (i ? pt_history_row(sensor, i - 1)->time : sensor->sealed));
  }
  require(unpack, count > 0);
  count = pt_unpack_count(unpack, sensor->closed.size);
  for (guint i = 0; i < count; i++)
    pt_unpack_words(unpack, pt_queue_insert(&sensor->closed, i), width);
}

static void pack_settled(GByteArray *bytes, const PtSensor *sensor) {
  gboolean sealed = sensor->sealed != G_MININT64;
  pack_grid(bytes, &sensor->grid);
  PACK_INTS(bytes, sensor->by_rows, sensor->irregular, sensor->partial, sensor->usual_horizon,
            sensor->begun, sealed, sealed ? sensor->sealed : 0, sensor->clock, sensor->heard,
            sensor->offset, sensor->silence[0], sensor->silence[1], sensor->sparse,
            sensor->by_rows ? sensor->newest : 0, sensor->next - sensor->newest);
  pack_rows(bytes, &sensor->rows);
  pack_rows(bytes, &sensor->closed);
}

static void unpack_settled(PtUnpack *unpack, PtSensor *sensor, const PtLiveOptions *options) {
  unpack_grid(unpack, &sensor->grid, options->frame.zone);
  sensor->by_rows = unpack_flag(unpack);
  sensor->irregular = unpack_flag(unpack);
  sensor->partial = unpack_flag(unpack);
  sensor->usual_horizon = (int)pt_unpack_within(unpack, 0, PT_MAX_HORIZON);
  sensor->begun = unpack_instant(unpack);
  gboolean sealed = unpack_flag(unpack);
  gint64 sealed_time = unpack_instant(unpack);
  sensor->sealed = sealed ? sealed_time : G_MININT64;
  sensor->clock = unpack_instant(unpack);
  sensor->heard = unpack_instant(unpack);
  sensor->offset = (int)pt_unpack_within(unpack, -LONGEST_OFFSET, LONGEST_OFFSET);
  sensor->silence[0] = unpack_instant(unpack);
  sensor->silence[1] = unpack_instant(unpack);
  sensor->sparse = (int)pt_unpack_within(unpack, 0, PT_SETTLING_ROWS);
  gint64 number = pt_unpack_within(unpack, 0, PT_FURTHEST_TIME / PT_SECOND);
  gint64 wait = pt_unpack_within(unpack, -4 * PT_FURTHEST_TIME, 4 * PT_FURTHEST_TIME);
  require(unpack, pt_sensor_has_targets(sensor));
  if (!unpack->failed)
    unpack_history(unpack, sensor);
  require(unpack, !sensor->by_rows || number + 1 >= sensor->rows.count);
  if (unpack->failed)
    return;
  pt_sensor_measure(sensor, options);
  sensor->newest = sensor->by_rows ? number : pt_history_cell_at(sensor, sensor->clock);
  sensor->open =
      sensor->by_rows ? number - sensor->rows.count : pt_history_cell_at(sensor, sealed_time);
  sensor->next = sensor->newest + MIN(wait, sensor->stride);
}

void pt_pack_sensor(GByteArray *bytes, const PtSensor *sensor) {
  pt_pack_text(bytes, sensor->id);
  PACK_INTS(bytes, sensor->taken, sensor->fields->len);
  for (guint i = 0; i < sensor->fields->len; i++)
    pack_field(bytes, pt_sensor_field(sensor, i));
  pt_pack_int(bytes, sensor->labels->len);
  for (guint i = 0; i < sensor->labels->len; i++)
    pt_pack_text(bytes, sensor->labels->pdata[i]);
  pt_pack_int(bytes, sensor->loose.count);
  for (guint i = 0; i < sensor->loose.count; i++)
    pt_pack_reading(bytes, pt_queue_at(&sensor->loose, i), sensor->fields->len);
  pt_pack_int(bytes, sensor->settled);
  if (sensor->settled)
    pack_settled(bytes, sensor);
}

PtSensor *pt_unpack_sensor(PtUnpack *unpack, const PtLiveOptions *options) {
  g_autoptr(PtSensor) sensor = pt_sensor_new(pt_unpack_text(unpack));
  sensor->taken = pt_unpack_within(unpack, 0, PT_FURTHEST_TIME / PT_SECOND / 2);
  guint width = pt_unpack_within(unpack, 0, PT_MOST_FIELDS);
  for (guint i = 0; i < width && !unpack->failed; i++)
    unpack_field(unpack, sensor);
  guint labels = pt_unpack_within(unpack, 0, PT_MOST_LABELS);
  for (guint i = 0; i < labels; i++)
    require(unpack, pt_cell_label(pt_sensor_label(sensor, pt_unpack_text(unpack))) == i);
  guint loose = pt_unpack_within(unpack, 0, PT_MOST_LOOSE);
  for (guint i = 0; i < loose && !unpack->failed; i++)
    pt_unpack_reading(unpack, pt_queue_insert(&sensor->loose, i), width, labels);
  sensor->settled = unpack_flag(unpack);
  if (sensor->settled)
    unpack_settled(unpack, sensor, options);
  return unpack->failed ? NULL : g_steal_pointer(&sensor);
}
