#include "core/synthetic/generator.h"

#include "core/synthetic/damage.h"
#include "core/synthetic/draw.h"
#include "core/synthetic/shapes.h"
#include "core/synthetic/summary.h"

#define YEAR (365.2425 * PT_DAY)

/* Origins lie from 2000 to 2030, so every time of a window has a year of four digits. */
#define MOST_YEARS 1000

/* The share of windows that have each feature. */
static const double shares[PT_N_FEATURES] = {
    [PT_FEATURE_TREND] = 0.5,       [PT_FEATURE_SEASON] = 0.6, [PT_FEATURE_CALENDAR] = 0.45,
    [PT_FEATURE_REGIME] = 0.25,     [PT_FEATURE_COUNTS] = 0.2, [PT_FEATURE_GAPS] = 0.2,
    [PT_FEATURE_COVARIATES] = 0.25,
};

static gboolean enable(PtGenerator *generator, const char *name, GError **error) {
  g_auto(GStrv) names = pt_split_list(PT_FEATURE_NAMES);
  gboolean all = g_str_equal(name, "all");
  for (int i = 0; i < PT_N_FEATURES; i++)
    generator->features[i] |= all || g_str_equal(name, names[i]);
  return all || g_str_equal(name, "none") || g_strv_contains((const char *const *)names, name) ||
         pt_fail(error, PT_ERROR_SETTING,
                 "there is no feature \"%s\"; choose from " PT_FEATURE_NAMES ", or all or none",
                 name);
}

static gboolean fits_calendar(const PtGenerator *generator, PtStep step) {
  return pt_step_length(step) * (generator->context + generator->horizon) <= MOST_YEARS * YEAR;
}

gboolean pt_generator_init(PtGenerator *generator, int context, int horizon, const char *frequency,
                           const char *features, GError **error) {
  *generator = (PtGenerator){.context = context, .horizon = horizon};
  if (frequency && !g_str_equal(frequency, "auto") && !pt_step_parse(frequency, &generator->step))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the frequency \"%s\" is not a step such as 15min, 1d or 1mo", frequency);
  if (!fits_calendar(generator, generator->step))
    return pt_fail(error, PT_ERROR_SETTING,
                   "%d steps of %s span more than %d years; shorten the context or the step",
                   context + horizon, frequency, MOST_YEARS);
  g_auto(GStrv) names = pt_split_list(features);
  for (char **name = names; *name; name++)
    if (!enable(generator, *name, error))
      return FALSE;
  return TRUE;
}

static void draw_times(const PtGenerator *generator, PtWindow *window, GRand *random) {
  static const char *const usual[] = {"1min", "5min", "10min", "15min", "30min", "1h", "1h", "1h",
                                      "1h",   "1d",   "1d",    "1d",    "1b",    "1w", "1mo"};
  PtStep step = generator->step;
  while (!step.count || !fits_calendar(generator, step))
    pt_step_parse(usual[g_rand_int_range(random, 0, G_N_ELEMENTS(usual))], &step);
  PtTime now = {(gint64)(g_rand_double_range(random, 30, 60) * YEAR), 0, PT_NOTATION_DATE};
  window->grid = pt_grid_bins(step, now);
  window->origin = pt_grid_cell(&window->grid, now);
}

static void standardise(double *values, int count) {
  PtSummary summary = pt_summarise(values, count);
  for (int i = 0; i < count; i++)
    values[i] = summary.deviation > 0 ? (values[i] - summary.mean) / summary.deviation : 0;
}

/* Draws a covariate into `row`, and adds its effect to `target`. One that is not known ahead leads
 * the target, so that its history says something about the horizon. */
static void couple(const PtCanvas *canvas, PtWindow *window, int row, gboolean known,
                   double *target) {
  GRand *random = canvas->random;
  int lead = known && pt_draw_chance(random, 0.7)
                 ? 0
                 : pt_draw_int(random, 1, MIN(window->horizon, window->length / 4));
  PtCanvas longer = {random, window, canvas->count + lead};
  g_autofree double *driver = g_new0(double, longer.count);
  gboolean pulses = pt_draw_chance(random, 0.35);
  if (pulses) {
    pt_shape_pulses(&longer, driver, 1);
  } else {
    pt_shape_noise(&longer, driver, 1);
    pt_shape_season(&longer, driver, g_rand_double(random));
  }
  double scale = pulses ? 1 : pt_draw_size(random, 1e-2, 1e4);
  double level = pulses ? 0 : g_rand_double_range(random, 0, 10);
  for (int i = 0; i < window->length; i++)
    pt_window_history(window, row)[i] = scale * (level + driver[lead + i]);
  for (int i = 0; known && i < window->horizon; i++)
    pt_window_future(window, row)[i] = scale * (level + driver[lead + window->length + i]);
  standardise(driver, longer.count);
  double weight = pt_draw_sign(random) * pt_draw_size(random, 0.6, 2);
  for (int i = 0; i < canvas->count; i++)
    target[i] += weight * driver[i];
}

/* The target, with mean 0 and deviation 1. Fills in the window's covariates too. */
static double *draw_signal(const PtCanvas *canvas, PtWindow *window, const gboolean *has) {
  GRand *random = canvas->random;
  double *values = g_new0(double, canvas->count);
  pt_shape_noise(canvas, values, pt_draw_size(random, 0.05, 0.8));
  if (has[PT_FEATURE_SEASON])
    for (int cycles = pt_draw_chance(random, 0.3) ? 2 : 1; cycles > 0; cycles--)
      pt_shape_season(canvas, values, pt_draw_size(random, 0.4, 1.5));
  if (has[PT_FEATURE_CALENDAR])
    pt_shape_calendar(canvas, values, pt_draw_size(random, 0.5, 1.5));
  if (has[PT_FEATURE_REGIME])
    pt_shape_regimes(canvas, values, 1);
  if (has[PT_FEATURE_TREND])
    pt_shape_trend(canvas, values, pt_draw_size(random, 0.3, 2));
  int first_known = pt_draw_int(random, 1, window->n_rows);
  for (int row = 1; row < window->n_rows; row++)
    couple(canvas, window, row, row >= first_known, values);
  standardise(values, canvas->count);
  return values;
}

/* Moves a standard signal to about 1, and keeps it from going below 0. */
static void make_positive(const PtCanvas *canvas, double *values) {
  double variation = 1 / pt_draw_size(canvas->random, 1, 20);
  double spread = sqrt(log1p(variation * variation));
  gboolean skewed = g_rand_boolean(canvas->random);
  for (int i = 0; i < canvas->count; i++)
    values[i] = skewed ? exp(spread * (values[i] - spread / 2)) : MAX(1 + variation * values[i], 0);
}

static double draw_poisson(GRand *random, double mean) {
  if (mean > 30)
    return fmax(round(mean + sqrt(mean) * pt_random_normal(random)), 0);
  int count = 0;
  double left = mean + log(1 - g_rand_double(random));
  for (; left > 0; count++)
    left += log(1 - g_rand_double(random));
  return count;
}

static void make_counts(const PtCanvas *canvas, double *values) {
  GRand *random = canvas->random;
  gboolean intermittent = pt_draw_chance(random, 0.35);
  double active = intermittent ? g_rand_double_range(random, 0.05, 0.5) : 1;
  double mean = pt_draw_size(random, 2, intermittent ? 20 : 2000);
  make_positive(canvas, values);
  for (int i = 0; i < canvas->count; i++)
    values[i] = pt_draw_chance(random, active) ? draw_poisson(random, mean * values[i]) : 0;
}

static void make_measurements(const PtCanvas *canvas, double *values) {
  double scale = pt_draw_size(canvas->random, 1e-3, 1e7), level = 0;
  if (pt_draw_chance(canvas->random, 0.85))
    make_positive(canvas, values);
  else
    level = pt_random_normal(canvas->random);
  for (int i = 0; i < canvas->count; i++)
    values[i] = scale * (level + values[i]);
}

/* Scattered values, an outage, or a series that started late. */
static void make_gaps(PtWindow *window, GRand *random) {
  if (window->length < 2 || g_rand_boolean(random)) {
    pt_damage_remove(window, 0, pt_draw_size(random, 0.01, 0.3), random);
    return;
  }
  int count = pt_draw_int(random, 1, window->length / 3);
  int first = pt_draw_chance(random, 0.3) ? 0 : pt_draw_int(random, 0, window->length - count);
  for (int i = first; i < first + count; i++)
    window->history[i] = NAN;
}

static PtWindow *empty_window(const PtGenerator *generator, int covariates) {
  char *names[] = {"value", "covariate1", "covariate2", NULL};
  names[1 + covariates] = NULL;
  PtWindow *window = pt_window_new(names, 1 + covariates, generator->context, generator->horizon);
  window->n_targets = 1;
  pt_window_add_outcome(window);
  return window;
}

PtWindow *pt_generator_make(const PtGenerator *generator, guint64 seed, int index) {
  char *id = g_strdup_printf("synthetic-%016" G_GINT64_MODIFIER "x-%d", seed, index);
  g_autoptr(GRand) random = pt_random_new(seed, id);
  gboolean has[PT_N_FEATURES];
  for (int i = 0; i < PT_N_FEATURES; i++)
    has[i] = pt_draw_chance(random, shares[i]) && generator->features[i];
  PtWindow *window =
      empty_window(generator, has[PT_FEATURE_COVARIATES] ? pt_draw_int(random, 1, 2) : 0);
  window->id = id;
  draw_times(generator, window, random);

  PtCanvas canvas = {random, window, window->length + window->horizon};
  g_autofree double *values = draw_signal(&canvas, window, has);
  (has[PT_FEATURE_COUNTS] ? make_counts : make_measurements)(&canvas, values);
  memcpy(window->history, values, sizeof(double) * window->length);
  memcpy(window->outcome, values + window->length, sizeof(double) * window->horizon);
  for (int row = 0; row < window->n_rows; row++)
    window->never_negative[row] =
        pt_summarise(pt_window_history(window, row), window->length).never_negative;
  if (has[PT_FEATURE_GAPS])
    make_gaps(window, random);
  return window;
}
