/* What a model sees of one series at one origin. */
#pragma once

#include "core/series/grid.h"

/* Something said about a series, with its times in steps from the origin. Step s covers the span
 * from s to s + 1, so the origin's step starts at 0 and the horizon at 1. */
typedef struct {
  char *text;        /* a GRefString */
  double known;      /* when it became known; at most 1 */
  double start, end; /* when it applies, or NaN for both; `end` may be infinite */
  double value;      /* the targets' level in that span, or NaN */
  gboolean invented; /* and so `gain` is known; like an outcome, only losses read it */
  double gain;       /* what it multiplied the targets by */
} PtEvent;

/* Whether an event applies to the middle of a step; 1 is the first of the horizon. */
static inline gboolean pt_event_covers(const PtEvent *event, int step) {
  return event->start <= step + 0.5 && step + 0.5 < event->end;
}

/* Each row is a column of the input, and the targets come first. NaN means missing. */
typedef struct PtWindow {
  char *id;
  const char *group; /* interned: the dataset that scores count it in, or NULL */
  int season;        /* the period that scores use, or 0 for the usual one of its step */

  GStrv names;
  int n_rows, n_targets;
  int length, horizon;
  PtGrid grid;
  gint64 origin;      /* the cell of the last step of history */
  gint64 rows_so_far; /* if rows are taken as steps, how many there have been by then; else 0 */
  double *history;    /* [n_rows, length] */
  double *future;     /* [n_rows, horizon]: only what is known ahead */
  gboolean *never_negative; /* [n_rows]: in all of its history, not just here */
  gboolean *counter;        /* [n_rows]: a target that only rises; see counter.h */
  double *outcome;   /* [n_targets, horizon]: what really followed, or NULL; only losses and scores
                        read it */
  char *description; /* of the entity, or NULL */
  GArray *events;    /* PtEvent, oldest first */
  int gap; /* if not 0, only this many steps are in question; the targets' `future` goes on beyond
              them */
  struct PtWindow *whole;    /* the window that this is the targets of, or NULL */
  struct PtWindow *readings; /* the window that this is the increments of, or NULL */
  double *withheld; /* [n_targets, horizon]: that `future`, kept from the model, or NULL; see
                       bridge.h */
} PtWindow;

PT_DECLARE_SHARED(PtWindow, pt_window)

/* Every row is a target and every value missing. Once shared, a window must not change. */
PtWindow *pt_window_new(char *const *names, int n_rows, int length, int horizon);

/* A window of the same series, with the same events, but of another size and with no values. */
PtWindow *pt_window_reshape(const PtWindow *window, int length, int horizon);

/* A copy that may be changed until it is shared in turn. */
PtWindow *pt_window_copy(const PtWindow *window);

/* Gives the window an outcome of missing values, unless it has one. */
void pt_window_add_outcome(PtWindow *window);

/* Appends `event`, with a new reference to its text. */
void pt_window_add_event(PtWindow *window, PtEvent event);

/* Whether a target's forecast is wanted at a step of the horizon, counted from 0: always, unless
 * the window is about a gap that this value is no part of. */
gboolean pt_window_asks_at(const PtWindow *window, int row, int step);

/* Whether it is wanted at all. A target that has not begun has no gaps. */
gboolean pt_window_asks_for(const PtWindow *window, int row);

/* Whether any of the `size` values from `first` on, as far as they lie among the `count`, is not
 * missing. */
gboolean pt_has_values(const double *values, int count, int first, int size);

/* An array that owns PtWindow. */
GPtrArray *pt_windows_new(void);

static inline const PtWindow *pt_window_whole(const PtWindow *window) {
  return window->whole ? window->whole : window;
}

static inline double *pt_window_history(const PtWindow *window, int row) {
  return window->history + (gsize)row * window->length;
}

static inline double *pt_window_future(const PtWindow *window, int row) {
  return window->future + (gsize)row * window->horizon;
}

static inline double *pt_window_outcome(const PtWindow *window, int row) {
  return window->outcome + (gsize)row * window->horizon;
}

/* What is known of a target within and beyond a gap, whether or not the model sees it. */
static inline const double *pt_window_later(const PtWindow *window, int row) {
  return (window->withheld ? window->withheld : window->future) + (gsize)row * window->horizon;
}

/* The origin is step 0, and the horizon steps 1 and up. */
static inline PtTime pt_window_time(const PtWindow *window, int step) {
  return pt_grid_time(&window->grid, window->origin + step);
}
