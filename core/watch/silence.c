/* The part of alerter.h that times silences. */
#include "core/watch/watch.h"

#include <math.h>

/* The silence of a rule that names none. */
#define SILENT_STEPS 5
#define LEAST_SILENCE (10 * PT_SECOND)

/* A series is heard once a step, however often its sensor sends. */
#define FEWEST_STEPS 1.5
#define LONGEST_SILENCE 1e18

/* The last moment at which the watch is not yet silent; never, if the rule does not time it. */
static gint64 deadline(const PtAlerter *alerter, const PtWatch *watch, guint r) {
  const PtRule *rule = pt_alerter_rule(alerter, r);
  if (rule->kind != PT_RULE_SILENT || !watch->rules[r].applies || !watch->step)
    return G_MAXINT64;
  double allowed = rule->span.duration.count ? pt_step_length(rule->span.duration)
                   : rule->span.steps        ? (double)rule->span.steps * (double)watch->step
                                      : MAX(SILENT_STEPS * (double)watch->step, LEAST_SILENCE);
  return watch->heard +
         (gint64)MIN(MAX(allowed, FEWEST_STEPS * (double)watch->step), LONGEST_SILENCE);
}

void pt_alerter_advance(PtAlerter *alerter, gint64 now) {
  for (GList *link = alerter->watches->order.head; link && !alerter->has_clock; link = link->next)
    ((PtWatch *)link->data)->heard = ((PtWatch *)link->data)->checked = now;
  alerter->now = alerter->has_clock ? MAX(alerter->now, now) : now;
  alerter->has_clock = TRUE;
}

/* Samples that come in one burst are one check, so that a sensor that uploads in bulk cannot flap.
 */
static void hear(PtAlerter *alerter, PtWatch *watch, PtTime time, gint64 step) {
  if (watch->step && time.time == watch->last.time)
    return;
  double silence = (double)(alerter->now - watch->heard) / PT_SECOND;
  gboolean apart = !watch->step || alerter->now - watch->checked >= MIN(step / 2, PT_SECOND);
  watch->checked = apart ? alerter->now : watch->checked;
  for (guint r = 0; apart && r < alerter->rules->len; r++)
    if (pt_alerter_rule(alerter, r)->kind == PT_RULE_SILENT && watch->rules[r].raised)
      pt_alerter_apply(
          alerter, watch, r,
          (PtCheck){alerter->now > deadline(alerter, watch, r), TRUE, time, time, silence});
  watch->heard = alerter->now;
  watch->step = MAX(step, 1);
  watch->last = time;
  for (guint r = 0; r < alerter->rules->len; r++)
    alerter->next_check = MIN(alerter->next_check, deadline(alerter, watch, r));
}

void pt_alerter_hear(PtAlerter *alerter, const PtArrival *arrival) {
  for (int whole = 0; whole < 2 && !isnan(arrival->value); whole++)
    hear(alerter,
         pt_alerter_watch(alerter, (PtLedgerKey){NULL, arrival->id, whole ? "" : arrival->target}),
         arrival->time, arrival->step);
}

void pt_alerter_expect(PtAlerter *alerter, const PtWindow *window) {
  for (int row = 0; row <= window->n_targets; row++) {
    const char *target = row < window->n_targets ? window->names[row] : "";
    PtWatch *watch = pt_alerter_watch(alerter, (PtLedgerKey){NULL, window->id, target});
    if (!watch->step)
      hear(alerter, watch, pt_window_time(window, 0), (gint64)pt_step_length(window->grid.step));
  }
}

void pt_alerter_check_silence(PtAlerter *alerter) {
  if (alerter->now <= alerter->next_check)
    return;
  alerter->next_check = G_MAXINT64;
  for (GList *link = alerter->watches->order.head; link; link = link->next) {
    PtWatch *watch = link->data;
    for (guint r = 0; r < alerter->rules->len; r++) {
      gint64 due = deadline(alerter, watch, r);
      if (alerter->now <= due)
        alerter->next_check = MIN(alerter->next_check, due);
      else
        pt_alerter_apply(alerter, watch, r,
                         (PtCheck){TRUE, FALSE, watch->last, watch->last,
                                   (double)(alerter->now - watch->heard) / PT_SECOND});
    }
  }
}
