/* Ordinary lines of CSV straight from a chunk into the table, in one pass over their bytes. */
#pragma once

#include "core/series/tabulator.h"

/* Adds rows for as long as each is what the layers of the reader would make of it without a remark.
 * Returns the bytes used, which are whole lines, and counts those in `line`. */
gsize pt_shortcut_add(PtTabulator *tabulator, char separator, const char *text, gsize size,
                      guint *line);
