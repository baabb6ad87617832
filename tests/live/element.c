/* serieswindow in real time, before a model that is as slow as the test likes. */
#include "tests/live/stream.h"

#include <gst/check/gstharness.h>
#include <math.h>

typedef struct {
  GstHarness *harness;
  GAsyncQueue *batches; /* that have reached the model */
  GAsyncQueue *permits; /* one for each that it may finish */
  int context;
  gboolean wants_arrivals;
} Rig;

static GstPadProbeReturn be_model(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Rig *rig = data;
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    g_async_queue_push(rig->batches, gst_buffer_ref(info->data));
    g_async_queue_pop(rig->permits);
    return GST_PAD_PROBE_DROP;
  }
  if (GST_QUERY_TYPE(info->data) != GST_QUERY_CUSTOM)
    return GST_PAD_PROBE_OK;
  GstStructure *question = gst_query_writable_structure(info->data);
  gst_structure_set(question, "context", G_TYPE_INT, rig->context, "rows", G_TYPE_INT, 4, NULL);
  return rig->wants_arrivals || !gst_structure_has_name(question, PT_ARRIVALS_QUESTION)
             ? GST_PAD_PROBE_HANDLED
             : GST_PAD_PROBE_OK;
}

static Rig *rig_new(const char *options, gboolean wants_arrivals) {
  g_autofree char *line = g_strconcat(
      "serieswindow mode=live realtime=true stride=1 horizon=4 latency=3600000 ", options, NULL);
  g_autoptr(GstElement) element = gst_object_ref_sink(gst_parse_launch(line, NULL));
  Rig *rig = g_new(Rig, 1);
  *rig = (Rig){gst_harness_new_with_element(element, "sink", "src"),
               g_async_queue_new_full((GDestroyNotify)gst_buffer_unref), g_async_queue_new(), 100,
               wants_arrivals};
  gst_pad_add_probe(rig->harness->sinkpad,
                    GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, be_model, rig,
                    NULL);
  gst_harness_set_src_caps_str(rig->harness, PT_BATCH_MEDIA_TYPE ",samples=true");
  return rig;
}

static void permit(Rig *rig, int batches) {
  while (batches-- > 0)
    g_async_queue_push(rig->permits, rig);
}

static void rig_free(Rig *rig) {
  permit(rig, 1000);
  gst_harness_teardown(rig->harness);
  g_async_queue_unref(rig->batches);
  g_async_queue_unref(rig->permits);
  g_free(rig);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

static GstBuffer *batch_of(PtTable *table) {
  g_autoptr(PtTable) taken = table;
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "samples", pt_table_get_type(), taken);
  return batch;
}

static GstBuffer *samples(int sensors, int from, int to) {
  PtTable *table = table_new();
  for (int i = from * sensors; i < to * sensors; i++) {
    int time = i / sensors;
    table_add(table, (char[]){(char)('a' + i % sensors), 0}, time, wave(time), NAN);
  }
  return batch_of(table);
}

static void push(Rig *rig, GstBuffer *batch) {
  g_assert_cmpint(gst_harness_push(rig->harness, batch), ==, GST_FLOW_OK);
}

static GstBuffer *next_batch(Rig *rig) {
  GstBuffer *batch = g_async_queue_timeout_pop(rig->batches, 300 * G_TIME_SPAN_SECOND);
  g_assert_nonnull(batch);
  return batch;
}

static PtWindow *next_window(Rig *rig, guint batch_size) {
  g_autoptr(GstBuffer) batch = next_batch(rig);
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  g_assert_cmpuint(windows->len, ==, batch_size);
  return pt_window_ref(windows->pdata[0]);
}

static double figure(const Rig *rig, const char *name) {
  g_autoptr(GstStructure) stats = NULL;
  double value = NAN;
  g_object_get(rig->harness->element, "stats", &stats, NULL);
  gst_structure_get_double(stats, name, &value);
  return value;
}

static void samples_never_wait_for_the_model(void) {
  g_autoptr(Rig) rig = rig_new("", FALSE);
  push(rig, samples(10, 0, 20));
  g_autoptr(PtWindow) first = next_window(rig, 4);
  for (int time = 20; time < 50; time++)
    push(rig, samples(10, time, time + 1));
  g_assert_cmpfloat(figure(rig, "samples_total"), ==, 500);
  g_assert_cmpfloat(figure(rig, "series_due"), ==, 10);
  g_assert_cmpfloat(figure(rig, "lag_seconds"), >, 0);
  g_assert_cmpfloat(figure(rig, "forecasts_skipped_total"), >, 250);
  permit(rig, 1);
  g_autoptr(PtWindow) second = next_window(rig, 4);
  g_assert_true(origin_of(first) == 19 && origin_of(second) == 49 && second->id[0] == 'e');
}

/* The latency is an hour, and the events pad is quiet. */
static void a_lone_sensor_waits_for_nothing(void) {
  g_autoptr(Rig) rig = rig_new("", FALSE);
  gst_object_unref(gst_element_request_pad_simple(rig->harness->element, "events"));
  permit(rig, 100);
  for (int time = 19; time < 30; time++) {
    push(rig, samples(1, time == 19 ? 0 : time, time + 1));
    g_autoptr(PtWindow) window = next_window(rig, 1);
    g_assert_cmpint(origin_of(window), ==, time);
  }
}

static void a_batch_waits_no_longer_than_the_latency(void) {
  g_autoptr(Rig) rig = rig_new("latency=1", FALSE);
  permit(rig, 100);
  push(rig, samples(3, 0, 20));
  pt_window_unref(next_window(rig, 3));
  push(rig, samples(2, 20, 21));
  pt_window_unref(next_window(rig, 2));
}

static void an_event_reaches_the_next_window(void) {
  g_autoptr(Rig) rig = rig_new("", FALSE);
  GstHarness *feed = gst_harness_new_with_element(rig->harness->element, "events", NULL);
  PtTable *table = table_new();
  permit(rig, 100);
  push(rig, samples(1, 0, 20));
  g_autoptr(PtWindow) before = next_window(rig, 1);
  gst_harness_set_src_caps_str(feed, PT_BATCH_MEDIA_TYPE ",samples=true");
  table_add_event(table, "a", "the door is open");
  g_assert_cmpint(gst_harness_push(feed, batch_of(table)), ==, GST_FLOW_OK);
  g_assert_true(gst_harness_push_event(feed, gst_event_new_eos()));
  push(rig, samples(1, 20, 21));
  g_autoptr(PtWindow) after = next_window(rig, 1);
  g_assert_true(before->events->len == 0 && after->events->len == 1);
  g_assert_cmpfloat(g_array_index(after->events, PtEvent, 0).known, ==, -1);
  gst_harness_teardown(feed);
}

static void a_new_model_may_read_more(void) {
  g_autoptr(Rig) rig = rig_new("", FALSE);
  permit(rig, 100);
  push(rig, samples(1, 0, 300));
  g_autoptr(PtWindow) before = next_window(rig, 1);
  rig->context = 250;
  gst_harness_push_upstream_event(rig->harness, gst_event_new_reconfigure());
  push(rig, samples(1, 300, 301));
  g_autoptr(PtWindow) after = next_window(rig, 1);
  g_assert_true(before->length == 100 && after->length == 250 && after->history[0] == wave(51));
}

static void ticks_go_on_without_samples(void) {
  g_autoptr(Rig) rig = rig_new("", TRUE);
  g_autoptr(GstBuffer) batch = next_batch(rig);
  g_assert_nonnull(pt_batch_get(batch, "tick"));
  g_assert_cmpuint(((GPtrArray *)pt_batch_get(batch, "forecasts"))->len, ==, 0);
}

static GstStructure *ask_state(Rig *rig) {
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(PT_STATE_QUESTION));
  g_assert_true(gst_pad_peer_query(rig->harness->srcpad, query));
  return gst_structure_copy(gst_query_get_structure(query));
}

static void a_restart_forecasts_at_once_and_has_its_receipts(void) {
  Rig *first = rig_new("state=state", FALSE);
  g_autoptr(GBytes) receipts = g_bytes_new((guint64[]){7, 8}, 16);
  GstBuffer *batch = samples(1, 0, 20);
  pt_batch_set(batch, "receipts", G_TYPE_BYTES, receipts);
  push(first, batch);
  g_autoptr(GstStructure) before = ask_state(first);
  rig_free(first);
  g_autoptr(Rig) second = rig_new("state=state", FALSE);
  g_autoptr(GstStructure) after = ask_state(second);
  g_autoptr(PtWindow) window = next_window(second, 1);
  g_assert_true(origin_of(window) == 19 && figure(second, "samples_stored_total") == 20);
  g_assert_cmpstr(gst_structure_get_string(after, "identity"), ==,
                  gst_structure_get_string(before, "identity"));
  g_assert_true(
      g_bytes_equal(g_value_get_boxed(gst_structure_get_value(after, "receipts")), receipts));
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/element/samples-never-wait-for-the-model", samples_never_wait_for_the_model);
  add_test("/element/a-lone-sensor-waits-for-nothing", a_lone_sensor_waits_for_nothing);
  add_test("/element/a-batch-waits-no-longer-than-the-latency",
           a_batch_waits_no_longer_than_the_latency);
  add_test("/element/an-event-reaches-the-next-window", an_event_reaches_the_next_window);
  add_test("/element/a-new-model-may-read-more", a_new_model_may_read_more);
  add_test("/element/ticks-go-on-without-samples", ticks_go_on_without_samples);
  add_test("/element/a-restart-forecasts-at-once-and-has-its-receipts",
           a_restart_forecasts_at_once_and_has_its_receipts);
  return g_test_run();
}
