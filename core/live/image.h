/* A sensor and its readings as bytes. Whatever the bytes, what is read back is safe to use. */
#pragma once

#include "core/live/pack.h"
#include "core/live/sensor.h"

void pt_pack_reading(GByteArray *bytes, const PtReading *reading, guint width);
void pt_unpack_reading(PtUnpack *unpack, PtReading *reading, guint width, guint labels);

void pt_pack_sensor(GByteArray *bytes, const PtSensor *sensor);

/* NULL if `unpack` has failed. */
PtSensor *pt_unpack_sensor(PtUnpack *unpack, const PtLiveOptions *options);
