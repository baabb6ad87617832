/* Time zones, and the hours that their clocks skip or repeat. */
#pragma once

#include "core/series/time.h"

/* The zone called "Europe/Berlin", "UTC" or "+02:00". It lasts as long as the process. */
GTimeZone *pt_zone_find(const char *name, GError **error);

/* The same instant, with the offset that the zone has then. */
PtTime pt_zone_show(GTimeZone *zone, PtTime time);

/* A time as a file wrote it, put in `zone`; unchanged if that is NULL or the time a plain number.
 *
 * One without an offset is read from the zone's clock, and will still be written without. If the
 * clock shows it twice, it is the first showing, unless that is not later than `after`. If the
 * clock skips it, it moves forward by the skip. */
PtTime pt_zone_localise(GTimeZone *zone, PtTime time, gint64 after);
