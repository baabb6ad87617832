/* From the head's output to forecasts in the series' own units. */
#pragma once

#include "core/model/backbone.h"
#include "core/series/forecast.h"

/* A PtForecast for each of `windows`, at the backbone's own levels and unsorted. `scaled` is what
 * read_out() gave for `tokens`. Steps beyond its reach are unrolled by further passes. */
GPtrArray *pt_read_forecasts(const PtBackbone *backbone, const GPtrArray *windows,
                             const PtTokens *tokens, const PtTensor *scaled, GError **error);
