/* Cutting windows out of a frame. */
#pragma once

#include "core/series/frame.h"

typedef struct {
  const PtSeries *series;
  gint64 origin; /* the cell that history ends at, which is not before the series starts */
  int context, horizon;
  const GArray *columns; /* guint: ascending positions among the frame's; NULL for all of them */
  int gap;               /* as a window's */
  gboolean outcome;
  gboolean present;   /* the origin is now, so every event is known */
  gboolean forgetful; /* categories get their meaning from the context, not from all history */
} PtCut;

static inline int pt_cut_length(const PtCut *cut) {
  return (int)MIN(cut->origin - pt_series_first(cut->series) + 1, cut->context);
}

/* The window's grid, and the cell of its origin on that. */
PtGrid pt_cut_grid(const PtFrame *frame, const PtCut *cut, gint64 *origin);

/* Unless it is about a gap, only its outcome and known covariates depend on any row after the
 * origin. */
PtWindow *pt_frame_cut(const PtFrame *frame, const PtCut *cut);

/* Whether a column is named as a counter, or its readings in the context are those of one. */
gboolean pt_cut_finds_counter(const PtFrame *frame, const PtCut *cut, guint column);

gboolean pt_cut_has_history(const PtFrame *frame, const PtCut *cut, guint column);

/* Whether each of its targets has some history, and its outcome, if it has one, some value. */
gboolean pt_cut_can_teach(const PtFrame *frame, const PtCut *cut);

/* Fails if a target has no value in the history. */
gboolean pt_frame_check_cut(const PtFrame *frame, const PtCut *cut, GError **error);
