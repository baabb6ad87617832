#include "tools/cli/stopwatch.h"

#include "core/order.h"
#include "core/series/window.h"
#include "plugins/base/batch.h"
#include "tools/cli/runner.h"

#include <stdlib.h>

/* The first batch compiles kernels and maps weights. */
#define WARM_UPS 2

typedef struct {
  PtTiming *timing;
  int repeats;
  double *milliseconds; /* for each repeat */
} Stopwatch;

static GstPadProbeReturn note_model(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                    gpointer data) {
  PtTiming *timing = data;
  const PtModel *model = pt_batch_get(GST_PAD_PROBE_INFO_BUFFER(probe), "model");
  if (model) {
    timing->device = model->store->device;
    timing->precision = model->precision;
  }
  return GST_PAD_PROBE_OK;
}

static double count_operations(const PtTiming *timing) {
  return timing->device ? 2 * (double)(gsize)g_atomic_pointer_get(&timing->device->multiply_adds)
                        : 0;
}

static GstPadProbeReturn repeat_batch(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Stopwatch *watch = data;
  PtTiming *timing = watch->timing;
  g_autoptr(GstBuffer) batch = GST_PAD_PROBE_INFO_BUFFER(probe);
  g_autoptr(GstPad) next = gst_pad_get_peer(pad);
  GstFlowReturn flow = GST_FLOW_OK;
  for (int i = timing->series ? 0 : -WARM_UPS; i < watch->repeats && flow == GST_FLOW_OK; i++) {
    double operations = count_operations(timing);
    gint64 started = g_get_monotonic_time();
    flow = gst_pad_chain(next, gst_buffer_copy(batch));
    if (i >= 0)
      watch->milliseconds[i] += (double)(g_get_monotonic_time() - started) / 1000;
    if (i == 0)
      timing->operations += count_operations(timing) - operations;
  }
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    timing->series += window->n_targets;
    timing->longest = MAX(timing->longest, window->length);
  }
  GST_PAD_PROBE_INFO_FLOW_RETURN(probe) = flow;
  return GST_PAD_PROBE_HANDLED;
}

static void watch_pad(GstElement *pipeline, const char *name, const char *pad_name,
                      GstPadProbeCallback callback, gpointer data) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, data, NULL);
}

gboolean pt_time_batches(GstElement *pipeline, int repeats, PtTiming *timing, GError **error) {
  g_autofree double *milliseconds = g_new0(double, repeats);
  Stopwatch watch = {timing, repeats, milliseconds};
  *timing = (PtTiming){0};
  watch_pad(pipeline, "windows", "src", repeat_batch, &watch);
  watch_pad(pipeline, "end", "sink", note_model, timing);
  if (!pt_pipeline_run(pipeline, error))
    return FALSE;
  qsort(milliseconds, repeats, sizeof(double), pt_compare_doubles);
  timing->milliseconds = milliseconds[repeats / 2];
  return TRUE;
}
