#include "plugins/pythia/trial.h"

#include "core/series/forecast.h"
#include "core/synthetic/generator.h"

#include <math.h>

static GPtrArray *make_up_windows(void) {
  PtGenerator generator;
  pt_generator_init(&generator, 64, 8, "1h", "season", NULL);
  GPtrArray *windows = pt_windows_new();
  g_ptr_array_add(windows, pt_generator_make(&generator, 0, 0));
  return windows;
}

static gboolean has_numbers(const GPtrArray *forecasts) {
  for (guint i = 0; forecasts && i < forecasts->len; i++)
    if (isfinite(((const PtForecast *)forecasts->pdata[i])->values[0]))
      return TRUE;
  return FALSE;
}

static GstPadProbeReturn judge(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe, gpointer passed) {
  *(gboolean *)passed = has_numbers(pt_batch_get(GST_PAD_PROBE_INFO_BUFFER(probe), "forecasts"));
  return GST_PAD_PROBE_DROP;
}

static gboolean gives_forecasts(PtChain *chain, GPtrArray *windows) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(chain->bin, "sink");
  g_autoptr(GstPad) source = gst_element_get_static_pad(chain->bin, "src");
  g_autoptr(GstCaps) caps =
      gst_caps_new_simple(PT_BATCH_MEDIA_TYPE, "windows", G_TYPE_BOOLEAN, TRUE, NULL);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  gboolean passed = FALSE;
  gulong probe = gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_BUFFER, judge, &passed, NULL);
  gst_pad_send_event(sink, gst_event_new_stream_start("trial"));
  gst_pad_send_event(sink, gst_event_new_caps(caps));
  gst_pad_send_event(sink, gst_event_new_segment(&segment));
  gst_pad_chain(sink, batch);
  gst_pad_remove_probe(source, probe);
  return passed;
}

static gboolean reads_events(const PtChain *chain) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_EVENTS_QUESTION);
  return pt_stage_ask(chain->patch, &question);
}

static gboolean has_events(const GPtrArray *windows) {
  for (guint i = 0; i < windows->len; i++)
    if (((const PtWindow *)windows->pdata[i])->events->len > 0)
      return TRUE;
  return FALSE;
}

gboolean pt_chain_try(PtChain *chain, const PtChain *old, const char *context_module,
                      GPtrArray *windows, GError **error) {
  g_autoptr(GPtrArray) tried = windows ? g_ptr_array_ref(windows) : make_up_windows();
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(chain->bin, bus);
  gboolean passed =
      pt_chain_load(chain, context_module) &&
      gst_element_set_state(chain->bin, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE &&
      gives_forecasts(chain, tried);
  gst_element_set_state(chain->bin, GST_STATE_READY);
  gst_element_set_bus(chain->bin, NULL);
  g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  gst_bus_set_flushing(bus, TRUE);
  if (failure) {
    gst_message_parse_error(failure, error, NULL);
    return FALSE;
  }
  if (!passed)
    return pt_fail(error, PT_ERROR_MODEL, "the new model's forecasts are not numbers");
  return !has_events(tried) || !reads_events(old) || reads_events(chain) ||
         pt_fail(error, PT_ERROR_MODEL, "the stream has events, which the new model cannot read");
}
