#include "core/series/reader.h"
#include "plugins/series/liveoutput.h"

#include <malloc.h>

G_STATIC_ASSERT(PT_STATE_RECEIPTS == PT_RECEIPTS_KEPT);

#define FLUSH_POLL (50 * G_TIME_SPAN_MILLISECOND)

/* An events file that the model would ignore is an error. A feed only earns a note, since it must
 * not end the stream. */
static gboolean check_events(PtLiveMode *mode, GError **error) {
  const PtNews *news = &mode->live->news;
  if (!mode->checked_file && news->annotations && mode->options.annotations.events) {
    mode->checked_file = TRUE;
    return pt_check_events_are_read(mode->stage, news->annotations, error);
  }
  if (!mode->checked_feed && news->items->len) {
    g_autoptr(GstStructure) question = gst_structure_new_empty(PT_EVENTS_QUESTION);
    mode->checked_feed = TRUE;
    if (!pt_stage_ask(mode->stage, &question))
      pt_post_note(mode->stage, "this model cannot read events, so they change no forecast");
  }
  return TRUE;
}

static gboolean emit(gpointer data, PtWindow *window, GError **error) {
  PtLiveMode *mode = data;
  gboolean full = pt_batcher_take(&mode->batcher, window);
  return check_events(mode, error) &&
         (!full || pt_stage_push(mode->stage, pt_live_mode_take_batch(mode, FALSE)));
}

static char *name_choice(const char *choices, int choice) {
  g_auto(GStrv) names = pt_split_list(choices);
  return g_strdup(names[choice]);
}

static const char *or_auto(const char *text) {
  return text ? text : "auto";
}

static PtState *open_state(PtLiveMode *mode, GError **error) {
  const PtFrameOptions *frame = &mode->options.frame;
  g_autofree char *step = frame->step.count ? pt_step_to_string(frame->step) : NULL;
  g_autofree char *aggregate = name_choice(PT_AGGREGATE_CHOICES, frame->fold.aggregate);
  g_autofree char *gaps = name_choice(PT_GAPS_CHOICES, frame->fold.gaps);
  g_autofree char *shard =
      g_strdup_printf("%u/%u", mode->options.shard.index, mode->options.shard.count);
  /* clang-format off */
  const char *settings[] = {
      "freq", frame->by_rows ? "rows" : or_auto(step),
      "timezone", frame->zone ? g_time_zone_get_identifier(frame->zone) : "none",
      "aggregate", aggregate,
      "gaps", gaps,
      "target", or_auto(frame->columns.targets),
      "covariates", or_auto(frame->columns.covariates),
      "known", frame->columns.known ? frame->columns.known : "none",
      "counters", or_auto(frame->columns.counters),
      "shard", shard,
      NULL};
  /* clang-format on */
  return pt_state_open(mode->settings->state, mode->live, settings, error);
}

static gboolean preload(PtLiveMode *mode, GError **error) {
  const PtLiveSettings *settings = mode->settings;
  g_autoptr(PtTable) rows = pt_read_table(settings->history, &settings->reading, error);
  return rows && pt_live_preload(mode->live, rows, error);
}

static void unload(PtLiveMode *mode) {
  g_clear_pointer(&mode->state, pt_state_free);
  g_clear_pointer(&mode->live, pt_live_free);
  pt_batcher_clear(&mode->batcher);
  mode->checked_file = mode->checked_feed = mode->events_ended = mode->ending = FALSE;
  mode->flow = GST_FLOW_OK;
  memset(mode->published, 0, sizeof mode->published);
}

static void publish_stored(PtLiveMode *mode) {
  pt_stage_gauge(mode->stage, "samples_stored_total", (double)mode->state->stored);
}

/* Needs both locks. */
static gboolean ensure_loaded(PtLiveMode *mode, GError **error) {
  if (mode->live)
    return TRUE;
  mode->live = pt_live_new(&mode->options, emit, mode);
  pt_live_mode_ask(mode, TRUE);
  g_clear_pointer(&mode->live->intake.arrivals, g_array_unref);
  if ((mode->settings->state && !(mode->state = open_state(mode, error))) ||
      (mode->settings->history && !preload(mode, error)) ||
      (mode->state && !pt_state_catch_up(mode->state, error))) {
    unload(mode);
    return FALSE;
  }
  if (mode->state)
    publish_stored(mode);
#ifdef __GLIBC__
  malloc_trim(0); /* preloading leaves holes among the histories */
#endif
  return TRUE;
}

typedef gboolean (*Change)(PtLiveMode *mode, GstBuffer *batch, GError **error);

/* Changes the stream, and returns once the journal has the change. `batch` may be NULL. */
static gboolean transact(PtLiveMode *mode, Change change, GstBuffer *batch, GError **error) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) writing = g_mutex_locker_new(&mode->writing);
  g_atomic_int_inc(&mode->queueing);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mode->lock);
  g_atomic_int_add(&mode->queueing, -1);
  g_cond_broadcast(&mode->changed);
  if (!ensure_loaded(mode, error) || (change && !change(mode, batch, error)))
    return FALSE;
  pt_live_mode_publish(mode);
  if (!mode->state)
    return TRUE;
  pt_state_prepare(mode->state, batch ? pt_batch_get(batch, "receipts") : NULL);
  g_clear_pointer(&locker, g_mutex_locker_free);
  if (!pt_state_write(mode->state, error))
    return FALSE;
  publish_stored(mode);
  return TRUE;
}

PtLiveMode *pt_live_mode_new(gpointer stage, const PtLiveSettings *settings,
                             const PtLiveOptions *options, int batch_size, GError **error) {
  PtLiveMode *mode = g_new(PtLiveMode, 1);
  *mode = (PtLiveMode){stage, settings, *options, batch_size};
  g_mutex_init(&mode->writing);
  g_mutex_init(&mode->lock);
  g_cond_init(&mode->changed);
  if (transact(mode, NULL, NULL, error))
    return mode;
  pt_live_mode_free(mode);
  return NULL;
}

static void stop_pusher(PtLiveMode *mode) {
  g_mutex_lock(&mode->lock);
  mode->ending = TRUE;
  g_cond_broadcast(&mode->changed);
  g_mutex_unlock(&mode->lock);
  g_clear_pointer(&mode->pusher, g_thread_join);
}

void pt_live_mode_reset(PtLiveMode *mode) {
  stop_pusher(mode);
  g_mutex_lock(&mode->writing);
  unload(mode);
  g_mutex_unlock(&mode->writing);
}

void pt_live_mode_free(PtLiveMode *mode) {
  pt_live_mode_reset(mode);
  g_mutex_clear(&mode->writing);
  g_mutex_clear(&mode->lock);
  g_cond_clear(&mode->changed);
  g_free(mode);
}

/* Arrivals go last, so that none overtakes a window with an earlier origin. */
static gboolean flush(PtLiveMode *mode, gboolean ended) {
  const GArray *arrivals = mode->live->intake.arrivals;
  gboolean prompt = ended || (!mode->options.outcomes && !mode->batch_size);
  if (mode->options.realtime || !((prompt && mode->batcher.windows) || (arrivals && arrivals->len)))
    return TRUE;
  return pt_stage_push(mode->stage, pt_live_mode_take_batch(mode, TRUE));
}

static gboolean is_fed_by_file(GstElement *element) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "events");
  g_autoptr(GstQuery) query = gst_query_new_uri();
  g_autofree char *uri = NULL;
  if (pad && gst_pad_peer_query(pad, query))
    gst_query_parse_uri(query, &uri);
  g_autofree char *path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
  return path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* A file cannot go quiet, so a replay reads all its events first and gives the same every time. */
static void await_events(PtLiveMode *mode) {
  g_autoptr(GstPad) source = gst_element_get_static_pad(mode->stage, "src");
  if (mode->options.realtime || !is_fed_by_file(mode->stage))
    return;
  g_mutex_lock(&mode->lock);
  while (!mode->events_ended && !GST_PAD_IS_FLUSHING(source))
    g_cond_wait_until(&mode->changed, &mode->lock, g_get_monotonic_time() + FLUSH_POLL);
  g_mutex_unlock(&mode->lock);
}

static gboolean begin(PtLiveMode *mode, G_GNUC_UNUSED GstBuffer *batch, GError **error) {
  pt_live_mode_ask(mode, TRUE);
  if (!pt_live_begin(mode->live, error) || !check_events(mode, error))
    return FALSE;
  if (mode->options.realtime)
    mode->pusher = g_thread_try_new("serieswindow", pt_live_mode_push_due, mode, error);
  return mode->options.realtime ? mode->pusher != NULL : flush(mode, FALSE);
}

gboolean pt_live_mode_begin(PtLiveMode *mode, GError **error) {
  await_events(mode);
  return transact(mode, begin, NULL, error);
}

static gboolean feed(PtLiveMode *mode, GstBuffer *batch, GError **error) {
  gboolean realtime = mode->options.realtime;
  if (mode->flow != GST_FLOW_OK)
    return pt_stage_refuse(mode->stage, mode->flow);
  if (!realtime)
    pt_live_mode_ask(mode, FALSE);
  return pt_live_feed(mode->live, pt_batch_get(batch, "samples"), realtime ? g_get_real_time() : 0,
                      error) &&
         check_events(mode, error) && flush(mode, FALSE);
}

gboolean pt_live_mode_process(PtLiveMode *mode, GstBuffer *batch, GError **error) {
  return transact(mode, feed, batch, error);
}

static gboolean hear(PtLiveMode *mode, GstBuffer *batch, GError **error) {
  const PtTable *table = batch ? pt_batch_get(batch, "samples") : NULL;
  mode->events_ended = !batch;
  if (!batch)
    return TRUE;
  if (!table || table->stamps->len)
    return pt_fail(error, PT_ERROR_PIPELINE,
                   "the events pad takes rows with a column \"text\", from seriesparse live=true");
  pt_live_hear(mode->live, table);
  return check_events(mode, error);
}

gboolean pt_live_mode_process_events(PtLiveMode *mode, GstBuffer *batch, GError **error) {
  return transact(mode, hear, batch, error);
}

/* With a state folder the stream will go on, so an unfinished bin stays unfinished. */
static gboolean finish(PtLiveMode *mode, G_GNUC_UNUSED GstBuffer *batch, GError **error) {
  if (mode->options.outcomes && !mode->live->header)
    return pt_fail(error, PT_ERROR_INPUT, "the input ended before any samples");
  return (mode->state || mode->options.realtime || pt_live_finish(mode->live, error)) &&
         flush(mode, TRUE);
}

gboolean pt_live_mode_finish(PtLiveMode *mode, GError **error) {
  stop_pusher(mode);
  return transact(mode, finish, NULL, error);
}

gboolean pt_live_mode_answer(PtLiveMode *mode, GstStructure *question) {
  if (!mode->settings->state || !gst_structure_has_name(question, PT_STATE_QUESTION) ||
      !transact(mode, NULL, NULL, NULL))
    return FALSE;
  g_mutex_lock(&mode->writing);
  const PtQueue *kept = &mode->state->receipts;
  g_autoptr(GBytes) receipts =
      g_bytes_new(kept->count ? pt_queue_at(kept, 0) : NULL, kept->count * kept->size);
  gst_structure_set(question, "identity", G_TYPE_STRING, mode->state->identity, "receipts",
                    G_TYPE_BYTES, receipts, NULL);
  g_mutex_unlock(&mode->writing);
  return TRUE;
}
