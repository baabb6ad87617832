#include "core/series/fold.h"

#include "core/series/table.h"

#include <math.h>

PtFoldRule pt_fold_rule(PtFoldRule asked, gboolean irregular, gboolean binned, gboolean counter) {
  PtFoldRule rule = asked;
  if (rule.aggregate == PT_AGGREGATE_AUTO)
    rule.aggregate = counter ? PT_AGGREGATE_LAST : PT_AGGREGATE_MEAN;
  if (rule.gaps == PT_GAPS_AUTO)
    rule.gaps = !irregular                           ? PT_GAPS_MISSING
                : rule.aggregate == PT_AGGREGATE_SUM ? PT_GAPS_ZERO
                                                     : PT_GAPS_HOLD;
  rule.over_time = binned && rule.gaps == PT_GAPS_HOLD &&
                   (rule.aggregate == PT_AGGREGATE_MEAN || rule.aggregate == PT_AGGREGATE_MAX);
  return rule;
}

PtFold pt_fold_new(PtFoldRule rule) {
  return (PtFold){.rule = rule, .held = NAN, .last = NAN};
}

void pt_fold_open(PtFold *fold, gint64 start) {
  *fold = (PtFold){.rule = fold->rule, .held = fold->held, .since = start, .last = NAN};
}

/* The mean moves towards each value, so that a constant stays exact. */
static void include(PtFold *fold, double value, double weight) {
  gboolean first = fold->weight == 0;
  fold->weight += weight;
  if (first || fold->rule.aggregate == PT_AGGREGATE_LAST)
    fold->value = value;
  else if (fold->rule.aggregate == PT_AGGREGATE_SUM)
    fold->value += value;
  else if (fold->rule.aggregate == PT_AGGREGATE_MAX)
    fold->value = MAX(fold->value, value);
  else
    fold->value += (value - fold->value) / (fold->weight / weight);
}

static void hold_until(PtFold *fold, gint64 time) {
  if (!fold->rule.over_time || time <= fold->since)
    return;
  if (!isnan(fold->held))
    include(fold, fold->held, (double)(time - fold->since));
  fold->since = time;
}

void pt_fold_add(PtFold *fold, gint64 time, double value) {
  fold->reported = TRUE;
  if (isnan(value) && !pt_cell_is_unavailable(value))
    return;
  hold_until(fold, time);
  fold->held = isnan(value) ? NAN : value;
  if (isnan(value))
    return;
  fold->last = value;
  if (!fold->rule.over_time || fold->rule.aggregate == PT_AGGREGATE_MAX)
    include(fold, value, 1);
}

double pt_fold_close(PtFold *fold, gint64 end) {
  hold_until(fold, end);
  if (fold->weight > 0)
    return fold->value;
  if (!isnan(fold->last))
    return fold->last;
  if (fold->rule.gaps == PT_GAPS_HOLD)
    return fold->held;
  return fold->rule.gaps == PT_GAPS_ZERO && !fold->reported ? 0 : NAN;
}
