/* Replacing the many rows of a cell by two that fold to the same values. For backlog.c only. */
#pragma once

#include "core/series/placement.h"

/* Some rows of one series, in the order of the input. */
typedef struct {
  PtTable *table;
  const guint *rows;
  guint count;
  guint8 *dropped; /* for each row of the table */
} PtRowRun;

static inline PtTime pt_row_run_time(const PtRowRun *run, guint i) {
  return pt_table_stamp(run->table, run->rows[i])->time;
}

/* Condenses each cell of `grid` whose rows came together and in order, and are followed by others:
 * it rewrites the earliest and latest, and drops the rest. Later rows of such a cell join those
 * two. Once there is one, `record` has the grid, the pace and the weights. */
void pt_condense(const PtRowRun *run, const PtGrid *grid, const PtPace *own,
                 const PtFrameOptions *options, PtForgotten *record);
