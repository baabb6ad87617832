/* The parts that a synthetic series is the sum of. Each is added to `values`, with a size of about
 * `weight`. */
#pragma once

#include "core/series/window.h"

typedef struct {
  GRand *random;
  const PtWindow *window; /* gives the times: values[0] is the first step of its history */
  int count;
} PtCanvas;

typedef void PtShape(const PtCanvas *canvas, double *values, double weight);

/* White or correlated, and sometimes with outliers. */
PtShape pt_shape_noise;

/* Straight, bent, saturating or wandering. */
PtShape pt_shape_trend;

/* A cycle with harmonics, of the grid's usual season or of any other period. */
PtShape pt_shape_season;

/* Follows the hour, the weekday and the month, as far as the grid resolves them. */
PtShape pt_shape_calendar;

/* On and off, like a promotion. */
PtShape pt_shape_pulses;

/* From a few steps on, changes the level of what is there already, its size or its cycle. */
PtShape pt_shape_regimes;
