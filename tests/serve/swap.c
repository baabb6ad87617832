/* swap FIRST CHANGE...: changes pythiaforecast's properties while batches queue up before it. Each
 * argument is a list such as "model=a,precision=int8", and each change waits for a batch that
 * follows the last. It prints what the bus says and each new model that batches carry, and aborts
 * if a batch is lost, or if a model gets views that are not its default. */
#include "core/model/model.h"
#include "plugins/base/stage.h"

#include <stdio.h>

#define LINE                                                                                 \
  "seriestestsrc batches=2147483647 batch-size=2 context=64 horizon=8 ! queue "              \
  "max-size-buffers=4 ! seriesviews ! pythiaforecast name=model ! forecastblend name=end ! " \
  "fakesink"

static struct {
  GMutex lock;
  GCond more;
  int out;
  char *last;
} seen;

static GstPadProbeReturn leave(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                               G_GNUC_UNUSED gpointer unused) {
  GstBuffer *batch = GST_PAD_PROBE_INFO_BUFFER(probe);
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  g_autofree char *now =
      g_strdup_printf("batch %s %s%s", model->name, pt_precision_name(model->precision),
                      pt_batch_get(batch, "world") ? " corrected" : "");
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&seen.lock);
  g_assert_cmpint(ticket->index, ==, seen.out++);
  g_assert_cmpuint(((const GPtrArray *)pt_batch_get(batch, "forecasts"))->len, ==, 2);
  if (g_strcmp0(now, seen.last) != 0)
    puts(now);
  g_free(seen.last);
  seen.last = g_steal_pointer(&now);
  g_cond_signal(&seen.more);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn check_views(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                     G_GNUC_UNUSED gpointer unused) {
  GstBuffer *batch = GST_PAD_PROBE_INFO_BUFFER(probe);
  const PtModel *model = pt_batch_get(batch, "model");
  g_assert_cmpint(pt_batch_get(batch, "views") != NULL, ==,
                  model->backbone->class->customs.views_by_default);
  return GST_PAD_PROBE_OK;
}

static void watch(GstElement *pipeline, const char *name, GstPadProbeCallback callback) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, NULL, NULL);
}

static void wait_for_batches(void) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&seen.lock);
  for (int enough = seen.out + 2; seen.out < enough;)
    g_cond_wait(&seen.more, &seen.lock);
}

static void set(GstElement *model, const char *list) {
  g_auto(GStrv) settings = pt_split_list(list);
  g_object_freeze_notify(G_OBJECT(model));
  for (char **setting = settings; *setting; setting++) {
    g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
    gst_util_set_object_arg(G_OBJECT(model), pair[0], pair[1]);
  }
  g_object_thaw_notify(G_OBJECT(model));
}

static void print_verdict(GstBus *bus) {
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
      bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_INFO | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
  g_autoptr(GError) said = NULL;
  g_assert_cmpint(GST_MESSAGE_TYPE(message), !=, GST_MESSAGE_ERROR);
  gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &said, NULL);
  printf("%s %s\n", GST_MESSAGE_TYPE_NAME(message), said->message);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autoptr(GstElement) pipeline = gst_parse_launch(LINE, NULL);
  g_autoptr(GstElement) model = gst_bin_get_by_name(GST_BIN(pipeline), "model");

  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  watch(pipeline, "model", check_views);
  watch(pipeline, "end", leave);
  set(model, argv[1]);
  g_assert_cmpint(gst_element_set_state(pipeline, GST_STATE_PLAYING), !=, GST_STATE_CHANGE_FAILURE);
  wait_for_batches();
  for (int i = 2; i < argc; i++) {
    set(model, argv[i]);
    print_verdict(bus);
    wait_for_batches();
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  g_autofree char *name = NULL;
  g_object_get(model, "model", &name, NULL);
  printf("end %s\n", name);
  return 0;
}
