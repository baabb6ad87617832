/* A table understood: its columns chosen, and its rows sorted into series on time grids. */
#pragma once

#include "core/series/columns.h"
#include "core/series/fold.h"
#include "core/series/pace.h"
#include "core/series/window.h"

#define PT_MAX_HORIZON 100000

/* The default horizon is one season, if the history is this many times as long. */
#define PT_HISTORY_PER_HORIZON 4

/* What is remembered of the rows of a series that were not kept; see backlog.h. */
typedef struct {
  gint64 rows;
  GByteArray *negative; /* for each column of the table, or fewer: whether a value was */
  PtGrid bins;          /* that its rows were condensed into, if this has a step */
  PtPace pace;          /* that they had before */
  GHashTable *weights;  /* cell -> how many rows it stands for, or NULL */
} PtForgotten;

typedef struct {
  PtColumnOptions columns;
  gboolean by_rows; /* rows are consecutive steps, whatever their times */
  PtStep step;      /* none means that it is inferred */
  PtGrid grid;      /* if it has a step, every series is put on it */
  GTimeZone *zone;  /* or NULL */
  PtFoldRule fold;  /* as asked for; all zeros take values as they are */
  PtSpan horizon, context;
  int max_context, reach; /* of the model: a longer duration coarsens an inferred grid */
  gboolean endless;       /* more rows will follow, so defaults do not suit themselves to these */
  gint64 first_row;       /* the number of each series' first row, where rows are numbered */
  GHashTable *forgotten;  /* id -> PtForgotten, or NULL */
} PtFrameOptions;

/* All zeros for a series that has all its rows. */
const PtForgotten *pt_find_forgotten(const PtFrameOptions *options, const char *id);

typedef struct {
  gint64 season, context;
} PtDefaults;

PtDefaults pt_default_lengths(const PtGrid *grid, gboolean by_rows);

/* Sets `by_rows` and `step` from "rows", a step such as "15min", or "auto" or NULL. */
gboolean pt_frame_options_set_frequency(PtFrameOptions *options, const char *text, GError **error);

typedef struct {
  gint64 cell;
  guint row;
} PtSample;

typedef struct {
  const char *id;
  PtGrid grid;
  gboolean irregular;      /* its readings come at no steady pace */
  GArray *history, *ahead; /* PtSample, in time order; `ahead` only holds known covariates */
  int horizon, context;
  gboolean unfinished;    /* a last cell was left out, for lack of some of its rows */
  gint64 forgotten;       /* how many older rows were not kept */
  gint64 *first_negative; /* [n_targets]: a cell, or G_MAXINT64 */
  gint64 *clock;          /* for each sample of a series taken by rows: the latest time so far */
} PtSeries;

typedef struct {
  PtTable *table;
  gboolean by_rows;
  gint64 first_row; /* these two as in its options */
  PtFoldRule fold;
  GArray *columns; /* PtColumn */
  GStrv names;     /* of those */
  int n_targets;
  guint wordy;       /* series that were left out for holding only words */
  GArray *series;    /* PtSeries, in the order of the file */
  GPtrArray *debuts; /* for each column: NULL, or the time that each category first appears at */
} PtFrame;

PT_DECLARE_SHARED(PtFrame, pt_frame)

/* Takes over `table`, which it rewrites. `future` holds known covariates, and may be NULL. */
PtFrame *pt_frame_new(PtTable *table, const PtTable *future, const PtFrameOptions *options,
                      GError **error);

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

/* How many samples lie in cells up to `cell`. */
guint pt_samples_through(const GArray *samples, gint64 cell);

static inline const PtColumn *pt_frame_column(const PtFrame *frame, guint index) {
  return &g_array_index(frame->columns, PtColumn, index);
}

static inline double pt_sample_value(const PtFrame *frame, const GArray *samples, guint i,
                                     const PtColumn *column) {
  return pt_table_row(frame->table, g_array_index(samples, PtSample, i).row)[column->index];
}

static inline PtStamp *pt_sample_stamp(const PtFrame *frame, const GArray *samples, guint i) {
  return pt_table_stamp(frame->table, g_array_index(samples, PtSample, i).row);
}

/* When a sample of the history was taken. It never decreases with `i`. */
static inline gint64 pt_sample_time(const PtFrame *frame, const PtSeries *series, guint i) {
  return series->clock ? series->clock[i] : pt_sample_stamp(frame, series->history, i)->time.time;
}
