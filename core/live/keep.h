/* Files that other stages keep in a state folder, beside the journal. Each is replaced whole. */
#pragma once

#include "core/live/pack.h"

/* `contents` is NULL if nothing has been saved under `name`. */
gboolean pt_keep_load(const char *folder, const char *name, GBytes **contents, GError **error);

/* After a crash the file is either as it was or complete. The folder's lock belongs to
 * serieswindow, so a stage saves only once a batch has reached it. */
gboolean pt_keep_save(const char *folder, const char *name, const GByteArray *contents,
                      GError **error);
