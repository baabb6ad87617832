/* ISO 8601. GDateTime allocates for each value and refuses dates without a time. */
#pragma once

#include "core/series/time.h"

/* Also with a space for the T, slashes, or no day, minutes or seconds. */
gboolean pt_parse_iso(const char *text, PtTime *time);

/* Each steps over what it reads: "18:00:05.25" in microseconds; "+01:00" as `offset` and
 * `notation`. */
gboolean pt_take_clock(const char **text, gint64 *clock);
gboolean pt_take_offset(const char **text, PtTime *time);
