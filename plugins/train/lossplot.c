#include "plugins/train/lossplot.h"

#include "plugins/chart/chart.h"

#include <math.h>

#define POINTS 400

/* The mean of the points in each of `count` equal spans of steps, or else the line between its
 * neighbours. */
static double *resample(const GArray *points, int count, double span) {
  double *means = g_new0(double, count);
  g_autofree int *counts = g_new0(int, count);
  for (const double *point = (const double *)points->data;
       point < (const double *)points->data + 2 * points->len; point += 2) {
    int at = point[0] >= 0 ? (int)MIN(round(point[0] / span), count - 1) : 0;
    means[at] += (point[1] - means[at]) / ++counts[at];
  }
  for (int at = 0, before = -1; at < count; at++) {
    for (int i = before + 1; counts[at] && before >= 0 && i < at; i++)
      means[i] = means[before] + (means[at] - means[before]) * (i - before) / (at - before);
    before = counts[at] ? at : before;
    means[at] = counts[at] ? means[at] : NAN;
  }
  return means;
}

gboolean pt_plot_losses(const PtRun *run, GError **error) {
  static const char *const keys[] = {"loss", "validation"}, *const labels[] = {"training",
                                                                               "validation"};
  int count = MIN(run->step, POINTS) + 1;
  double span = run->step ? (double)run->step / (count - 1) : 1, *curves[2];
  PtRange values = PT_EMPTY_RANGE, steps = {0, MAX(run->step, 1)};
  for (int c = 0; c < 2; c++) {
    g_autoptr(GArray) points = pt_run_curve(run, keys[c]);
    curves[c] = resample(points, count, span);
    for (int i = 0; i < count; i++)
      pt_range_include(&values, curves[c][i]);
  }
  g_autofree char *path = g_build_filename(run->folder, "loss.png", NULL);
  g_autoptr(PtPicture) picture = pt_picture_new(path, 900, 420);
  PtChart chart = pt_chart_new(picture, 0, 1);
  pt_chart_frame(&chart, "Loss by step", steps,
                 values.from <= values.to ? values : (PtRange){0, 1});
  for (int tick = 0, apart = (int)ceil(pt_tick_distance(steps, 8)); tick <= run->step;
       tick += apart) {
    g_autofree char *label = g_strdup_printf("%d", tick);
    pt_chart_tick(&chart, tick, label);
  }
  if (isfinite(run->best))
    pt_chart_rule(&chart, run->best_step);
  for (int c = 0; c < 2; c++) {
    pt_chart_line(&chart, (PtCurve){curves[c], count, 1, 0, span}, c ? PT_ORANGE : PT_BLUE(0.7));
    pt_chart_legend(&chart, labels[c], c ? PT_ORANGE : PT_BLUE(0.7), FALSE);
    g_free(curves[c]);
  }
  return pt_picture_save(picture, error);
}
