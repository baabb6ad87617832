/* Using what follows a gap without showing it to the model.
 *
 * A backbone is never trained to forecast a row whose future it is partly given, and does so badly.
 * So it forecasts across the gap unaided, and the forecast is then bent to meet the values beyond,
 * as a Brownian bridge is. */
#pragma once

#include "core/series/forecast.h"

/* Moves the future of each target that the gap is about to `withheld`. */
void pt_bridge_withhold(PtWindow *window);

/* Bends one row of a model's forecast, whose levels ascend, to its window's `withheld` values. */
void pt_bridge_bend(PtForecast *forecast, int row);
