/* Series that trend, which are also forecast through their differences. */
#pragma once

#include "core/series/forecast.h"

/* Whether the values end in an observation, and keep close to a line or never turn back. */
gboolean pt_trends(const double *values, int count);

/* Turns one row from a forecast of differences into one of the values that follow `last`. Medians
 * add up, and a level's distances from them do so as independent errors. */
void pt_trend_rebuild(PtForecast *forecast, int row, double last);
