/* The quantiles of a mixture of forecasts. */
#pragma once

#include "core/common.h"

/* Sets `merged` [n_levels] from `count` equally likely `curves`, each with values at `levels`. */
void pt_merge_quantiles(double *merged, const double *const *curves, int count,
                        const double *levels, int n_levels);
