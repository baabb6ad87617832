#include "plugins/series/liveoutput.h"

#include "core/live/arrival.h"

#define TICK G_TIME_SPAN_SECOND

/* After a burst of notes, there is one a minute. */
#define NOTE_BURST 20
#define LAG_REMINDER (10 * G_TIME_SPAN_MINUTE)

/* Should the pipeline stall, the older half of this many are dropped. */
#define MOST_ARRIVALS (1 << 20)

static const char *const count_names[PT_COUNTS] = {
    [PT_COUNT_SAMPLES] = "samples_total",
    [PT_COUNT_DUPLICATE] = "samples_duplicate_total",
    [PT_COUNT_LATE] = "samples_late_total",
    [PT_COUNT_WILD] = "samples_wild_total",
    [PT_COUNT_REJECTED] = "samples_rejected_total",
    [PT_COUNT_FOREIGN] = "samples_foreign_total",
    [PT_COUNT_JUMPS] = "clock_jumps_total",
    [PT_COUNT_EVICTED] = "series_evicted_total",
    [PT_COUNT_WINDOWS] = "windows_total",
    [PT_COUNT_SKIPPED] = "forecasts_skipped_total",
    [PT_COUNT_EVENTS] = "events_total",
};

static GstPad *source_of(const PtLiveMode *mode) {
  return GST_ELEMENT(mode->stage)->srcpads->data;
}

void pt_live_mode_ask(PtLiveMode *mode, gboolean always) {
  if (!gst_pad_check_reconfigure(source_of(mode)) && !always)
    return;
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_ARRIVALS_QUESTION);
  PtIntake *intake = &mode->live->intake;
  mode->batcher.limits = pt_ask_batch_limits(mode->stage, &intake->options.frame, mode->batch_size);
  if (!intake->arrivals && pt_stage_ask(mode->stage, &question))
    intake->arrivals = pt_arrivals_new();
}

GstBuffer *pt_live_mode_take_batch(PtLiveMode *mode, gboolean with_arrivals) {
  GstBuffer *batch = pt_batch_new();
  g_autoptr(GPtrArray) none = g_ptr_array_new();
  GArray **arrivals = &mode->live->intake.arrivals;
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY,
               mode->batcher.windows ? mode->batcher.windows : none);
  if (!mode->batcher.windows)
    pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, none);
  pt_batcher_clear(&mode->batcher);
  if (*arrivals) {
    g_autoptr(GArray) sent = with_arrivals ? g_steal_pointer(arrivals) : pt_arrivals_new();
    pt_batch_set(batch, "arrivals", G_TYPE_ARRAY, sent);
    *arrivals = *arrivals ? *arrivals : pt_arrivals_new();
  }
  return batch;
}

static void post_notes(PtLiveMode *mode, gint64 now) {
  GPtrArray *notes = mode->live->intake.notes;
  for (guint i = 0; i < notes->len && mode->notes_until < now + NOTE_BURST * G_TIME_SPAN_MINUTE;
       i++) {
    pt_post_note(mode->stage, "%s", (const char *)notes->pdata[i]);
    mode->notes_until = MAX(mode->notes_until, now) + G_TIME_SPAN_MINUTE;
  }
  g_ptr_array_set_size(notes, 0);
}

void pt_live_mode_publish(PtLiveMode *mode) {
  const PtRoster *roster = &mode->live->roster;
  const PtIntake *intake = &mode->live->intake;
  gint64 now = g_get_monotonic_time();
  double lag = (double)pt_roster_lag(roster) / G_TIME_SPAN_SECOND;
  if (lag >= 1 && intake->counts[PT_COUNT_SKIPPED] > mode->published[PT_COUNT_SKIPPED] &&
      (!mode->lag_noted || now > mode->lag_noted + LAG_REMINDER)) {
    mode->lag_noted = now;
    pt_post_note(
        mode->stage,
        "the model is %.0f s behind, with %u series due; each is forecast less often, from "
        "its newest samples",
        lag, roster->due.length);
  }
  for (int i = 0; i < PT_COUNTS; i++)
    if (intake->counts[i] != mode->published[i] || !mode->has_published)
      pt_stage_count(mode->stage, count_names[i], (double)(intake->counts[i] - mode->published[i]));
  memcpy(mode->published, intake->counts, sizeof mode->published);
  mode->has_published = TRUE;
  pt_stage_gauge(mode->stage, "series", g_hash_table_size(roster->by_id));
  pt_stage_gauge(mode->stage, "series_due", roster->due.length);
  pt_stage_gauge(mode->stage, "history_bytes", (double)roster->bytes);
  pt_stage_gauge(mode->stage, "lag_seconds", lag);
  post_notes(mode, now);
  if (mode->options.realtime && intake->arrivals && intake->arrivals->len > MOST_ARRIVALS)
    g_array_remove_range(intake->arrivals, 0, MOST_ARRIVALS / 2);
}

/* When to send the next batch. Waiting only pays while more series could join it. */
static gint64 find_deadline(const PtLiveMode *mode, guint full, gint64 tick) {
  const PtRoster *roster = &mode->live->roster;
  if (mode->ending)
    return 0;
  if (!roster->due.head || !mode->live->news.annotations)
    return tick;
  if (roster->due.length >= MIN(full, roster->established.length))
    return 0;
  return ((const PtSensor *)roster->due.head->data)->due_since +
         mode->settings->latency * G_TIME_SPAN_MILLISECOND;
}

/* TRUE if it is full. Samples wait for one window at most. */
static gboolean fill_batch(PtLiveMode *mode) {
  for (PtWindow *window; (window = pt_live_take(mode->live));) {
    if (pt_batcher_take(&mode->batcher, window))
      return TRUE;
    if (g_atomic_int_get(&mode->queueing))
      g_cond_wait(&mode->changed, &mode->lock);
  }
  return FALSE;
}

gpointer pt_live_mode_push_due(gpointer mode) {
  PtLiveMode *self = mode;
  guint full = G_MAXUINT; /* the windows in the last batch that was */
  gint64 tick = g_get_monotonic_time() + TICK;
  g_mutex_lock(&self->lock);
  for (gboolean last = FALSE; !last && self->flow == GST_FLOW_OK;) {
    gint64 deadline = find_deadline(self, full, tick), now = g_get_monotonic_time();
    if (now < MIN(deadline, tick)) {
      g_cond_wait_until(&self->changed, &self->lock, MIN(deadline, tick));
      continue;
    }
    last = self->ending;
    tick = now + TICK;
    pt_live_mode_ask(self, FALSE);
    if (now >= deadline && fill_batch(self))
      full = self->batcher.windows->len;
    pt_live_mode_publish(self);
    if (!self->batcher.windows && !self->live->intake.arrivals)
      continue;
    GstBuffer *batch = pt_live_mode_take_batch(self, TRUE);
    g_mutex_unlock(&self->lock);
    g_autoptr(GDateTime) sent = g_date_time_new_now_utc();
    pt_batch_set(batch, "tick", G_TYPE_DATE_TIME, sent);
    GstFlowReturn flow = gst_pad_push(source_of(self), batch);
    g_mutex_lock(&self->lock);
    self->flow = flow;
  }
  g_mutex_unlock(&self->lock);
  return NULL;
}
