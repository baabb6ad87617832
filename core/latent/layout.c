#include "core/latent/layout.h"

#include "core/tensor/rows.h"
#include "core/tensor/series.h"

/* Of a z-score, so that sums of squares stay within a float. */
#define LARGEST 1e9

static void layout_clear(PtLayout *layout) {
  pt_channels_unref(layout->channels);
  pt_tensor_unref(layout->observations);
  pt_tensor_unref(layout->truth);
  pt_tensor_unref(layout->calendar);
  g_array_unref(layout->starts);
}

PT_DEFINE_SHARED(PtLayout, pt_layout, layout_clear)

static PtLayout *layout_new(const PtChannels *channels, int context) {
  PtLayout *layout = g_atomic_rc_box_new0(PtLayout);
  *layout = (PtLayout){pt_channels_ref(channels), .starts = pt_indices_new(), .context = context};
  return layout;
}

static void write_calendar(float *row, PtTime time) {
  gint64 days = pt_floor_divide(pt_time_wall(time), PT_DAY);
  gint64 hour = pt_floor_remainder(pt_time_wall(time), PT_DAY) / PT_HOUR;
  PtDate date = pt_date_from_days(days);
  double shares[] = {(double)hour / 23, (double)pt_floor_remainder(days + 3, 7) / 6,
                     (date.day - 1) / 30.0,
                     (double)(days - pt_date_to_days((PtDate){date.year, 1, 1})) / 365};
  for (int i = 0; i < PT_CALENDAR_WIDTH; i++)
    row[i] = time.notation == PT_NOTATION_NUMBER ? 0 : (float)(shares[i] - 0.5);
}

static void write_truth(float *table, const PtChannels *channels, const PtWindow *window,
                        const int *rows, int length) {
  gsize width = channels->names->len;
  for (gsize c = 0; c < width; c++) {
    const double *values = pt_window_history(window, rows[c]) + window->length - length;
    for (int step = 0; step < length; step++) {
      double z = (values[step] - channels->means[c]) / channels->deviations[c];
      table[step * width + c] = (float)CLAMP(z, -LARGEST, LARGEST);
    }
  }
}

/* Before a channel's first value, that one stands in for the last, but only in `one_window`: among
 * several it may lie in the future of some. */
static void fill_in(float *filled, const float *truth, gsize length, gsize width, PtFill fill,
                    gboolean one_window) {
  g_autofree float *held = g_new0(float, width);
  for (gsize c = 0; fill == PT_FILL_LAST && one_window && c < width; c++) {
    gsize step = 0;
    while (step < length && isnan(truth[step * width + c]))
      step++;
    held[c] = step < length ? truth[step * width + c] : 0;
  }
  for (gsize step = 0, at = 0; step < length; step++)
    for (gsize c = 0; c < width; c++, at++) {
      filled[at] = isnan(truth[at]) ? held[c] : truth[at];
      held[c] = fill == PT_FILL_LAST ? filled[at] : 0;
    }
}

PtLayout *pt_layout_new(PtDevice *device, const PtChannels *channels, const GPtrArray *windows,
                        int context, PtFill fill, GError **error) {
  g_autoptr(PtLayout) layout = layout_new(channels, context);
  int steps = 0, width = (int)channels->names->len;
  for (guint i = 0; i < windows->len; i++) {
    pt_indices_add(layout->starts, steps);
    steps += context ? context : ((const PtWindow *)windows->pdata[i])->length;
  }
  g_autofree float *truth = g_new0(float, (gsize)steps *width);
  g_autofree float *filled = g_new0(float, (gsize)steps *width);
  g_autofree float *calendar = g_new0(float, (gsize)steps *PT_CALENDAR_WIDTH);
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    g_autofree int *rows = pt_channels_find(channels, window, error);
    if (!rows)
      return NULL;
    gsize start = g_array_index(layout->starts, int, i);
    int length = context ? context : window->length;
    write_truth(truth + start * width, channels, window, rows, length);
    fill_in(filled + start * width, truth + start * width, length, width, fill, context > 0);
    for (int step = 0; step < length; step++)
      write_calendar(calendar + (start + step) * PT_CALENDAR_WIDTH,
                     pt_window_time(window, step + 1 - length));
  }
  layout->observations = pt_tensor_upload(device, filled, steps, width);
  layout->truth = pt_tensor_upload(device, truth, steps, width);
  layout->calendar = pt_tensor_upload(device, calendar, steps, PT_CALENDAR_WIDTH);
  return g_steal_pointer(&layout);
}

PtLayout *pt_layout_slice(const PtLayout *whole, const PtSlices *slices, gboolean compact) {
  const GArray *starts = slices->starts;
  int span = slices->epochs->context + slices->epochs->horizon;
  PtLayout *layout = layout_new(whole->channels, slices->epochs->context);
  const PtTensor *tables[] = {whole->observations, whole->truth, whole->calendar};
  PtTensor **own[] = {&layout->observations, &layout->truth, &layout->calendar};
  for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
    *own[i] = compact ? pt_runs(tables[i], starts, 0, span) : pt_tensor_ref(tables[i]);
  for (int i = 0; i < (int)starts->len; i++)
    pt_indices_add(layout->starts, compact ? i * span : g_array_index(starts, int, i));
  return layout;
}

PtTensor *pt_layout_outcomes(const PtLayout *layout, const PtTensor *table) {
  return pt_runs(table, layout->starts, layout->context, layout->channels->horizon);
}
