/* What applications rely on beyond a single run from gst-launch-1.0. */
#include "plugins/base/stage.h"
#include "core/series/window.h"

#include <gst/check/gstharness.h>

static void feed(GstHarness *harness, const char *text) {
  g_assert_cmpint(gst_harness_push(harness, gst_buffer_new_memdup(text, strlen(text))), ==,
                  GST_FLOW_OK);
  g_assert_true(gst_harness_push_event(harness, gst_event_new_eos()));
}

static void assert_window(GstHarness *harness, double last, int horizon) {
  g_autoptr(GstBuffer) batch = gst_harness_try_pull(harness);
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  const PtWindow *window = windows->pdata[0];
  g_assert_cmpuint(gst_buffer_get_size(batch), ==, 0);
  g_assert_cmpint(window->length, ==, 2);
  g_assert_cmpint(window->horizon, ==, horizon);
  g_assert_cmpfloat(window->history[1], ==, last);
}

static GstHarness *harness_new(void) {
  GstHarness *harness = gst_harness_new_parse("seriesparse ! serieswindow horizon=3");
  gst_harness_set_src_caps_str(harness, "text/csv");
  return harness;
}

static void starts_afresh_after_a_flush(void) {
  GstHarness *harness = harness_new();
  feed(harness, "t,v\n1,5\n2,7\n");
  assert_window(harness, 7, 3);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness, gst_event_new_flush_start());
  gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
  gst_harness_push_event(harness, gst_event_new_segment(&segment));
  feed(harness, "t,w\n1,6\n2,9\n");
  assert_window(harness, 9, 3);
  gst_harness_teardown(harness);
}

static void takes_new_properties_only_when_stopped(void) {
  GstHarness *harness = harness_new();
  g_autoptr(GstElement) window = gst_harness_find_element(harness, "serieswindow");
  g_autofree char *horizon = NULL;
  g_object_set(window, "horizon", "4", NULL);
  g_object_get(window, "horizon", &horizon, NULL);
  g_assert_cmpstr(horizon, ==, "3");

  gst_element_set_state(window, GST_STATE_READY);
  g_object_set(window, "horizon", "5", NULL);
  gst_element_set_state(window, GST_STATE_PLAYING);
  feed(harness, "t,v\n1,5\n2,7\n");
  assert_window(harness, 7, 5);
  gst_harness_teardown(harness);
}

static void a_copy_shares_values_but_not_names(void) {
  g_autoptr(GPtrArray) windows = pt_windows_new();
  g_autoptr(GstBuffer) batch = pt_batch_new();
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  g_autoptr(GstBuffer) copy = gst_buffer_copy(batch);
  pt_batch_set(copy, "more", G_TYPE_PTR_ARRAY, windows);
  g_assert_true(pt_batch_get(copy, "windows") == windows);
  g_assert_null(pt_batch_get(batch, "more"));
}

typedef struct {
  PtStage parent;
  GAsyncQueue *asked, *closed;
} Slow;

static void close_slow(gpointer self) {
  g_async_queue_push(((Slow *)self)->closed, self);
}

/* TRUE if the stage was left open while it waited. */
static gboolean answer_slowly(gpointer self, G_GNUC_UNUSED GstStructure *question) {
  g_async_queue_push(((Slow *)self)->asked, self);
  return !g_async_queue_timeout_pop(((Slow *)self)->closed, 100 * G_TIME_SPAN_MILLISECOND);
}

static gpointer ask(gpointer stage) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(stage, "sink");
  g_autoptr(GstQuery) query = gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty("q"));
  return gst_pad_query(pad, query) ? stage : NULL;
}

static void does_not_close_while_it_answers(void) {
  static const PtStageInfo info = {"Slow", "Answers slowly", .close = close_slow,
                                   .answer = answer_slowly};
  g_autoptr(GAsyncQueue) asked = g_async_queue_new(), closed = g_async_queue_new();
  g_autoptr(GstElement) stage =
      gst_object_ref_sink(g_object_new(pt_stage_register("Slow", sizeof(Slow), &info), NULL));
  ((Slow *)stage)->asked = asked;
  ((Slow *)stage)->closed = closed;
  gst_element_set_state(stage, GST_STATE_READY);
  g_async_queue_try_pop(closed);

  GThread *asker = g_thread_new(NULL, ask, stage);
  g_async_queue_pop(asked);
  gst_element_set_state(stage, GST_STATE_NULL);
  g_assert_nonnull(g_thread_join(asker));
  g_assert_cmpint(g_async_queue_length(closed), ==, 1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  gst_init(NULL, NULL);
  g_test_add_func("/stage/starts-afresh-after-a-flush", starts_afresh_after_a_flush);
  g_test_add_func("/stage/takes-new-properties-only-when-stopped",
                  takes_new_properties_only_when_stopped);
  g_test_add_func("/stage/does-not-close-while-it-answers", does_not_close_while_it_answers);
  g_test_add_func("/batch/a-copy-shares-values-but-not-names", a_copy_shares_values_but_not_names);
  return g_test_run();
}
