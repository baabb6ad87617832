/* What a settled sensor remembers. Rows stay as they came, so that one that is late or repeated has
 * the effect that it has in a file. Old rows, and those of a sensor with many to a cell, retire
 * into folds. */
#pragma once

#include "core/live/sensor.h"

static inline PtRow *pt_history_row(const PtSensor *sensor, guint index) {
  return pt_queue_at(&sensor->rows, index);
}

/* The grid, written in the offset of the latest reading. */
PtGrid pt_history_grid(const PtSensor *sensor);

/* A row's time in full, and its cell. */
PtTime pt_history_time(const PtSensor *sensor, gint64 time);
gint64 pt_history_cell_at(const PtSensor *sensor, gint64 time);
gint64 pt_history_cell(const PtSensor *sensor, guint index);

/* How many rows lie in cells up to `cell`. */
guint pt_history_through(const PtSensor *sensor, gint64 cell);

/* The earliest cell that a window may show. */
gint64 pt_history_first_cell(const PtSensor *sensor);

/* Whether the first or last row's cell is a sum that lacks some of its readings, to judge by the
 * distance to the row `beside` it. It would look like a fall. */
gboolean pt_history_is_cut_short(const PtSensor *sensor, const PtLiveOptions *options, guint index,
                                 guint beside);

/* Whether a row has this time and these cells. */
gboolean pt_history_has(const PtSensor *sensor, gint64 time, const double *cells);

/* Whether a row would come too late to change any window. */
gboolean pt_history_is_past(const PtSensor *sensor, const PtLiveOptions *options, gint64 time);

/* Whether a row lies too far beyond the clock to be kept. */
gboolean pt_history_is_beyond(const PtSensor *sensor, gint64 time);

void pt_history_insert(PtSensor *sensor, gint64 time, const double *cells);

/* Retires rows. No window that is not yet due depends on them. */
void pt_history_trim(PtSensor *sensor, const PtLiveOptions *options);

/* Moves it all by whole cells, unless the steps are the calendar's or times would leave their
 * range. */
gboolean pt_history_shift(PtSensor *sensor, gint64 cells);

/* Forgets it all, and with it the grid. */
void pt_history_clear(PtSensor *sensor);

/* Whether a field is a counter, by all its readings so far. */
gboolean pt_history_is_counter(const PtSensor *sensor, const PtLiveOptions *options,
                               const PtField *field);

/* The same by its readings in some cells, as in a file, unless those have retired. */
gboolean pt_history_shows_counter(const PtSensor *sensor, const PtLiveOptions *options, guint field,
                                  gint64 first, gint64 last);

/* The values of a field in `count` cells, `stride` apart in `values`. A category is the number of
 * its label. */
void pt_history_fold(const PtSensor *sensor, const PtLiveOptions *options, guint field,
                     gboolean counter, gint64 first, guint count, double *values, gsize stride);
