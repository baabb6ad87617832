/* What a history says at the distance of one season: the yardsticks of every score. */
#pragma once

#include "core/series/window.h"

/* `wanted` if it is not 0, else the window's own season, else the usual one of its step. That is
 * 1 for steps without dates, and for a history no longer than the season. */
int pt_window_season(const PtWindow *window, int wanted);

/* The mean absolute change over `season` steps, which scales MASE; 0 if there is no such pair. */
double pt_seasonal_scale(const double *history, int length, int season);

/* The latest value at the phase of the horizon's `step`, counted from 0; else the latest of all;
 * else NaN. */
double pt_seasonal_naive(const double *history, int length, int season, int step);
