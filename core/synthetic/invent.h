/* Invented events: a text, a span, and an effect on the targets in that span. */
#pragma once

#include "core/series/window.h"
#include "core/synthetic/phrases.h"

typedef struct {
  const PtPhrases *phrases;
  PtWording wording;
  double past; /* the share of events that start in the history */
  int most;    /* events in a window */
} PtInventor;

/* Adds events to a window that is not shared yet, and moves its targets to match. */
void pt_invent_events(const PtInventor *inventor, PtWindow *window, GRand *random);
