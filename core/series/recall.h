/* Which events a window sees. This is the one place that keeps later news from earlier origins. */
#pragma once

#include "core/series/cut.h"
#include "core/series/events.h"

typedef struct {
  const PtStatement *statement;
  PtEvent event; /* borrows the statement's text */
} PtRecalled;

/* PtRecalled, oldest first: at most `most` of the events known at the origin. Those that apply to
 * the horizon are kept first, and then the newest. */
GArray *pt_recall_events(const PtEvents *events, const PtFrame *frame, const PtCut *cut, int most);
