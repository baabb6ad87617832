#include "core/watch/alerter.h"

#include <math.h>

/* What a check that keeps well clear counts towards clearing; one that barely does counts 1. */
#define WELL_CLEAR 10

/* A forecast keeps well clear by this share of the spread of its levels. */
#define MARGIN 0.25

/* The silence of a rule that names none. */
#define SILENT_STEPS 5
#define LEAST_SILENCE (10 * PT_SECOND)
#define LONGEST_SILENCE 1e18

typedef struct {
  gboolean applies, raised;
  int calm;
  PtTime time, when; /* these three are its last alert's */
  double value;
} Standing;

/* One target of a series; or, with an empty target, the sensor as a whole. */
typedef struct {
  PtLedgerEntry entry;
  gint64 heard, step; /* on the alerter's clock; the step is 0 unless a silence is being timed */
  PtTime last;        /* of the sample last heard */
  Standing rules[];
} Watch;

PtAlerter *pt_alerter_new(GArray *rules, int hold, PtLedgerLimits limits) {
  PtAlerter *alerter = g_new(PtAlerter, 1);
  *alerter = (PtAlerter){rules,
                         g_new0(gboolean, rules->len),
                         hold,
                         pt_ledger_new(limits, sizeof(Watch) + rules->len * sizeof(Standing), NULL),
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

static const PtRule *rule_at(const PtAlerter *alerter, guint r) {
  return &g_array_index(alerter->rules, PtRule, r);
}

static void announce(PtAlerter *alerter, const Watch *watch, const char *rule,
                     const Standing *standing, PtAlertState state) {
  PtAlert alert = {g_ref_string_acquire((char *)watch->entry.key.id),
                   g_ref_string_acquire((char *)watch->entry.key.target),
                   g_ref_string_new(rule),
                   state,
                   standing->time,
                   standing->when,
                   standing->value};
  g_array_append_val(alerter->changes, alert);
}

static void evict(PtAlerter *alerter, Watch *watch) {
  for (guint r = 0; r < alerter->rules->len; r++)
    if (watch->rules[r].raised) {
      announce(alerter, watch, rule_at(alerter, r)->text, watch->rules + r, PT_ALERT_DROPPED);
      alerter->active--;
    }
  pt_ledger_remove(alerter->watches, watch);
}

/* A silence that names no series is the sensor's, so that its targets raise one alert together. */
static Watch *use_watch(PtAlerter *alerter, PtLedgerKey key) {
  gboolean fresh;
  Watch *watch = pt_ledger_use(alerter->watches, key, &fresh);
  for (guint r = 0; fresh && r < alerter->rules->len; r++) {
    const PtRule *rule = rule_at(alerter, r);
    gboolean of_sensor = rule->kind == PT_RULE_SILENT && pt_rule_matches(rule, key.id, "");
    watch->rules[r].applies =
        *key.target ? !of_sensor && pt_rule_matches(rule, key.id, key.target) : of_sensor;
    alerter->used[r] |= watch->rules[r].applies;
  }
  for (Watch *old; (old = pt_ledger_surplus(alerter->watches));)
    evict(alerter, old);
  return watch;
}

typedef struct {
  gboolean broken, well_clear;
  PtTime time, when;
  double value;
} Check;

static void apply(PtAlerter *alerter, Watch *watch, guint r, Check check) {
  Standing *standing = watch->rules + r;
  standing->calm =
      check.broken || !standing->raised ? 0 : standing->calm + (check.well_clear ? WELL_CLEAR : 1);
  if (standing->raised ? standing->calm < alerter->hold * WELL_CLEAR : !check.broken)
    return;
  *standing = (Standing){TRUE, check.broken, 0, check.time, check.when, check.value};
  alerter->active += check.broken ? 1 : -1;
  announce(alerter, watch, rule_at(alerter, r)->text, standing,
           check.broken ? PT_ALERT_RAISED : PT_ALERT_CLEARED);
}

static Check check_forecast(const PtRule *rule, const PtForecast *forecast, int row, int level) {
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
  return (Check){first > 0,
                 !pt_rule_is_broken(rule, values[level] + rule->sign * MARGIN * (most - least)),
                 pt_window_time(window, 0), pt_window_time(window, first), values[level]};
}

gboolean pt_alerter_check_forecast(PtAlerter *alerter, const PtForecast *forecast, GError **error) {
  const PtWindow *window = forecast->window;
  for (int row = 0; row < forecast->n_rows; row++) {
    Watch *watch = use_watch(alerter, (PtLedgerKey){NULL, window->id, window->names[row]});
    for (guint r = 0; r < alerter->rules->len; r++) {
      const PtRule *rule = rule_at(alerter, r);
      if (rule->kind != PT_RULE_FORECAST)
        continue;
      int level = pt_forecast_find_level(forecast, rule->level);
      if (level < 0)
        return pt_fail(
            error, PT_ERROR_SETTING,
            "the alert \"%s\" reads a level that is not forecast; add it to the quantiles",
            rule->text);
      if (watch->rules[r].applies)
        apply(alerter, watch, r, check_forecast(rule, forecast, row, level));
    }
  }
  return TRUE;
}

void pt_alerter_check_anomaly(PtAlerter *alerter, const PtAnomaly *anomaly) {
  Watch *watch = use_watch(alerter, (PtLedgerKey){NULL, anomaly->id, anomaly->target});
  for (guint r = 0; r < alerter->rules->len; r++) {
    const PtRule *rule = rule_at(alerter, r);
    if (rule->kind == PT_RULE_ANOMALY && watch->rules[r].applies)
      apply(alerter, watch, r,
            (Check){pt_rule_is_broken(rule, fabs(anomaly->score)),
                    !pt_rule_is_broken(rule, 2 * fabs(anomaly->score)), anomaly->time,
                    anomaly->time, anomaly->value});
  }
}

/* The last moment at which the watch is not yet silent; never, if the rule does not time it. */
static gint64 deadline(const PtAlerter *alerter, const Watch *watch, guint r) {
  const PtRule *rule = rule_at(alerter, r);
  if (rule->kind != PT_RULE_SILENT || !watch->rules[r].applies || !watch->step)
    return G_MAXINT64;
  double allowed = rule->span.duration.count ? pt_step_length(rule->span.duration)
                   : rule->span.steps        ? (double)rule->span.steps * (double)watch->step
                                      : MAX(SILENT_STEPS * (double)watch->step, LEAST_SILENCE);
  return watch->heard + (gint64)MIN(allowed, LONGEST_SILENCE);
}

void pt_alerter_advance(PtAlerter *alerter, gint64 now) {
  for (GList *link = alerter->watches->order.head; link && !alerter->has_clock; link = link->next)
    ((Watch *)link->data)->heard = now;
  alerter->now = alerter->has_clock ? MAX(alerter->now, now) : now;
  alerter->has_clock = TRUE;
}

static void hear(PtAlerter *alerter, Watch *watch, PtTime time, gint64 step) {
  if (watch->step && time.time == watch->last.time)
    return;
  double silence = (double)(alerter->now - watch->heard) / PT_SECOND;
  for (guint r = 0; r < alerter->rules->len; r++)
    if (rule_at(alerter, r)->kind == PT_RULE_SILENT && watch->rules[r].raised)
      apply(alerter, watch, r,
            (Check){alerter->now > deadline(alerter, watch, r), TRUE, time, time, silence});
  watch->heard = alerter->now;
  watch->step = MAX(step, 1);
  watch->last = time;
  for (guint r = 0; r < alerter->rules->len; r++)
    alerter->next_check = MIN(alerter->next_check, deadline(alerter, watch, r));
}

void pt_alerter_hear(PtAlerter *alerter, const PtArrival *arrival) {
  for (int whole = 0; whole < 2 && !isnan(arrival->value); whole++)
    hear(alerter,
         use_watch(alerter, (PtLedgerKey){NULL, arrival->id, whole ? "" : arrival->target}),
         arrival->time, arrival->step);
}

void pt_alerter_expect(PtAlerter *alerter, const PtWindow *window) {
  for (int row = 0; row <= window->n_targets; row++) {
    const char *target = row < window->n_targets ? window->names[row] : "";
    Watch *watch = use_watch(alerter, (PtLedgerKey){NULL, window->id, target});
    if (!watch->step)
      hear(alerter, watch, pt_window_time(window, 0), (gint64)pt_step_length(window->grid.step));
  }
}

void pt_alerter_check_silence(PtAlerter *alerter) {
  if (alerter->now <= alerter->next_check)
    return;
  alerter->next_check = G_MAXINT64;
  for (GList *link = alerter->watches->order.head; link; link = link->next) {
    Watch *watch = link->data;
    for (guint r = 0; r < alerter->rules->len; r++) {
      gint64 due = deadline(alerter, watch, r);
      if (alerter->now <= due)
        alerter->next_check = MIN(alerter->next_check, due);
      else
        apply(alerter, watch, r,
              (Check){TRUE, FALSE, watch->last, watch->last,
                      (double)(alerter->now - watch->heard) / PT_SECOND});
    }
  }
}

void pt_pack_alerter(GByteArray *bytes, const PtAlerter *alerter) {
  pt_pack_int(bytes, alerter->watches->order.length);
  for (const GList *link = alerter->watches->order.head; link; link = link->next) {
    const Watch *watch = link->data;
    pt_pack_key(bytes, watch->entry.key);
    pt_pack_int(bytes, watch->step);
    pt_pack_time(bytes, watch->last);
    for (guint r = 0; r < alerter->rules->len; r++) {
      const Standing *standing = watch->rules + r;
      if (!standing->raised)
        continue;
      pt_pack_text(bytes, rule_at(alerter, r)->text);
      pt_pack_int(bytes, standing->calm);
      pt_pack_time(bytes, standing->time);
      pt_pack_time(bytes, standing->when);
      pt_pack_real(bytes, standing->value);
    }
    pt_pack_text(bytes, "");
  }
}

static void unpack_standing(PtUnpack *unpack, PtAlerter *alerter, Watch *watch, const char *rule) {
  Standing standing = {TRUE, TRUE, .calm = (int)pt_unpack_within(unpack, 0, G_MAXINT / 2)};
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
    Watch *watch = use_watch(alerter, pt_unpack_key(unpack));
    watch->step = pt_unpack_within(unpack, 0, G_MAXINT64);
    watch->last = pt_unpack_time(unpack);
    for (const char *rule; *(rule = pt_unpack_text(unpack));)
      unpack_standing(unpack, alerter, watch, rule);
  }
}
