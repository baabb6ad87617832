/* A row of a table as a reading of its sensor. */
#pragma once

#include "core/live/sensor.h"

/* Sets `intake->named` from its options. */
void pt_intake_find_named(PtIntake *intake);

/* Fills in `reading`, which has room for PT_MOST_FIELDS cells. The sensor gains fields and labels
 * as needed, and `changed` is set if it does.
 *
 * A word among numbers is read as missing. It makes this fail, but the reading is still complete.
 */
gboolean pt_reading_from_row(PtReading *reading, PtSensor *sensor, PtIntake *intake,
                             const PtTable *table, guint row, gboolean *changed, GError **error);

/* Gives the sensor a field for each named column that the header has. */
void pt_sensor_add_named(PtSensor *sensor, const PtIntake *intake, const PtHeader *header);
