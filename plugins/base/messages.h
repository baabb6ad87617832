/* What elements tell the application, on the bus. */
#pragma once

#include "core/common.h"

#include <gst/gst.h>

/* An element message with the fields "task" (a string), "done" and "total" (doubles). */
#define PT_PROGRESS_MESSAGE "pythia-progress"

/* Posts `error`: its first line for the user, and the rest as detail. A PT_ERROR_SETTING becomes
 * GST_LIBRARY_ERROR_SETTINGS. */
void pt_post_error(gpointer element, const GError *error);

/* Posts an info message. */
void pt_post_note(gpointer element, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reports to the bus, as `element`. */
PtProgress pt_bus_progress(gpointer element);
