/* A PtLive that is fed by hand, with times in seconds from the start of 2024. */
#pragma once

#include "core/live/state.h"
#include "tests/series/collect.h"

#define START (G_GINT64_CONSTANT(1704067200) * PT_SECOND)
#define CONTEXT 40

typedef struct {
  PtLive *live;
  PtState *state;
  GPtrArray *windows;
  double now; /* when rows arrive, in real time */
} Stream;

/* A context of CONTEXT steps, and a window at every step. */
PtLiveOptions usual_options(void);

Stream *stream_new(const PtLiveOptions *options);
void stream_free(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

/* With the state folder "state", and the one setting "freq". NULL if that cannot be opened. */
Stream *stream_restore(const PtLiveOptions *options, const char *freq, GError **error);

/* A table with the columns "y" and "z". */
PtTable *table_new(void);
void table_add(PtTable *table, const char *id, double time, double y, double z);
void table_add_event(PtTable *table, const char *id, const char *text);

/* Feeds a table, which it takes, and writes the journal if there is one. */
gboolean stream_feed(Stream *stream, PtTable *table, GError **error);

/* One row, without "z". */
void stream_add(Stream *stream, const char *id, double time, double y);

/* A row a second with the value of `wave`, each arriving a second after the last. In real time, the
 * model keeps up. */
void stream_run(Stream *stream, const char *id, gint64 from, gint64 to);
double wave(gint64 time);

const PtWindow *last_window(const Stream *stream);
gint64 origin_of(const PtWindow *window);
guint64 count_of(const Stream *stream, PtCount count);
