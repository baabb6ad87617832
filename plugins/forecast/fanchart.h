/* A forecast's bands, after the history that led to it. */
#pragma once

#include "core/series/forecast.h"
#include "plugins/chart/chart.h"

void pt_draw_fan_chart(PtChart chart, const PtForecast *forecast, int row);
