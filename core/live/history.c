#include "core/live/history.h"

#include "core/series/cells.h"

#include <math.h>

/* Rows kept beyond one for each cell of a window. */
#define SPARE_ROWS 1024

PtGrid pt_history_grid(const PtSensor *sensor) {
  return sensor->grid.zone ? sensor->grid : pt_grid_with_offset(sensor->grid, sensor->offset);
}

PtTime pt_history_time(const PtSensor *sensor, gint64 time) {
  return (PtTime){time, sensor->grid.anchor.offset, sensor->grid.anchor.notation};
}

gint64 pt_history_cell_at(const PtSensor *sensor, gint64 time) {
  return pt_grid_cell(&sensor->grid, pt_history_time(sensor, time));
}

gint64 pt_history_cell(const PtSensor *sensor, guint index) {
  return sensor->by_rows ? sensor->newest + 1 - sensor->rows.count + index
                         : pt_history_cell_at(sensor, pt_history_row(sensor, index)->time);
}

static gint64 time_of_row(const PtSensor *sensor, guint index) {
  return pt_history_row(sensor, index)->time;
}

/* How many rows have a key up to `most`. Most searches end at the last row, so they start there. */
static guint search(const PtSensor *sensor, gint64 (*key)(const PtSensor *, guint), gint64 most) {
  guint low = 0, high = sensor->rows.count;
  for (guint back = 1; low < high; back = MIN(2 * back, high)) {
    guint probe = high - MIN(back, (high - low + 1) / 2);
    if (key(sensor, probe) <= most)
      low = probe + 1;
    else
      high = probe;
  }
  return low;
}

guint pt_history_through(const PtSensor *sensor, gint64 cell) {
  return search(sensor, pt_history_cell, cell);
}

gint64 pt_history_first_cell(const PtSensor *sensor) {
  return sensor->by_rows ? pt_history_cell(sensor, 0)
                         : pt_history_cell_at(sensor, sensor->begun) + sensor->partial;
}

gboolean pt_history_is_cut_short(const PtSensor *sensor, const PtLiveOptions *options, guint index,
                                 guint beside) {
  if (options->frame.fold.aggregate != PT_AGGREGATE_SUM || !sensor->grid.binned ||
      sensor->irregular || sensor->by_rows || sensor->rows.count < 2)
    return FALSE;
  gint64 beyond = 2 * time_of_row(sensor, index) - time_of_row(sensor, beside);
  return pt_history_cell_at(sensor, beyond) == pt_history_cell(sensor, index);
}

gboolean pt_history_has(const PtSensor *sensor, gint64 time, const double *cells) {
  for (guint i = search(sensor, time_of_row, time); i-- > 0 && time_of_row(sensor, i) == time;)
    if (memcmp(pt_history_row(sensor, i)->cells, cells, sizeof(double) * sensor->fields->len) == 0)
      return TRUE;
  return FALSE;
}

static gint64 first_needed(const PtSensor *sensor, const PtLiveOptions *options) {
  return pt_sensor_latest_origin(sensor, options, FALSE) - sensor->context + 1;
}

static guint most_rows(const PtSensor *sensor) {
  return sensor->context + sensor->horizon + SPARE_ROWS;
}

gboolean pt_history_is_past(const PtSensor *sensor, const PtLiveOptions *options, gint64 time) {
  return time <= sensor->sealed ||
         (time < sensor->clock && pt_history_cell_at(sensor, time) < first_needed(sensor, options));
}

gboolean pt_history_is_beyond(const PtSensor *sensor, gint64 time) {
  return time > sensor->clock &&
         (sensor->rows.count >= 2 * most_rows(sensor) ||
          pt_history_cell_at(sensor, time) > sensor->newest + sensor->context + sensor->horizon);
}

void pt_history_insert(PtSensor *sensor, gint64 time, const double *cells) {
  guint index = sensor->by_rows ? sensor->rows.count : search(sensor, time_of_row, time);
  PtRow *row = pt_queue_insert(&sensor->rows, index);
  row->time = time;
  memcpy(row->cells, cells, sizeof(double) * sensor->fields->len);
  sensor->begun = MIN(sensor->begun, time);
  for (guint i = 0; i < sensor->fields->len; i++) {
    PtField *field = pt_sensor_field(sensor, i);
    if (cells[i] < 0)
      field->first_negative = MIN(field->first_negative, pt_history_cell(sensor, index));
    if (index + 1 == sensor->rows.count)
      pt_tally_add(&field->tally, cells[i]);
  }
}

static gboolean is_slow(const PtSensor *sensor, gint64 from, gint64 to, guint count) {
  return pt_is_slow(pt_history_time(sensor, from), pt_history_time(sensor, to), count,
                    sensor->by_rows);
}

static gboolean is_counter(const PtLiveOptions *options, const PtField *field, const PtTally *tally,
                           gboolean slow) {
  const PtFrameOptions *frame = &options->frame;
  return field->role == PT_ROLE_TARGET && pt_fold_allows_counter(frame->fold) &&
         (field->kind == PT_FIELD_COUNTER || (pt_tally_shows_counter(tally, slow, field->name) &&
                                              g_strcmp0(frame->columns.counters, "auto") == 0));
}

gboolean pt_history_is_counter(const PtSensor *sensor, const PtLiveOptions *options,
                               const PtField *field) {
  return is_counter(options, field, &field->tally,
                    is_slow(sensor, sensor->begun, sensor->clock, field->tally.readings));
}

gboolean pt_history_shows_counter(const PtSensor *sensor, const PtLiveOptions *options, guint field,
                                  gint64 first, gint64 last) {
  if (sensor->sealed != G_MININT64 && first <= sensor->open)
    return pt_history_is_counter(sensor, options, pt_sensor_field(sensor, field));
  PtTally tally = {0};
  guint start = pt_history_through(sensor, first - 1), end = pt_history_through(sensor, last);
  for (guint i = start; i < end && !tally.fell; i++)
    pt_tally_add(&tally, pt_history_row(sensor, i)->cells[field]);
  gboolean slow = start < end && is_slow(sensor, time_of_row(sensor, start),
                                         time_of_row(sensor, end - 1), end - start);
  return is_counter(options, pt_sensor_field(sensor, field), &tally, slow);
}

static PtFoldRule rule_of(const PtSensor *sensor, const PtLiveOptions *options,
                          const PtField *field, gboolean counter) {
  PtColumn column = {.role = field->role, .categories = field->kind == PT_FIELD_CATEGORY};
  return pt_column_rule(&column, options->frame.fold, sensor->irregular,
                        sensor->grid.binned && !sensor->by_rows, counter);
}

static double number_in(const PtSensor *sensor, guint index, guint field) {
  double cell = pt_history_row(sensor, index)->cells[field];
  return isnan(cell) && pt_cell_label(cell) >= 0 ? (double)pt_cell_label(cell) : cell;
}

/* Only a rule that weighs by time looks at these. */
static gint64 start_of(const PtSensor *sensor, const PtFold *fold, gint64 cell) {
  return fold->rule.over_time ? pt_grid_time(&sensor->grid, cell).time : 0;
}

static gboolean is_open(const PtSensor *sensor, gint64 cell) {
  return sensor->sealed != G_MININT64 && cell == sensor->open;
}

/* The fold as it stands before the row at `index`, as far as later cells can tell. */
static PtFold fold_before(const PtSensor *sensor, guint field, PtFoldRule rule, guint index) {
  PtFold fold = pt_sensor_field(sensor, field)->fold;
  fold.rule = rule;
  while (fold.rule.gaps == PT_GAPS_HOLD && index-- > 0) {
    double value = number_in(sensor, index, field);
    if (!isnan(value) || pt_cell_is_unavailable(value)) {
      pt_fold_add(&fold, time_of_row(sensor, index), value);
      break;
    }
  }
  return fold;
}

void pt_history_fold(const PtSensor *sensor, const PtLiveOptions *options, guint field,
                     gboolean counter, gint64 first, guint count, double *values, gsize stride) {
  gint64 cell = first, end = first + count;
  for (; sensor->sealed != G_MININT64 && cell < MIN(sensor->open, end); cell++) {
    gint64 index = cell - sensor->open + sensor->closed.count;
    values[(cell - first) * stride] =
        index < 0 ? NAN : ((const double *)pt_queue_at(&sensor->closed, index))[field];
  }
  guint row = pt_history_through(sensor, cell - 1), rows = sensor->rows.count;
  PtFold fold = fold_before(sensor, field,
                            rule_of(sensor, options, pt_sensor_field(sensor, field), counter), row);
  for (gint64 next = row < rows ? pt_history_cell(sensor, row) : end; cell < end; cell++) {
    if (!is_open(sensor, cell))
      pt_fold_open(&fold, start_of(sensor, &fold, cell));
    for (; next <= cell; next = ++row < rows ? pt_history_cell(sensor, row) : end)
      pt_fold_add(&fold, time_of_row(sensor, row), number_in(sensor, row, field));
    values[(cell - first) * stride] = pt_fold_close(
        &fold, cell == sensor->newest ? sensor->clock : start_of(sensor, &fold, cell + 1));
  }
}

/* Closes the cells before `cell` that a window may need. */
static void open_cell(PtSensor *sensor, const PtLiveOptions *options, gint64 cell) {
  gint64 first =
      MAX(sensor->sealed == G_MININT64 ? cell : sensor->open, first_needed(sensor, options));
  guint count = MAX(cell - first, 0), width = sensor->fields->len;
  g_autofree double *values = g_new(double, (gsize)count *width);
  for (guint i = 0; count && i < width; i++)
    pt_history_fold(sensor, options, i,
                    pt_history_is_counter(sensor, options, pt_sensor_field(sensor, i)), first,
                    count, values + i, width);
  if (first != sensor->open)
    pt_queue_clear(&sensor->closed);
  for (guint i = 0; i < count; i++)
    memcpy(pt_queue_insert(&sensor->closed, sensor->closed.count), values + (gsize)i * width,
           sensor->closed.size);
  gint64 unneeded = first_needed(sensor, options) - (cell - sensor->closed.count);
  pt_queue_drop_first(&sensor->closed, CLAMP(unneeded, 0, sensor->closed.count));
  sensor->open = cell;
}

static void retire_first(PtSensor *sensor, const PtLiveOptions *options, gint64 cell) {
  gboolean opening = !is_open(sensor, cell);
  if (opening)
    open_cell(sensor, options, cell);
  sensor->sealed = time_of_row(sensor, 0);
  for (guint i = 0; i < sensor->fields->len; i++) {
    PtField *field = pt_sensor_field(sensor, i);
    PtFold *fold = &field->fold;
    fold->rule = rule_of(sensor, options, field, pt_history_is_counter(sensor, options, field));
    if (opening)
      pt_fold_open(fold, start_of(sensor, fold, cell));
    pt_fold_add(fold, sensor->sealed, number_in(sensor, 0, i));
  }
  pt_queue_drop_first(&sensor->rows, 1);
}

/* The newest rows stay whatever their age, as they may show that the step has changed. */
void pt_history_trim(PtSensor *sensor, const PtLiveOptions *options) {
  while (sensor->rows.count > PT_SETTLING_ROWS) {
    gint64 cell = pt_history_cell(sensor, 0);
    if (cell > sensor->newest ||
        (cell >= first_needed(sensor, options) && sensor->rows.count <= most_rows(sensor)))
      return;
    retire_first(sensor, options, cell);
  }
}

gboolean pt_history_shift(PtSensor *sensor, gint64 cells) {
  if (sensor->grid.step.unit != PT_UNIT_MICROSECONDS)
    return FALSE;
  gint64 distance = cells * sensor->grid.step.count;
  if (sensor->begun + distance < -PT_FURTHEST_TIME ||
      time_of_row(sensor, sensor->rows.count - 1) + distance > PT_FURTHEST_TIME)
    return FALSE;
  for (guint i = 0; i < sensor->rows.count; i++)
    pt_history_row(sensor, i)->time += distance;
  for (guint i = 0; i < sensor->fields->len; i++) {
    PtField *field = pt_sensor_field(sensor, i);
    field->fold.since = CLAMP(field->fold.since + distance, -PT_FURTHEST_TIME, PT_FURTHEST_TIME);
    field->first_negative = field->first_negative == G_MAXINT64 ? G_MAXINT64 : G_MININT64;
  }
  sensor->sealed += sensor->sealed == G_MININT64 ? 0 : distance;
  sensor->begun += distance;
  sensor->clock += distance;
  sensor->open = sensor->sealed == G_MININT64 ? 0 : pt_history_cell_at(sensor, sensor->sealed);
  sensor->newest = pt_history_cell_at(sensor, sensor->clock);
  return TRUE;
}

void pt_history_clear(PtSensor *sensor) {
  pt_queue_clear(&sensor->rows);
  pt_queue_clear(&sensor->closed);
  for (guint i = 0; i < sensor->fields->len; i++) {
    PtField *field = pt_sensor_field(sensor, i);
    field->fold = pt_fold_new((PtFoldRule){0});
    field->tally = (PtTally){0};
    field->first_negative = field->first_negative == G_MAXINT64 ? G_MAXINT64 : G_MININT64;
  }
  sensor->sealed = G_MININT64;
  sensor->settled = FALSE;
}
