#include "core/synthetic/shapes.h"

#include "core/synthetic/draw.h"

#define HARMONICS 4
#define THURSDAY 3 /* the first day of 1970, with Monday as 0 */

void pt_shape_noise(const PtCanvas *canvas, double *values, double weight) {
  GRand *random = canvas->random;
  double memory = pt_draw_chance(random, 0.4) ? 0 : 1 - pt_draw_size(random, 0.02, 0.8);
  double outliers = pt_draw_chance(random, 0.15) ? 0.01 : 0;
  double state = pt_random_normal(random);
  for (int i = 0; i < canvas->count; i++) {
    state = memory * state + sqrt(1 - memory * memory) * pt_random_normal(random);
    values[i] += weight * state;
    if (pt_draw_chance(random, outliers))
      values[i] += 5 * weight * pt_random_normal(random);
  }
}

void pt_shape_trend(const PtCanvas *canvas, double *values, double weight) {
  enum { STRAIGHT, BENT, SATURATING, WANDERING };
  GRand *random = canvas->random;
  int form = pt_draw_int(random, STRAIGHT, WANDERING);
  double rise = 3 * weight * pt_draw_sign(random), knee = g_rand_double_range(random, 0.2, 0.8);
  double bend = form == BENT ? g_rand_double_range(random, -2, 1) : 0, walk = 0;
  for (int i = 0; i < canvas->count; i++) {
    double t = (double)i / canvas->count;
    if (form == WANDERING)
      walk += pt_random_normal(random) / sqrt(canvas->count);
    values[i] += rise * (form == WANDERING    ? walk
                         : form == SATURATING ? tanh(5 * (t - knee)) / 2
                                              : t + bend * MAX(t - knee, 0));
  }
}

typedef struct {
  double sizes[HARMONICS], phases[HARMONICS];
} Cycle;

static Cycle draw_cycle(GRand *random) {
  Cycle cycle;
  double decay = g_rand_double_range(random, 0, 0.8);
  for (int k = 0; k < HARMONICS; k++) {
    cycle.sizes[k] = pow(decay, k) * g_rand_double_range(random, 0.8, 1.6);
    cycle.phases[k] = g_rand_double(random);
  }
  return cycle;
}

static double cycle_at(const Cycle *cycle, double turns) {
  double sum = 0;
  for (int k = 0; k < HARMONICS; k++)
    sum += cycle->sizes[k] * sin(2 * G_PI * ((k + 1) * turns + cycle->phases[k]));
  return sum;
}

void pt_shape_season(const PtCanvas *canvas, double *values, double weight) {
  GRand *random = canvas->random;
  double longest = MAX(canvas->window->length / 3.0, 4);
  double period = pt_step_season(canvas->window->grid.step);
  if (period < 3 || period > longest || pt_draw_chance(random, 0.4))
    period = pt_draw_size(random, 4, longest);
  Cycle cycle = draw_cycle(random);
  for (int i = 0; i < canvas->count; i++)
    values[i] += weight * cycle_at(&cycle, i / period);
}

void pt_shape_calendar(const PtCanvas *canvas, double *values, double weight) {
  GRand *random = canvas->random;
  double days = pt_step_length(canvas->window->grid.step) / PT_DAY, weekdays[7];
  Cycle daily = draw_cycle(random), yearly = draw_cycle(random);
  double opens = pt_draw_int(random, 6, 10), closes = pt_draw_int(random, 16, 22);
  double weekend = pt_draw_chance(random, 0.7) ? -1.5 : 1.5;
  double busy = g_rand_double_range(random, 1, 3), busy_weekend = g_rand_double(random) * busy;
  for (int day = 0; day < 7; day++)
    weekdays[day] = 0.3 * pt_random_normal(random) + (day >= 5 ? weekend : 0);
  for (int i = 0; i < canvas->count; i++) {
    gint64 wall = pt_time_wall(pt_window_time(canvas->window, i + 1 - canvas->window->length));
    gint64 day = pt_floor_divide(wall, PT_DAY), weekday = pt_floor_remainder(day + THURSDAY, 7);
    double hour = (double)pt_floor_remainder(wall, PT_DAY) / PT_HOUR;
    double open = hour < opens || hour >= closes ? 0 : weekday >= 5 ? busy_weekend : busy;
    values[i] += days < 1 ? weight * (open + cycle_at(&daily, hour / 24) / 2) : 0;
    values[i] += days < 7 ? weight * weekdays[weekday] : 0;
    values[i] += days >= 1 ? weight * cycle_at(&yearly, (double)day / 365.2425) / 2 : 0;
  }
}

void pt_shape_pulses(const PtCanvas *canvas, double *values, double weight) {
  double lasts = pt_draw_size(canvas->random, 1, 24);
  double rests = lasts * pt_draw_size(canvas->random, 2, 8);
  gboolean on = FALSE;
  for (int i = 0; i < canvas->count; i++) {
    on ^= pt_draw_chance(canvas->random, 1 / (on ? lasts : rests));
    values[i] += on ? weight : 0;
  }
}

void pt_shape_regimes(const PtCanvas *canvas, double *values, double weight) {
  GRand *random = canvas->random;
  for (int changes = pt_draw_int(random, 1, 3); changes > 0; changes--) {
    int first = pt_draw_int(random, canvas->count / 10, canvas->count - 1);
    gboolean of_level = pt_draw_chance(random, 0.6);
    double jump = of_level ? weight * pt_draw_sign(random) * pt_draw_size(random, 2, 5) : 0;
    double gain = of_level ? 1 : pt_draw_size(random, 0.2, 2.5);
    for (int i = first; i < canvas->count; i++)
      values[i] = gain * values[i] + jump;
    if (!of_level && g_rand_boolean(random))
      pt_shape_season(&(PtCanvas){random, canvas->window, canvas->count - first}, values + first,
                      weight);
  }
}
