/* From the head's output to forecasts in the series' own units. */
#pragma once

#include "core/model/backbone.h"
#include "core/series/forecast.h"

/* A PtForecast for each of `windows`, at the backbone's own levels and unsorted. `scaled` is what
 * read_out() gave for `tokens`. Steps beyond its reach are unrolled by further passes. */
GPtrArray *pt_read_forecasts(const PtBackbone *backbone, const GPtrArray *windows,
                             const PtTokens *tokens, const PtTensor *scaled, GError **error);

/* Whether the backbone can give a total for each of `windows`. */
gboolean pt_check_totals(const PtBackbone *backbone, const GPtrArray *windows, GError **error);

/* A PtForecast for each of `windows`, from what read_total() gave. Its window has one step, which
 * stands for the whole horizon. */
GPtrArray *pt_read_totals(const PtBackbone *backbone, const GPtrArray *windows,
                          const PtTokens *tokens, const PtTensor *scaled, PtTotal total,
                          GError **error);
