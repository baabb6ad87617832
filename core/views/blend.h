/* Merges the forecasts of a batch's views. Each is folded in as it comes, so none is kept. */
#pragma once

#include "core/series/forecast.h"
#include "core/views/views.h"

typedef struct PtBlend PtBlend;

PtBlend *pt_blend_new(const PtViews *views);
void pt_blend_free(PtBlend *self);

/* `forecast` is the model's own for view `index`: unfinished, and at levels that ascend. */
void pt_blend_add(PtBlend *self, guint index, const PtForecast *forecast);

/* Once every view is in, and only once: an unfinished PtForecast for each original. */
GPtrArray *pt_blend_end(PtBlend *self);
