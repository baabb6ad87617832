/* Gathers windows into batches of the size that suits the model, and pushes them. */
#pragma once

#include "plugins/series/settings.h"

typedef struct {
  gpointer stage;
  PtLimits limits;
  GPtrArray *windows; /* NULL while there are none */
  gint64 rows, tokens;
} PtBatcher;

/* Takes `window`. TRUE if that fills the batch. */
gboolean pt_batcher_take(PtBatcher *batcher, PtWindow *window);

/* Takes `window`, and pushes the batch if that fills it. FALSE if downstream wants no more. */
gboolean pt_batcher_add(PtBatcher *batcher, PtWindow *window);

/* Pushes what there is. */
gboolean pt_batcher_flush(PtBatcher *batcher);

void pt_batcher_clear(PtBatcher *batcher);
