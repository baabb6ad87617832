/* Folding the readings of one column into the cells of a grid. Files and live streams share it.
 *
 *   PtFold fold = pt_fold_new(rule);
 *   for each cell:
 *     pt_fold_open(&fold, start);
 *     for each reading in it, in time order: pt_fold_add(&fold, time, value);
 *     value = pt_fold_close(&fold, end);
 *
 * Only `held` passes from cell to cell, so empty cells may be skipped. A PtFold may be copied. */
#pragma once

#include "core/common.h"

#define PT_AGGREGATE_CHOICES "mean,sum,last,max,auto"
typedef enum {
  PT_AGGREGATE_MEAN,
  PT_AGGREGATE_SUM,
  PT_AGGREGATE_LAST,
  PT_AGGREGATE_MAX,
  PT_AGGREGATE_AUTO,
} PtAggregate;

/* What a cell without readings is. */
#define PT_GAPS_CHOICES "missing,zero,hold,auto"
typedef enum { PT_GAPS_MISSING, PT_GAPS_ZERO, PT_GAPS_HOLD, PT_GAPS_AUTO } PtGaps;

typedef struct {
  PtAggregate aggregate;
  PtGaps gaps;
  gboolean over_time; /* a held reading counts in the mean or maximum for as long as it lasts */
} PtFoldRule;

/* Sums, and zeros between readings, are never those of a counter. */
static inline gboolean pt_fold_allows_counter(PtFoldRule asked) {
  return asked.aggregate != PT_AGGREGATE_SUM && asked.gaps != PT_GAPS_ZERO;
}

/* Settles what `asked` leaves to "auto". `binned` is the grid's; see counter.h for `counter`. */
PtFoldRule pt_fold_rule(PtFoldRule asked, gboolean irregular, gboolean binned, gboolean counter);

typedef struct {
  PtFoldRule rule;
  double held; /* the latest reading, or NaN */

  /* Of the open cell. */
  gint64 since;         /* the time up to which `held` has been counted */
  double value, weight; /* the aggregate so far, and the readings or microseconds in it */
  double last;          /* its last number, or NaN */
  gboolean reported;    /* it has a row, even if one without a number */
} PtFold;

PtFold pt_fold_new(PtFoldRule rule);

/* Times matter only to a rule that is `over_time`; see pt_grid_instant(). */
void pt_fold_open(PtFold *fold, gint64 start);

/* `value` is a cell of a table. If it is "unavailable" it ends the hold; other NaNs do not. */
void pt_fold_add(PtFold *fold, gint64 time, double value);

/* The cell's value, or NaN. The newest cell of a series ends at its last reading. */
double pt_fold_close(PtFold *fold, gint64 end);
