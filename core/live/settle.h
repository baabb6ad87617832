/* Finding a sensor's grid and the roles of its columns, by the rules for a file of its readings. */
#pragma once

#include "core/live/sensor.h"

/* Whether it has enough readings for that, or its step has plainly changed. */
gboolean pt_settle_is_due(const PtSensor *sensor, const PtLiveOptions *options);

/* Puts its loose readings on the grid. The result is the frame that it was understood as. After a
 * failure it is not settled, and has no readings. */
PtFrame *pt_settle(PtSensor *sensor, PtIntake *intake, const PtHeader *header, GError **error);

/* Makes the latest origin the next, instead of the first. */
void pt_settle_skip_origins(PtSensor *sensor, const PtLiveOptions *options);
