/* Windows from an endless stream of rows and events. What comes out of a replay does not depend on
 * how they are grouped into tables. It is for one thread at a time. */
#pragma once

#include "core/live/news.h"
#include "core/live/roster.h"

/* Takes `window`. Returning FALSE, with or without an error, stops the call that cut it. */
typedef gboolean (*PtWindowFunc)(gpointer data, PtWindow *window, GError **error);

typedef struct {
  PtIntake intake;
  PtRoster roster;
  PtNews news;
  PtWindowFunc emit; /* in a replay, is given every window as it falls due */
  gpointer data;

  GByteArray *log;  /* if not NULL, gets the entries (entries.h) that repeat each change */
  guint generation; /* of the file that they go to */

  PtHeader *header;   /* of the latest table */
  PtReading *reading; /* the latest, with room for any; `has_time` once there has been one */
  gboolean has_time, described;
  GError *fault;  /* why a sensor last failed to settle */
  char *lists[3]; /* with outcomes: the targets, covariates and known ones, once picked */
} PtLive;

/* The strings of `options` are borrowed for its life. The model's limits in `intake.options` may be
 * changed between calls. */
PtLive *pt_live_new(const PtLiveOptions *options, PtWindowFunc emit, gpointer data);
void pt_live_free(PtLive *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtLive, pt_live_free)

/* Gives a history to each series of `rows` that has none. Its first origin is its last step. */
gboolean pt_live_preload(PtLive *live, const PtTable *rows, GError **error);

/* Follows restoring and preloading. In real time, it makes every series due. */
gboolean pt_live_begin(PtLive *live, GError **error);

/* Takes the rows and events of a table. In real time, `heard` is when they arrived, in microseconds
 * since 1970; else it is 0. Only with outcomes can a fault in one series make it fail. */
gboolean pt_live_feed(PtLive *live, const PtTable *rows, gint64 heard, GError **error);

/* Takes only the events. */
void pt_live_hear(PtLive *live, const PtTable *table);

/* Ends a replay, with the windows that were waiting to see whether more would come. */
gboolean pt_live_finish(PtLive *live, GError **error);

/* In real time: the newest window of the series that has been due longest, or NULL. */
PtWindow *pt_live_take(PtLive *live);
