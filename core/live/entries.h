/* The entries of a journal's blocks. docs/live.md gives their layout, which must not change within
 * a version. */
#pragma once

#include "core/live/live.h"

typedef enum {
  PT_ENTRY_HEAD = 1, /* this and the next are state.c's */
  PT_ENTRY_RECEIPTS,
  PT_ENTRY_SENSOR,
  PT_ENTRY_READING,
  PT_ENTRY_FORGET,
  PT_ENTRY_EVENT,
} PtEntry;

/* Each appends to the stream's log, if it has one. */
void pt_entry_sensor(PtLive *live, PtSensor *sensor);
void pt_entry_reading(PtLive *live, const PtSensor *sensor, const PtReading *reading);
void pt_entry_forget(PtLive *live, const PtSensor *sensor);
void pt_entry_event(PtLive *live, GBytes *item);

/* Repeats the change that one of those wrote, whose kind has been read. */
void pt_entry_apply(PtLive *live, PtEntry kind, PtUnpack *entry);
