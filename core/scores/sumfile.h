/* The raw sums of each target of each window, as CSV, for comparing two runs window by window. The
 * columns are group, id, target, origin, cell, horizon and then pt_sum_names. */
#pragma once

#include "core/scores/sums.h"

void pt_write_scored_header(GString *text);
void pt_write_scored(GString *text, const PtScored *scored);

typedef struct {
  char *group, *id, *target;
  gint64 cell; /* the origin's time in steps, which says whether two windows overlap */
  int horizon;
  PtSums sums;
} PtSumRecord;

/* The PtSumRecord of a file, in order. The array owns their strings. */
GArray *pt_sum_records_load(const char *path, GError **error);
