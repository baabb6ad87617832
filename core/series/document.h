/* A forecast as one JSON object, with an array for each level. */
#pragma once

#include "core/series/forecast.h"

/* {"id", "target", "origin", "timestamps": [...], "q0.1": [...], ...} */
void pt_write_document(GString *text, const PtForecast *forecast, int row);

/* An array of the times of `count` steps, from the step `first` on. */
void pt_write_json_times(GString *text, const PtWindow *window, int first, int count);

/* A missing value is null. */
void pt_write_json_number(GString *text, double value, double deviation);

/* An array of `count` values that lie `stride` apart. */
void pt_write_json_values(GString *text, const double *values, int count, int stride,
                          double deviation);
