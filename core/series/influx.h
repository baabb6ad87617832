/* A line of InfluxDB's line protocol to a record. */
#pragma once

#include "core/series/keys.h"

/* The names of a record's measurement with its sorted tags, as in "weather,site=leeds", and of its
 * timestamp. */
#define PT_INFLUX_SERIES "_series"
#define PT_INFLUX_TIME "_time"

/* Adds to `pairs`, and returns NULL or what is wrong. `with_tags` also adds each tag, and
 * "_measurement". */
const char *pt_influx_read(const char *text, gboolean with_tags, PtPairs *pairs);
