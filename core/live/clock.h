/* Which of a sensor's times to believe. A reading far from its clock is a stray, and waits for the
 * next ones to show whether it was late, wild, the end of a gap, or the clock being set. */
#pragma once

#include "core/live/sensor.h"

/* Readings in real time may always be repeats. This says that those of a replay may be too, up to
 * the latest time held. */
void pt_clock_expect_repeats(PtSensor *sensor);

/* Whether the sensor holds an equal reading that this one may be a second delivery of. */
gboolean pt_clock_is_repeat(const PtSensor *sensor, const PtReading *reading);

/* Counts a reading and takes it in. The result depends on nothing but the sensor, the reading and
 * the options, so a journal need only repeat the calls. */
void pt_clock_add(PtSensor *sensor, PtIntake *intake, const PtReading *reading);

/* Takes in a reading of a settled sensor without counting it; `believed` keeps it from straying. */
void pt_clock_place(PtSensor *sensor, PtIntake *intake, const PtReading *reading,
                    gboolean believed);

/* Decides on the strays, when no more readings will come. FALSE if the last cell stays
 * incomplete. */
gboolean pt_clock_finish(PtSensor *sensor, PtIntake *intake);
