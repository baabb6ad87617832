/* serieswindow's live mode: a PtLive, its state folder and, in real time, the thread that pushes.
 */
#pragma once

#include "core/live/state.h"
#include "plugins/series/batcher.h"

typedef struct {
  gboolean realtime;
  int latency, max_series, memory;
  char *history, *state, *shard;
  PtReadOptions reading; /* of the history */
} PtLiveSettings;

/* clang-format off */

/* For a struct with PtLiveSettings in `live`. */
#define PT_LIVE_PROPERTIES(Type) \
  {"realtime", PT_BOOLEAN, offsetof(Type, live.realtime), \
   .blurb = "In live mode, never make samples wait for the model; skip forecasts instead"}, \
  {"latency", PT_INTEGER, offsetof(Type, live.latency), "20", \
   "In real time, the milliseconds that a due series waits for others to join its batch", \
   0, 3600000, NULL}, \
  {"history", PT_STRING, offsetof(Type, live.history), \
   .blurb = "In live mode, a file with the past of the series"}, \
  {"history-time", PT_STRING, offsetof(Type, live.reading.time), \
   .blurb = "Its time column; by default, found by its name or its values"}, \
  {"history-id", PT_STRING, offsetof(Type, live.reading.ids), \
   .blurb = "Its columns that tell series apart; by default, found by name"}, \
  {"state", PT_STRING, offsetof(Type, live.state), \
   .blurb = "In live mode, a folder where histories and events survive a restart"}, \
  {"shard", PT_STRING, offsetof(Type, live.shard), \
   .blurb = "In live mode, which share of the series to take, as i/N with i from 0"}, \
  {"max-series", PT_INTEGER, offsetof(Type, live.max_series), "100000", \
   "In live mode, the most series to keep; the longest silent are forgotten", 1, G_MAXINT, NULL}, \
  {"memory", PT_INTEGER, offsetof(Type, live.memory), "2048", \
   "Likewise, the most MiB that their histories take", 1, G_MAXINT, NULL}

/* clang-format on */

typedef struct {
  gpointer stage;
  const PtLiveSettings *settings;
  PtLiveOptions options;
  int batch_size;

  GMutex writing; /* keeps the journal's blocks in order; taken before `lock` */
  GMutex lock;    /* guards the rest; in real time it is not held while pushing or writing */
  GCond changed;
  int queueing; /* atomic: threads that wait for `lock` with samples, to which the pusher gives way
                 */
  PtLive *live; /* NULL between streams */
  PtState *state;
  PtBatcher batcher;
  gboolean checked_file, checked_feed; /* whether the model reads their events */
  gboolean events_ended;

  GThread *pusher;
  gboolean ending;
  GstFlowReturn flow; /* of its last push */

  guint64 published[PT_COUNTS];
  gboolean has_published;
  gint64 notes_until, lag_noted; /* monotonic times that ration notes */
} PtLiveMode;

/* Restores and preloads. `settings` and the strings of `options` are borrowed for its life. */
PtLiveMode *pt_live_mode_new(gpointer stage, const PtLiveSettings *settings,
                             const PtLiveOptions *options, int batch_size, GError **error);
void pt_live_mode_free(PtLiveMode *mode);

/* These follow the callbacks of a PtStageInfo. */
gboolean pt_live_mode_begin(PtLiveMode *mode, GError **error);
gboolean pt_live_mode_process(PtLiveMode *mode, GstBuffer *batch, GError **error);
gboolean pt_live_mode_process_events(PtLiveMode *mode, GstBuffer *batch, GError **error);
gboolean pt_live_mode_finish(PtLiveMode *mode, GError **error);
gboolean pt_live_mode_answer(PtLiveMode *mode, GstStructure *question);
void pt_live_mode_reset(PtLiveMode *mode);
