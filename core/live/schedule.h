/* When a sensor's windows fall due, and cutting them. For the files of this folder. */
#pragma once

#include "core/live/live.h"

/* Moves the next origin past those that are complete. FALSE if there were none. */
gboolean pt_schedule_pass(PtSensor *sensor, const PtLiveOptions *options);

/* In a replay, emits the windows that are complete. In real time, queues the sensor if one is. */
gboolean pt_schedule_serve(PtLive *live, PtSensor *sensor, gboolean ended, GError **error);
