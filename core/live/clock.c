#include "core/live/clock.h"

#include "core/live/arrival.h"
#include "core/live/history.h"

#include <math.h>

/* A reading within this many steps of the clock is believed. */
#define LEAP 8

/* How many strays must agree. */
#define WITNESSES 3

/* A gap of this many steps is far longer than the step. */
#define SPARSE_REGULAR 3
#define SPARSE_IRREGULAR 30

static gint64 time_of(const PtSensor *sensor, const PtReading *reading) {
  return sensor->by_rows ? reading->time.time : pt_grid_instant(&sensor->grid, reading->time);
}

static gint64 cell_of(const PtSensor *sensor, const PtReading *reading) {
  return pt_history_cell_at(sensor, time_of(sensor, reading));
}

static const PtReading *stray(const PtSensor *sensor, guint index) {
  return pt_queue_at(&sensor->loose, index);
}

void pt_clock_expect_repeats(PtSensor *sensor) {
  for (guint i = 0; i < sensor->rows.count; i++)
    sensor->restored = MAX(sensor->restored, pt_history_row(sensor, i)->time);
  for (guint i = 0; i < sensor->loose.count; i++)
    sensor->restored = MAX(sensor->restored, stray(sensor, i)->time.time);
}

gboolean pt_clock_is_repeat(const PtSensor *sensor, const PtReading *reading) {
  gint64 time = sensor->settled ? time_of(sensor, reading) : reading->time.time;
  if (!reading->heard && MIN(time, reading->time.time) > sensor->restored)
    return FALSE;
  for (guint i = 0; i < sensor->loose.count; i++)
    if (stray(sensor, i)->time.time == reading->time.time &&
        memcmp(stray(sensor, i)->cells, reading->cells, sizeof(double) * sensor->fields->len) == 0)
      return TRUE;
  return pt_history_has(sensor, time, reading->cells) ||
         (sensor->by_rows && time <= MIN(sensor->sealed, sensor->restored));
}

static void announce(const PtSensor *sensor, PtIntake *intake, gint64 cell, PtTime time) {
  for (guint i = 0; intake->arrivals && i < sensor->fields->len; i++) {
    const PtField *field = pt_sensor_field(sensor, i);
    double value = NAN;
    if (field->role == PT_ROLE_TARGET)
      pt_history_fold(sensor, &intake->options, i,
                      pt_history_is_counter(sensor, &intake->options, field), cell, 1, &value, 1);
    if (isnan(value))
      continue;
    PtGrid grid = pt_history_grid(sensor);
    PtArrival arrival = {g_ref_string_acquire(sensor->id), g_ref_string_acquire(field->name),
                         sensor->by_rows ? time : pt_grid_time(&grid, cell),
                         (gint64)pt_step_length(grid.step), value};
    g_array_append_val(intake->arrivals, arrival);
  }
}

static void keep(PtSensor *sensor, PtIntake *intake, const PtReading *reading) {
  gint64 time = time_of(sensor, reading);
  if (pt_history_is_beyond(sensor, time))
    intake->counts[PT_COUNT_WILD]++;
  else if (!pt_history_is_past(sensor, &intake->options, time))
    pt_history_insert(sensor, time, reading->cells);
}

static void write_like(PtSensor *sensor, PtTime time) {
  PtNotation *notation = &sensor->grid.anchor.notation;
  if (*notation == PT_NOTATION_NUMBER || time.notation == PT_NOTATION_NUMBER)
    return;
  sensor->offset = time.offset;
  if (*notation != time.notation && !pt_notation_merge(notation, time.notation))
    *notation = time.notation;
}

static void believe(PtSensor *sensor, PtIntake *intake, const PtReading *reading) {
  gint64 time = time_of(sensor, reading), before = sensor->newest;
  if (time < sensor->clock && !sensor->by_rows) {
    keep(sensor, intake, reading);
    return;
  }
  sensor->newest = sensor->by_rows ? before + 1 : pt_history_cell_at(sensor, time);
  gint64 gap = sensor->newest - before;
  if (gap > sensor->context) {
    sensor->silence[0] = sensor->clock;
    sensor->silence[1] = time;
  }
  sensor->clock = time;
  sensor->heard = reading->heard;
  write_like(sensor, reading->time);
  if (time > sensor->sealed || sensor->by_rows)
    pt_history_insert(sensor, time, reading->cells);
  if (sensor->rows.count == 2 && sensor->sealed == G_MININT64)
    sensor->partial = pt_history_is_cut_short(sensor, &intake->options, 0, 1);
  if (gap <= 0)
    return;
  gboolean sparse = gap >= (sensor->irregular ? SPARSE_IRREGULAR : SPARSE_REGULAR);
  sensor->sparse = sparse ? MIN(sensor->sparse + 1, PT_SETTLING_ROWS) : 0;
  gboolean binned = sensor->grid.binned && !sensor->by_rows;
  if (!binned || before >= pt_history_first_cell(sensor))
    announce(sensor, intake, binned ? before : sensor->newest, reading->time);
}

/* They join the history where they fit, but do not move the clock. */
static void release_strays(PtSensor *sensor, PtIntake *intake) {
  for (guint i = 0; i < sensor->loose.count; i++)
    keep(sensor, intake, stray(sensor, i));
  pt_queue_clear(&sensor->loose);
}

/* Believes one stray, and looks at the others again. */
// NOLINTNEXTLINE(misc-no-recursion): each level has fewer strays
static void follow(PtSensor *sensor, PtIntake *intake, guint leader) {
  g_auto(PtQueue) strays = pt_queue_steal(&sensor->loose);
  believe(sensor, intake, pt_queue_at(&strays, leader));
  for (guint i = 0; i < strays.count; i++)
    if (i != leader)
      pt_clock_place(sensor, intake, pt_queue_at(&strays, i), FALSE);
}

/* Whether readings came as they were taken, unlike a backlog. */
static gboolean keeps_pace(gint64 taken_apart, gint64 heard_apart) {
  return heard_apart >= taken_apart / 2 && heard_apart > 0;
}

static gboolean are_fresh(const PtReading *first, const PtReading *last) {
  return last->heard - first->heard >= PT_SECOND && last->time.time > first->time.time &&
         keeps_pace(last->time.time - first->time.time, last->heard - first->heard);
}

static void note_jump(PtSensor *sensor, PtIntake *intake, const PtReading *reading) {
  g_autofree char *time = pt_time_to_string(reading->time);
  intake->counts[PT_COUNT_JUMPS]++;
  sensor->silence[0] = sensor->silence[1] = 0;
  sensor->restored = G_MININT64;
  pt_intake_note(intake, "the clock of series \"%.80s\" jumped to %s", sensor->id, time);
}

/* The strays are the first readings of a new history. */
static void start_afresh(PtSensor *sensor, PtIntake *intake) {
  note_jump(sensor, intake, stray(sensor, 0));
  pt_history_clear(sensor);
}

/* Makes the history end just before a stray. One that falls in a gap ends an excursion, so then
 * only the clock goes back. */
static gboolean set_clock(PtSensor *sensor, PtIntake *intake, const PtReading *reading) {
  gint64 time = time_of(sensor, reading), cell = cell_of(sensor, reading);
  guint before = pt_history_through(sensor, cell - 1);
  if (before > 0 && before < sensor->rows.count && pt_history_cell(sensor, before) > cell + 1 &&
      pt_history_cell(sensor, before - 1) >= cell - LEAP) {
    sensor->clock = pt_history_row(sensor, before - 1)->time;
    sensor->newest = pt_history_cell(sensor, before - 1);
  } else if (!pt_history_shift(sensor, cell - 1 - sensor->newest)) {
    return FALSE;
  }
  sensor->next = pt_history_cell_at(sensor, time);
  note_jump(sensor, intake, reading);
  return TRUE;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void judge_ahead(PtSensor *sensor, PtIntake *intake) {
  guint last = sensor->loose.count - 1, leader = last, times = 0, witnesses = 0;
  for (guint i = 0; i <= last; i++) {
    if (i > 0 && stray(sensor, i)->time.time == stray(sensor, i - 1)->time.time)
      continue;
    times++;
    if (ABS(cell_of(sensor, stray(sensor, i)) - cell_of(sensor, stray(sensor, last))) >
        sensor->context)
      continue;
    witnesses++;
    leader = stray(sensor, i)->time.time < stray(sensor, leader)->time.time ? i : leader;
  }
  if (witnesses >= WITNESSES) {
    if (cell_of(sensor, stray(sensor, leader)) - sensor->newest > sensor->context &&
        are_fresh(stray(sensor, leader), stray(sensor, last)))
      set_clock(sensor, intake, stray(sensor, leader));
    follow(sensor, intake, leader);
  } else if (times >= PT_SETTLING_ROWS) {
    start_afresh(sensor, intake);
  } else if (sensor->loose.count >= PT_MOST_LOOSE) {
    release_strays(sensor, intake);
  }
}

/* Whether the history has never passed through a time. If it has, a reading there may be a repeat.
 */
static gboolean is_unvisited(const PtSensor *sensor, gint64 time) {
  return time < sensor->begun || (sensor->silence[0] < time && time < sensor->silence[1]);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void judge_behind(PtSensor *sensor, PtIntake *intake) {
  const PtReading *first = stray(sensor, 0), *last = stray(sensor, sensor->loose.count - 1);
  if (sensor->loose.count > WITNESSES && are_fresh(first, last)) {
    if (set_clock(sensor, intake, first))
      follow(sensor, intake, 0);
    else
      start_afresh(sensor, intake);
  } else if (sensor->loose.count >= (last->heard ? PT_MOST_LOOSE : PT_SETTLING_ROWS)) {
    gint64 time = time_of(sensor, last);
    if (last->time.time > first->time.time && is_unvisited(sensor, time) &&
        pt_history_is_past(sensor, &intake->options, time))
      start_afresh(sensor, intake);
    else
      release_strays(sensor, intake);
  }
}

/* A run of strays is all ahead of the clock, or all behind it and in order. */
static gboolean continues_run(const PtSensor *sensor, const PtReading *reading) {
  const PtReading *last = stray(sensor, sensor->loose.count - 1);
  gboolean ahead = time_of(sensor, reading) > sensor->clock;
  return ahead == (time_of(sensor, last) > sensor->clock) &&
         (ahead || reading->time.time >= last->time.time);
}

/* Beside known covariates, a reading without targets gives their future. */
static gboolean is_plan(const PtSensor *sensor, const PtIntake *intake, const PtReading *reading) {
  for (guint i = 0; intake->options.frame.columns.known && i < sensor->fields->len; i++)
    if (pt_sensor_field(sensor, i)->role == PT_ROLE_TARGET && !isnan(reading->cells[i]))
      return FALSE;
  return intake->options.frame.columns.known && !sensor->by_rows;
}

static gboolean is_credible(const PtSensor *sensor, const PtReading *reading) {
  gint64 leap = sensor->by_rows ? 0 : cell_of(sensor, reading) - sensor->newest;
  return ABS(leap) <= LEAP ||
         (leap > 0 && reading->heard && sensor->heard &&
          keeps_pace(time_of(sensor, reading) - sensor->clock, reading->heard - sensor->heard));
}

static void hold(PtSensor *sensor, const PtReading *reading) {
  memcpy(pt_queue_insert(&sensor->loose, sensor->loose.count), reading, sensor->loose.size);
}

// NOLINTNEXTLINE(misc-no-recursion)
void pt_clock_place(PtSensor *sensor, PtIntake *intake, const PtReading *reading,
                    gboolean believed) {
  if (!sensor->settled) {
    hold(sensor, reading);
  } else if (is_plan(sensor, intake, reading)) {
    keep(sensor, intake, reading);
  } else if (believed || is_credible(sensor, reading)) {
    believe(sensor, intake, reading);
    if (sensor->loose.count)
      release_strays(sensor, intake);
  } else {
    if (sensor->loose.count && !continues_run(sensor, reading))
      release_strays(sensor, intake);
    hold(sensor, reading);
    if (time_of(sensor, reading) > sensor->clock)
      judge_ahead(sensor, intake);
    else
      judge_behind(sensor, intake);
  }
}

void pt_clock_add(PtSensor *sensor, PtIntake *intake, const PtReading *reading) {
  if (sensor->settled)
    pt_history_trim(sensor, &intake->options);
  gboolean late = sensor->settled && !sensor->by_rows &&
                  pt_history_is_past(sensor, &intake->options, time_of(sensor, reading));
  intake->counts[late ? PT_COUNT_LATE : PT_COUNT_SAMPLES]++;
  sensor->taken++;
  pt_clock_place(sensor, intake, reading, FALSE);
}

gboolean pt_clock_finish(PtSensor *sensor, PtIntake *intake) {
  g_auto(PtQueue) strays = pt_queue_steal(&sensor->loose);
  for (guint i = 0; i < strays.count; i++) {
    const PtReading *reading = pt_queue_at(&strays, i);
    if (cell_of(sensor, reading) - sensor->newest <= sensor->context)
      believe(sensor, intake, reading);
    else
      intake->counts[PT_COUNT_WILD]++;
  }
  guint last = sensor->rows.count - 1;
  return !pt_history_is_cut_short(sensor, &intake->options, last, last - 1);
}
