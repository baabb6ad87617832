/* Windows from an endless stream of rows, of which only a tail is kept for each series. What comes
 * out does not depend on how the rows are grouped into tables. */
#pragma once

#include "core/series/annotations.h"

typedef struct {
  PtFrameOptions frame;
  PtAnnotationOptions annotations;
  PtSpan stride; /* by default, the horizon */
  gboolean outcomes;
} PtLiveOptions;

typedef struct PtLive PtLive;

/* The strings of `options` are borrowed for its life. */
PtLive *pt_live_new(const PtLiveOptions *options);
void pt_live_free(PtLive *live);

/* Adds to `windows` those that the rows complete. */
gboolean pt_live_feed(PtLive *live, const PtTable *rows, GPtrArray *windows, GError **error);

/* The same for those that were waiting to see whether more would come. */
gboolean pt_live_finish(PtLive *live, GPtrArray *windows, GError **error);

/* NULL until a series has had enough rows to be understood. */
const PtAnnotations *pt_live_annotations(const PtLive *live);

/* How many rows are being kept. */
gsize pt_live_count_rows(const PtLive *live);
