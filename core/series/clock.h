/* Putting the times of a frame's rows on one clock. For frame.c only. */
#pragma once

#include "core/series/frame.h"

/* Turns round the series that run backwards, puts times in `zone`, which may be NULL, and gives
 * them all one notation. Rows from `history_rows` on are of the future file. */
gboolean pt_set_clock(PtFrame *frame, guint history_rows, GTimeZone *zone, GError **error);
