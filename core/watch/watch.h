/* Where the rules stand for one series. For alerter.c and silence.c. */
#pragma once

#include "core/watch/alerter.h"

typedef struct {
  gboolean applies, raised;
  int calm;
  PtTime time, when; /* these three are its last alert's */
  double value;
} PtStanding;

/* One target of a series; or, with an empty target, the sensor as a whole. */
typedef struct {
  PtLedgerEntry entry;
  gint64 heard, step; /* on the alerter's clock; the step is 0 unless a silence is being timed */
  gint64 checked;     /* when a sample last counted towards ending one */
  PtTime last;        /* of the sample last heard */
  PtStanding rules[];
} PtWatch;

typedef struct {
  gboolean broken, well_clear;
  PtTime time, when;
  double value;
} PtCheck;

static inline const PtRule *pt_alerter_rule(const PtAlerter *alerter, guint r) {
  return &g_array_index(alerter->rules, PtRule, r);
}

/* Makes it if need be. A rule on silence is the whole sensor's unless it names a target, so that
 * the targets raise one alert together. */
PtWatch *pt_alerter_watch(PtAlerter *alerter, PtLedgerKey key);

/* Counts one check of rule `r`, which may raise or clear its alert. */
void pt_alerter_apply(PtAlerter *alerter, PtWatch *watch, guint r, PtCheck check);
