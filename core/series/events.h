/* An events file, read. */
#pragma once

#include "core/series/grid.h"
#include "core/series/records.h"

#define PT_ALWAYS G_MININT64
#define PT_NEVER G_MAXINT64

/* Times are on the clock of the series. */
typedef struct {
  char *text;         /* a GRefString */
  gint64 known;       /* or PT_ALWAYS */
  gboolean scheduled; /* the file gives a start or an end */
  gint64 start, end;  /* without them, `known` and PT_NEVER */
  double value;
  gint64 latest_end; /* of the scheduled events in its list so far, or PT_ALWAYS */
  guint64 serial;    /* from 1, of one that was added live */
} PtStatement;

typedef struct {
  GHashTable *lists; /* id -> GArray of PtStatement, in order; "" is for every series */
  guint count;
  gsize bytes;
} PtEvents;

PT_DECLARE_SHARED(PtEvents, pt_events)

/* `grid` is that of a series. If only one side has offsets, the grid must have a zone, unless both
 * are to be read as `one_clock`. */
PtEvents *pt_events_load(const char *path, const PtHeader *header, const PtGrid *grid,
                         gboolean one_clock, GError **error);

PtEvents *pt_events_new(void);

/* Adds one event, whose fields are those of a PtRemark. `serial` must rise from call to call. */
gboolean pt_events_add(PtEvents *events, const PtRecord *record, const PtGrid *grid, guint64 serial,
                       GError **error);

/* Removes the events that were added with a serial up to this one. */
void pt_events_forget(PtEvents *events, guint64 serial);

/* By the time known, then by text. */
int pt_statement_compare(gconstpointer a, gconstpointer b);
