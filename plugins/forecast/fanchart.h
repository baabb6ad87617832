/* A forecast's bands, after the history that led to it. */
#pragma once

#include "core/series/forecast.h"
#include "plugins/chart/chart.h"

typedef struct {
  GPtrArray *forecasts; /* of one series, oldest first; at least one */
  int row;
  gboolean naive; /* seasonal naive is drawn too */
  int season;     /* as in pt_window_season() */
} PtFanChart;

void pt_draw_fan_chart(PtChart chart, const PtFanChart *content);
