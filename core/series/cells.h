/* The values that the cells of a series' grid take from its samples. */
#pragma once

#include "core/series/frame.h"

/* The rule for a column. What is `asked` holds for targets; a covariate is never summed, and never
 * made zero. The other arguments are as for pt_fold_rule(). */
PtFoldRule pt_column_rule(const PtColumn *column, PtFoldRule asked, gboolean irregular,
                          gboolean binned, gboolean counter);

/* One column of one series. */
typedef struct {
  const PtFrame *frame;
  const PtSeries *series;
  const PtColumn *column;
  PtFoldRule rule;
} PtColumnTrack;

PtColumnTrack pt_column_track(const PtFrame *frame, const PtSeries *series, guint column,
                              gboolean counter);

/* Sets those of `count` values that `samples` tell, for the cells from `first` on. Categories are
 * given by their numbers. */
void pt_column_track_fill(const PtColumnTrack *track, const GArray *samples, gint64 first,
                          int count, double *values);

/* Whether a column has a value in the history's cells from `first` to `last`. */
gboolean pt_frame_has_values(const PtFrame *frame, const PtSeries *series, guint column,
                             gint64 first, gint64 last);
