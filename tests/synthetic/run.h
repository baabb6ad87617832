/* Running short pipelines, and comparing their windows. */
#pragma once

#include "core/series/window.h"

/* Every window that leaves the elements described. */
GPtrArray *run_windows(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Fails unless the element refuses to start, with `words` in its message. */
void assert_refused(const char *description, const char *words);

/* Missing values are equal to each other. */
gboolean same_values(const double *a, const double *b, int count);
gboolean same_windows(const GPtrArray *a, const GPtrArray *b);
