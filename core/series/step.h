/* The distance between the samples of a series, and the defaults that follow from it. */
#pragma once

#include "core/series/time.h"

typedef struct {
  enum { PT_UNIT_MICROSECONDS, PT_UNIT_BUSINESS_DAYS, PT_UNIT_MONTHS } unit;
  gint64 count; /* 0 means no step */
} PtStep;

static inline gboolean pt_step_equal(PtStep a, PtStep b) {
  return a.unit == b.unit && a.count == b.count;
}

/* Reads "15min", "h", "2d", "B", "1mo", "Q" and the like. */
gboolean pt_step_parse(const char *text, PtStep *step);
char *pt_step_to_string(PtStep step);

/* Such as "hour" or "15 minutes". */
char *pt_step_to_words(PtStep step);

/* Its average length, in microseconds. */
double pt_step_length(PtStep step);

/* The steps in the cycle that people expect of such data: a day of hours, a year of months. */
int pt_step_season(PtStep step);

/* The longest history that Pythia's paper uses at this step. */
int pt_step_context(PtStep step);

/* The round step nearest to a length, and the next round one that whole steps fill (or none). */
PtStep pt_step_nearest(double length);
PtStep pt_step_coarser(PtStep step);

/* A length given as steps or as a duration; neither means that it was left to the default. */
typedef struct {
  gint64 steps;
  PtStep duration;
} PtSpan;

/* `what` names the setting in errors. NULL and "auto" are the default. */
gboolean pt_span_parse(const char *text, const char *what, PtSpan *span, GError **error);

/* The span in steps of `step`, or `fallback`. */
gint64 pt_span_steps(PtSpan span, PtStep step, gint64 fallback);
