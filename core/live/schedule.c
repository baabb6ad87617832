#include "core/live/schedule.h"

#include "core/live/framing.h"
#include "core/live/history.h"

static gint64 round_up(gint64 steps, gint64 stride) {
  return (steps + stride - 1) / stride * stride;
}

gboolean pt_schedule_pass(PtSensor *sensor, const PtLiveOptions *options) {
  gint64 complete = pt_sensor_latest_origin(sensor, options, FALSE) - sensor->next + 1;
  if (!sensor->settled || complete <= 0)
    return FALSE;
  sensor->next += round_up(complete, sensor->stride);
  return TRUE;
}

/* To the next origin that has a row in its context, so that a long silence is crossed at once. */
static void step_on(PtSensor *sensor) {
  sensor->next += sensor->stride;
  gint64 before = sensor->next - sensor->context;
  guint row = pt_history_through(sensor, before);
  if ((sensor->sealed != G_MININT64 && before < sensor->open) || row == sensor->rows.count)
    return;
  gint64 silence = MIN(pt_history_cell(sensor, row), sensor->newest) - sensor->next;
  sensor->next += round_up(MAX(silence, 0), sensor->stride);
}

/* NULL if it has none there. A fault is only noted, unless there is an `error` to set. */
static PtWindow *cut(PtLive *live, const PtSensor *sensor, gint64 origin, GError **error) {
  g_autoptr(GError) fault = NULL;
  PtCut plan;
  g_autoptr(PtFrame) frame =
      pt_sensor_frame(sensor, &live->intake.options, origin, &plan, error ? error : &fault);
  if (fault)
    pt_intake_note(&live->intake, "series \"%.80s\" is not forecast: %s", sensor->id,
                   fault->message);
  if (!frame)
    return NULL;
  live->intake.counts[PT_COUNT_WINDOWS]++;
  return pt_annotations_cut(live->news.annotations, frame, &plan);
}

gboolean pt_schedule_serve(PtLive *live, PtSensor *sensor, gboolean ended, GError **error) {
  const PtLiveOptions *options = &live->intake.options;
  if (options->realtime) {
    if (pt_schedule_pass(sensor, options) && !pt_roster_make_due(&live->roster, sensor))
      live->intake.counts[PT_COUNT_SKIPPED]++;
    return TRUE;
  }
  while (sensor->settled && sensor->next <= pt_sensor_latest_origin(sensor, options, ended)) {
    g_autoptr(GError) fault = NULL;
    PtWindow *window = cut(live, sensor, sensor->next, options->outcomes ? &fault : NULL);
    step_on(sensor);
    if (fault) {
      g_propagate_error(error, g_steal_pointer(&fault));
      return FALSE;
    }
    if (window && !live->emit(live->data, window, error))
      return FALSE;
  }
  return TRUE;
}

PtWindow *pt_live_take(PtLive *live) {
  PtWindow *window = NULL;
  const PtSensor *sensor;
  while (!window && live->news.annotations && (sensor = pt_roster_take_due(&live->roster)))
    if (sensor->settled)
      window =
          cut(live, sensor, pt_sensor_latest_origin(sensor, &live->intake.options, FALSE), NULL);
  return window;
}
