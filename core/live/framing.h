/* A sensor's history as a frame, so that its windows are cut by the code that cuts a file's. */
#pragma once

#include "core/live/sensor.h"

/* A table without rows, which takes `columns`. Its first labels are the sensor's, after `prefix`.
 */
PtTable *pt_sensor_table(const PtSensor *sensor, const char *source, GStrv columns,
                         const char *prefix);

/* A frame with a row for each cell of the window at `origin`, and the cut for that window. It is
 * NULL, with no error, if there is nothing to forecast from or to learn from. */
PtFrame *pt_sensor_frame(const PtSensor *sensor, const PtLiveOptions *options, gint64 origin,
                         PtCut *cut, GError **error);
