/* What signals mean to a pipeline that has no end of its own. */
#pragma once

#include <gst/gst.h>

/* Plays a pipeline that is READY, and returns the first message of its bus, or NULL if it cannot
 * start. SIGINT and SIGTERM end its stream, and a second one the process. SIGHUP makes the element
 * called "model" load its model again. */
GstMessage *pt_play_with_signals(GstElement *pipeline);
