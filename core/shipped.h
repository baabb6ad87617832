/* What comes with this library, wherever that has been built, installed or moved to. */
#pragma once

#include <glib.h>

/* The real path of a file or folder, or NULL if it is missing. Both arguments are relative to the
 * library's folder. */
char *pt_find_shipped(const char *installed, const char *built);
