/* Standard error: notes, and progress with an estimate of the time left. Safe on any thread. */
#pragma once

#include "core/common.h"

/* Prints "pythia: " and a line. */
void pt_console_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Shows nothing for a task that ends within a second or so. On a terminal it redraws one line, and
 * elsewhere prints a line now and then. What follows a colon in a task may change. */
PtProgress pt_console_progress(void);

/* Removes the progress line, if there is one. */
void pt_console_clear(void);

/* Hides notes and progress, but not errors. */
void pt_console_set_quiet(gboolean quiet);
gboolean pt_console_is_quiet(void);
