/* The season of a window, and how much its history changes in one. */
#pragma once

#include "core/series/window.h"

/* `wanted` if it is not 0, else the window's own season, else the usual one of its step. That is
 * 1 for steps without dates, and for a history no longer than the season. */
int pt_window_season(const PtWindow *window, int wanted);

/* The mean absolute change over `season` steps, which scales MASE; 0 if there is no such pair. */
double pt_seasonal_scale(const double *history, int length, int season);
