/* Rules, applied to every series of a stream.
 *
 * An alert is raised as soon as its rule is broken. So that it cannot flap, it is cleared only
 * after `hold` checks in a row that keep well clear of the rule, or ten times as many that barely
 * do. */
#pragma once

#include "core/live/arrival.h"
#include "core/series/forecast.h"
#include "core/watch/alert.h"
#include "core/watch/anomaly.h"
#include "core/watch/ledger.h"
#include "core/watch/rule.h"

typedef struct {
  GArray *rules;  /* PtRule */
  gboolean *used; /* for each rule: whether it has matched a series */
  int hold;
  PtLedger *watches;
  guint active;    /* raised alerts */
  GArray *changes; /* PtAlert, since they were last taken */

  /* Silence is measured on the caller's clock, in microseconds. */
  gboolean has_clock;
  gint64 now, next_check;
} PtAlerter;

/* Takes `rules`. */
PtAlerter *pt_alerter_new(GArray *rules, int hold, PtLedgerLimits limits);
void pt_alerter_free(PtAlerter *alerter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtAlerter, pt_alerter_free)

/* Fails if a rule reads a level that the forecast lacks. */
gboolean pt_alerter_check_forecast(PtAlerter *alerter, const PtForecast *forecast, GError **error);
void pt_alerter_check_anomaly(PtAlerter *alerter, const PtAnomaly *anomaly);

/* Sets the clock, which never goes back. */
void pt_alerter_advance(PtAlerter *alerter, gint64 now);

/* These three need the clock to be set. The second starts to wait for a series not yet heard. */
void pt_alerter_hear(PtAlerter *alerter, const PtArrival *arrival);
void pt_alerter_expect(PtAlerter *alerter, const PtWindow *window);
void pt_alerter_check_silence(PtAlerter *alerter);

GArray *pt_alerter_take_changes(PtAlerter *alerter);

/* Alerts that were raised come back as standing, or as dropped if their rule is gone. A silence
 * starts afresh. */
void pt_pack_alerter(GByteArray *bytes, const PtAlerter *alerter);
void pt_unpack_alerter(PtUnpack *unpack, PtAlerter *alerter);
