/* Random draws that the files of this folder share. */
#pragma once

#include "core/series/ticket.h"

#include <math.h>

static inline gboolean pt_draw_chance(GRand *random, double probability) {
  return g_rand_double(random) < probability;
}

static inline double pt_draw_sign(GRand *random) {
  return g_rand_boolean(random) ? 1 : -1;
}

/* Both ends are included. */
static inline int pt_draw_int(GRand *random, int least, int most) {
  return g_rand_int_range(random, least, MAX(least, most) + 1);
}

/* Uniform in its logarithm. */
static inline double pt_draw_size(GRand *random, double least, double most) {
  return least * pow(most / least, g_rand_double(random));
}
