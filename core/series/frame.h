/* A table understood: its columns chosen, and its rows sorted into series on time grids. */
#pragma once

#include "core/series/columns.h"
#include "core/series/window.h"

#define PT_MAX_HORIZON 100000

typedef struct {
  PtColumnOptions columns;
  gboolean by_rows; /* rows are consecutive steps, whatever their times */
  PtStep step;      /* none means that it is inferred */
  PtSpan horizon, context;
  int max_context, reach; /* of the model: a longer duration coarsens an inferred grid */
} PtFrameOptions;

/* Sets `by_rows` and `step` from "rows", a step such as "15min", or "auto" or NULL. */
gboolean pt_frame_options_set_frequency(PtFrameOptions *options, const char *text, GError **error);

typedef struct {
  gint64 cell;
  guint row;
} PtSample;

typedef struct {
  const char *id;
  PtGrid grid;
  GArray *history, *ahead; /* PtSample, in time order; `ahead` only holds known covariates */
  int horizon, context;
} PtSeries;

typedef struct {
  PtTable *table;
  gboolean by_rows;
  GArray *columns; /* PtColumn */
  GStrv names;     /* of those */
  int n_targets;
  GArray *series; /* PtSeries, in the order of the file */
} PtFrame;

PT_DECLARE_SHARED(PtFrame, pt_frame)

/* Takes over `table`, which it rewrites. `future` holds known covariates, and may be NULL. */
PtFrame *pt_frame_new(PtTable *table, const PtTable *future, const PtFrameOptions *options,
                      GError **error);

/* One line on what was understood. */
char *pt_frame_describe(const PtFrame *frame);

static inline PtSeries *pt_frame_series(const PtFrame *frame, guint index) {
  return &g_array_index(frame->series, PtSeries, index);
}

static inline gint64 pt_series_first(const PtSeries *series) {
  return g_array_index(series->history, PtSample, 0).cell;
}

static inline gint64 pt_series_last(const PtSeries *series) {
  return g_array_index(series->history, PtSample, series->history->len - 1).cell;
}

/* How far past the history its known covariates go. */
static inline gint64 pt_series_steps_known(const PtSeries *series) {
  const GArray *ahead = series->ahead;
  return ahead->len ? g_array_index(ahead, PtSample, ahead->len - 1).cell - pt_series_last(series)
                    : 0;
}

/* The window whose history ends at the cell `origin`, which is not before the series starts. It
 * depends on nothing after the origin but known covariates. */
PtWindow *pt_frame_cut(const PtFrame *frame, const PtSeries *series, gint64 origin, int context,
                       int horizon);

/* Fails if a target has no value in such a window. */
gboolean pt_frame_check_cut(const PtFrame *frame, const PtSeries *series, gint64 origin,
                            int context, GError **error);
