/* The horizontal axis counts steps from the first origin. */
#include "plugins/forecast/fanchart.h"

#include "core/order.h"
#include "core/scores/naive.h"
#include "core/series/place.h"

#include <math.h>

#define HORIZONS_OF_HISTORY 3
#define LEAST_HISTORY 48
#define PIXELS_PER_TICK 135
#define BAND_ALPHA 0.15
#define NAIVE_COLOUR ((PtColour){0.75, 0.35, 0.55, 0.55})

static void draw_number_ticks(const PtChart *chart, const PtWindow *window, int count) {
  double origin = (double)pt_window_time(window, 0).time / PT_SECOND;
  double step = pt_step_length(window->grid.step) / PT_SECOND;
  PtRange range = {origin + chart->x.from * step, origin + chart->x.to * step};
  double distance = MAX(pt_tick_distance(range, count), step), first = ceil(range.from / distance);
  for (int i = 0; (first + i) * distance <= range.to; i++) {
    char label[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(label, sizeof label, "%.12g", (first + i) * distance + 0.0);
    pt_chart_tick(chart, ((first + i) * distance - origin) / step, label);
  }
}

/* The shortest round step that is at least `length` long. */
static PtStep tick_step(double length) {
  PtStep step = pt_step_nearest(length);
  double days = length / PT_DAY;
  if (days > 366)
    step.count = 12 * (gint64)pt_tick_distance((PtRange){0, 1.4 * days / 365}, 1);
  else if (days > 1 && days < 16)
    step = (PtStep){PT_UNIT_MICROSECONDS, (gint64)(days < 5   ? ceil(days)
                                                   : days < 8 ? 7
                                                              : 14) *
                                              PT_DAY};
  else if (pt_step_length(step) < 0.8 * length && pt_step_coarser(step).count)
    step = pt_step_coarser(step);
  return step;
}

static char *tick_label(PtTime time, PtStep step) {
  double length = pt_step_length(step);
  g_autofree char *label = pt_time_to_string((PtTime){pt_time_wall(time), 0, PT_NOTATION_LOCAL});
  char *clock = strchr(label, 'T');
  *clock = ' ';
  if (length < PT_MINUTE)
    return g_strdup(clock + 1);
  clock[length < PT_DAY ? 6 : step.unit != PT_UNIT_MONTHS ? 0 : step.count < 12 ? -3 : -6] = '\0';
  return g_steal_pointer(&label);
}

static void draw_time_ticks(const PtChart *chart, const PtWindow *window, int count) {
  double step = pt_step_length(window->grid.step);
  PtTime start = pt_window_time(window, (int)chart->x.from);
  PtGrid ticks =
      pt_grid_bins(tick_step(MAX((chart->x.to - chart->x.from) / count, 1) * step), start);
  for (gint64 tick = pt_grid_cell(&ticks, start);; tick++) {
    PtTime time = pt_grid_time(&ticks, tick);
    gint64 cell = pt_grid_cell(&window->grid, time);
    double x = (double)(cell - window->origin) +
               (double)(time.time - pt_grid_time(&window->grid, cell).time) / step;
    if (x > chart->x.to)
      break;
    g_autofree char *label = tick_label(time, ticks.step);
    if (x >= chart->x.from)
      pt_chart_tick(chart, x, label);
  }
}

static int steps_in_question(const PtWindow *window) {
  return window->gap ? window->gap : window->horizon;
}

/* One target of one forecast, whose origin is at `x`. */
typedef struct {
  const PtForecast *forecast;
  int row;
  double x;
} Fan;

static PtCurve level_curve(Fan fan, int level) {
  return (PtCurve){pt_forecast_at(fan.forecast, fan.row, 0) + level,
                   steps_in_question(fan.forecast->window), fan.forecast->n_levels, fan.x + 1, 1};
}

static PtCurve history_curve(Fan fan, int shown) {
  const PtWindow *window = fan.forecast->window;
  shown = MIN(shown, window->length);
  return (PtCurve){pt_window_history(window, fan.row) + window->length - shown, shown, 1,
                   fan.x + 1 - shown, 1};
}

/* What followed the origin, up to `beyond` steps past those in question. */
static PtCurve later_curve(Fan fan, int beyond) {
  const PtWindow *window = fan.forecast->window;
  return (PtCurve){window->outcome ? pt_window_outcome(window, fan.row)
                                   : pt_window_later(window, fan.row),
                   MIN(window->horizon, steps_in_question(window) + beyond), 1, fan.x + 1, 1};
}

static int by_level(gconstpointer a, gconstpointer b, gpointer levels) {
  return pt_compare_doubles((double *)levels + *(const int *)a, (double *)levels + *(const int *)b);
}

/* Levels pair up from the outside in; one left in the middle is a line, and so is the mean. */
static void draw_fan(PtChart *chart, Fan fan, gboolean legend) {
  const PtForecast *forecast = fan.forecast;
  g_autofree int *order = g_new0(int, forecast->n_levels);
  for (int i = 0; i < forecast->n_levels; i++)
    order[i] = i;
  g_qsort_with_data(order, forecast->n_levels, sizeof *order, by_level, forecast->levels);
  gboolean has_mean = forecast->levels[order[0]] == PT_LEVEL_MEAN;
  int low = has_mean, high = forecast->n_levels - 1, bands = (high - low + 1) / 2;
  g_autoptr(GString) label = g_string_new(NULL);
  if (bands > 0 && legend) {
    g_string_printf(label, "%g%% to %g%%", 100 * forecast->levels[order[low]],
                    100 * forecast->levels[order[high]]);
    pt_chart_legend(chart, label->str, PT_BLUE(2 * BAND_ALPHA), TRUE);
  }
  for (; low < high; low++, high--)
    pt_chart_band(chart, level_curve(fan, order[low]), level_curve(fan, order[high]),
                  PT_BLUE(MIN(BAND_ALPHA, 0.7 / bands)));
  if (low == high) {
    g_string_printf(label, "%g%%", 100 * forecast->levels[order[low]]);
    pt_chart_line(chart, level_curve(fan, order[low]), PT_BLUE(1));
    if (legend)
      pt_chart_legend(chart, forecast->levels[order[low]] == 0.5 ? "median" : label->str,
                      PT_BLUE(1), FALSE);
  }
  if (has_mean) {
    pt_chart_line(chart, level_curve(fan, order[0]), PT_ORANGE);
    if (legend)
      pt_chart_legend(chart, "mean", PT_ORANGE, FALSE);
  }
}

static void draw_naive(const PtChart *chart, Fan fan, int season) {
  g_autoptr(PtForecast) naive = pt_naive_yardstick(fan.forecast->window, season);
  pt_chart_line(chart, level_curve((Fan){naive, fan.row, fan.x}, 0), NAIVE_COLOUR);
}

static void include_curve(PtRange *x, PtRange *y, PtCurve curve) {
  for (int i = 0; i < curve.count; i++) {
    pt_range_include(x, curve.x + i * curve.dx);
    pt_range_include(y, curve.values[(gsize)i * curve.stride]);
  }
}

static void draw_axes(PtChart *chart, Fan first, PtRange x, PtRange y) {
  const PtWindow *window = first.forecast->window;
  g_autofree char *title =
      g_strconcat(window->id, *window->id ? ": " : "", window->names[first.row], NULL);
  pt_chart_frame(chart, title, x, y);
  int ticks = MAX((int)(chart->right - chart->left) / PIXELS_PER_TICK, 1);
  gboolean dated = window->grid.anchor.notation != PT_NOTATION_NUMBER;
  (dated ? draw_time_ticks : draw_number_ticks)(chart, window, ticks);
}

void pt_draw_fan_chart(PtChart chart, const PtFanChart *content) {
  guint count = content->forecasts->len;
  const PtWindow *window = ((const PtForecast *)content->forecasts->pdata[0])->window;
  int asked = steps_in_question(window);
  int shown = count > 1 ? asked : MAX(HORIZONS_OF_HISTORY * asked, LEAST_HISTORY);
  g_autofree Fan *fans = g_new0(Fan, count);
  g_autofree PtCurve *observed = g_new0(PtCurve, 2 * (gsize)count);
  PtRange x = PT_EMPTY_RANGE, y = PT_EMPTY_RANGE;
  for (gsize i = 0; i < count; i++) {
    const PtForecast *forecast = content->forecasts->pdata[i];
    fans[i] = (Fan){forecast, content->row,
                    (double)pt_steps_since(pt_window_place(window), forecast->window)};
    observed[2 * i] =
        history_curve(fans[i], i ? (int)CLAMP(fans[i].x - fans[i - 1].x + 1, 1, G_MAXINT) : shown);
    observed[2 * i + 1] = later_curve(fans[i], observed[0].count);
    include_curve(&x, &y, observed[2 * i]);
    include_curve(&x, &y, observed[2 * i + 1]);
    for (int level = 0; level < forecast->n_levels; level++)
      include_curve(&x, &y, level_curve(fans[i], level));
  }
  draw_axes(&chart, fans[0], x, y);
  for (guint i = 0; i < count; i++) {
    pt_chart_rule(&chart, fans[i].x);
    if (content->naive)
      draw_naive(&chart, fans[i], content->season);
    draw_fan(&chart, fans[i], i == 0);
  }
  for (guint i = 0; i < 2 * count; i++)
    pt_chart_line(&chart, observed[i], PT_INK);
  if (content->naive)
    pt_chart_legend(&chart, "seasonal naive", NAIVE_COLOUR, FALSE);
  pt_chart_legend(&chart, window->gap || window->outcome ? "observed" : "history", PT_INK, FALSE);
}
