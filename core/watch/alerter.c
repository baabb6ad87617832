#include "core/watch/watch.h"

#include <math.h>

/* What a check that keeps well clear counts towards clearing; one that barely does counts 1. */
#define WELL_CLEAR 10

/* A forecast keeps well clear by this share of the spread of its levels. */
#define MARGIN 0.25

PtAlerter *pt_alerter_new(GArray *rules, int hold, PtLedgerLimits limits) {
  PtAlerter *alerter = g_new(PtAlerter, 1);
  *alerter =
      (PtAlerter){rules,
                  g_new0(gboolean, rules->len),
                  hold,
                  pt_ledger_new(limits, sizeof(PtWatch) + rules->len * sizeof(PtStanding), NULL),
                  .changes = pt_alerts_new(),
                  .next_check = G_MININT64};
  return alerter;
}

void pt_alerter_free(PtAlerter *alerter) {
  pt_ledger_free(alerter->watches);
  g_array_unref(alerter->rules);
  g_array_unref(alerter->changes);
  g_free(alerter->used);
  g_free(alerter);
}

GArray *pt_alerter_take_changes(PtAlerter *alerter) {
  GArray *changes = alerter->changes;
  alerter->changes = pt_alerts_new();
  return changes;
}

static void announce(PtAlerter *alerter, const PtWatch *watch, const char *rule,
                     const PtStanding *standing, PtAlertState state) {
  PtAlert alert = {g_ref_string_acquire((char *)watch->entry.key.id),
                   g_ref_string_acquire((char *)watch->entry.key.target),
                   g_ref_string_new(rule),
                   state,
                   standing->time,
                   standing->when,
                   standing->value};
  g_array_append_val(alerter->changes, alert);
}

static void evict(PtAlerter *alerter, PtWatch *watch) {
  for (guint r = 0; r < alerter->rules->len; r++)
    if (watch->rules[r].raised) {
      announce(alerter, watch, pt_alerter_rule(alerter, r)->text, watch->rules + r,
               PT_ALERT_DROPPED);
      alerter->active--;
    }
  pt_ledger_remove(alerter->watches, watch);
}

PtWatch *pt_alerter_watch(PtAlerter *alerter, PtLedgerKey key) {
  gboolean fresh;
  PtWatch *watch = pt_ledger_use(alerter->watches, key, &fresh);
  for (guint r = 0; fresh && r < alerter->rules->len; r++) {
    const PtRule *rule = pt_alerter_rule(alerter, r);
    gboolean of_sensor = rule->kind == PT_RULE_SILENT && pt_rule_matches(rule, key.id, "");
    watch->rules[r].applies =
        *key.target ? !of_sensor && pt_rule_matches(rule, key.id, key.target) : of_sensor;
    alerter->used[r] |= watch->rules[r].applies;
  }
  for (PtWatch *old; (old = pt_ledger_surplus(alerter->watches));)
    evict(alerter, old);
  return watch;
}

void pt_alerter_apply(PtAlerter *alerter, PtWatch *watch, guint r, PtCheck check) {
  PtStanding *standing = watch->rules + r;
  standing->calm =
      check.broken || !standing->raised ? 0 : standing->calm + (check.well_clear ? WELL_CLEAR : 1);
  if (standing->raised ? standing->calm < alerter->hold * WELL_CLEAR : !check.broken)
    return;
  *standing = (PtStanding){TRUE, check.broken, 0, check.time, check.when, check.value};
  alerter->active += check.broken ? 1 : -1;
  announce(alerter, watch, pt_alerter_rule(alerter, r)->text, standing,
           check.broken ? PT_ALERT_RAISED : PT_ALERT_CLEARED);
}

static PtCheck check_forecast(const PtRule *rule, const PtForecast *forecast, int row, int level) {
  const PtWindow *window = forecast->window;
  gint64 steps = MIN(pt_span_steps(rule->span, window->grid.step, G_MAXINT), window->horizon);
  int worst = 0, first = 0; /* the latter counts from 1 */
  for (int step = 0; step < steps; step++) {
    double value = pt_forecast_at(forecast, row, step)[level];
    if (rule->sign * value > rule->sign * pt_forecast_at(forecast, row, worst)[level])
      worst = step;
    if (!first && pt_rule_is_broken(rule, value))
      first = step + 1;
  }
  const double *values = pt_forecast_at(forecast, row, worst);
  double least = values[0], most = values[0];
  for (int i = 1; i < forecast->n_levels; i++) {
    least = MIN(least, values[i]);
    most = MAX(most, values[i]);
  }
  return (PtCheck){first > 0,
                   !pt_rule_is_broken(rule, values[level] + rule->sign * MARGIN * (most - least)),
                   pt_window_time(window, 0), pt_window_time(window, first), values[level]};
}

gboolean pt_alerter_check_forecast(PtAlerter *alerter, const PtForecast *forecast, GError **error) {
  const PtWindow *window = forecast->window;
  for (int row = 0; row < forecast->n_rows; row++) {
    PtWatch *watch = pt_alerter_watch(alerter, (PtLedgerKey){NULL, window->id, window->names[row]});
    for (guint r = 0; r < alerter->rules->len; r++) {
      const PtRule *rule = pt_alerter_rule(alerter, r);
      if (rule->kind != PT_RULE_FORECAST)
        continue;
      int level = pt_forecast_find_level(forecast, rule->level);
      if (level < 0)
        return pt_fail(
            error, PT_ERROR_SETTING,
            "the alert \"%s\" reads a level that is not forecast; add it to the quantiles",
            rule->text);
      if (watch->rules[r].applies)
        pt_alerter_apply(alerter, watch, r, check_forecast(rule, forecast, row, level));
    }
  }
  return TRUE;
}

void pt_alerter_check_anomaly(PtAlerter *alerter, const PtAnomaly *anomaly) {
  PtWatch *watch = pt_alerter_watch(alerter, (PtLedgerKey){NULL, anomaly->id, anomaly->target});
  for (guint r = 0; r < alerter->rules->len; r++) {
    const PtRule *rule = pt_alerter_rule(alerter, r);
    if (rule->kind == PT_RULE_ANOMALY && watch->rules[r].applies)
      pt_alerter_apply(alerter, watch, r,
                       (PtCheck){pt_rule_is_broken(rule, fabs(anomaly->score)),
                                 !pt_rule_is_broken(rule, 2 * fabs(anomaly->score)), anomaly->time,
                                 anomaly->time, anomaly->value});
  }
}

void pt_pack_alerter(GByteArray *bytes, const PtAlerter *alerter) {
  pt_pack_int(bytes, alerter->watches->order.length);
  for (const GList *link = alerter->watches->order.head; link; link = link->next) {
    const PtWatch *watch = link->data;
    pt_pack_key(bytes, watch->entry.key);
    pt_pack_int(bytes, watch->step);
    pt_pack_time(bytes, watch->last);
    for (guint r = 0; r < alerter->rules->len; r++) {
      const PtStanding *standing = watch->rules + r;
      if (!standing->raised)
        continue;
      pt_pack_text(bytes, pt_alerter_rule(alerter, r)->text);
      pt_pack_int(bytes, standing->calm);
      pt_pack_time(bytes, standing->time);
      pt_pack_time(bytes, standing->when);
      pt_pack_real(bytes, standing->value);
    }
    pt_pack_text(bytes, "");
  }
}

static void unpack_standing(PtUnpack *unpack, PtAlerter *alerter, PtWatch *watch,
                            const char *rule) {
  PtStanding standing = {TRUE, TRUE, .calm = (int)pt_unpack_within(unpack, 0, G_MAXINT / 2)};
  standing.time = pt_unpack_time(unpack);
  standing.when = pt_unpack_time(unpack);
  standing.value = pt_unpack_real(unpack);
  int r = pt_rules_find(alerter->rules, rule);
  gboolean stands = r >= 0 && watch->rules[r].applies && !watch->rules[r].raised;
  if (stands)
    watch->rules[r] = standing;
  alerter->active += stands;
  announce(alerter, watch, rule, &standing, stands ? PT_ALERT_STANDING : PT_ALERT_DROPPED);
}

void pt_unpack_alerter(PtUnpack *unpack, PtAlerter *alerter) {
  for (guint left = pt_unpack_count(unpack, 1); left > 0 && !unpack->failed; left--) {
    PtWatch *watch = pt_alerter_watch(alerter, pt_unpack_key(unpack));
    watch->step = pt_unpack_within(unpack, 0, G_MAXINT64);
    watch->last = pt_unpack_time(unpack);
    for (const char *rule; *(rule = pt_unpack_text(unpack));)
      unpack_standing(unpack, alerter, watch, rule);
  }
}
