/* What leaves serieswindow in live mode: batches, figures and notes. All need the mode's lock. */
#pragma once

#include "plugins/series/livemode.h"

/* Asks the model for its limits, if it has never been asked or may have been replaced. */
void pt_live_mode_ask(PtLiveMode *mode, gboolean always);

/* The windows gathered so far, which may be none, as a batch. */
GstBuffer *pt_live_mode_take_batch(PtLiveMode *mode, gboolean with_arrivals);

void pt_live_mode_publish(PtLiveMode *mode);

/* The thread that, in real time, forecasts the due series. It takes the lock itself, and returns
 * one batch after `ending` is set, or when a push fails. */
gpointer pt_live_mode_push_due(gpointer mode);
