/* Bytes to tables: CSV, JSON Lines or InfluxDB's line protocol, gzipped or not. */
#pragma once

#include "core/series/table.h"

typedef struct PtReader PtReader;

typedef enum {
  /* Malformed lines are counted and skipped, and rows with `text` are events. */
  PT_READ_LIVE = 1 << 0,
  /* A row is ready once its line ends. Otherwise rows wait for later ones to show how dates and
   * numbers are written. */
  PT_READ_PROMPTLY = 1 << 1,
} PtReadFlags;

/* `source` names the input in messages. */
PtReader *pt_reader_new(const char *source, const PtReadOptions *options, PtReadFlags flags);

/* From now on, a row without a time of its own gets this one, in microseconds since 1970, or
 * a microsecond more than the last such row. */
void pt_reader_set_arrival(PtReader *reader, gint64 arrival);

/* A chunk may end anywhere. */
gboolean pt_reader_feed(PtReader *reader, const char *bytes, gsize size, GError **error);

/* Ends the line in hand, as the end of a datagram does. */
gboolean pt_reader_end_line(PtReader *reader, GError **error);

gboolean pt_reader_finish(PtReader *reader, GError **error);

/* What was read since the last call, or NULL if that is fewer than `least` rows and events. The
 * header is the last table's, or has further columns after those. */
PtTable *pt_reader_take(PtReader *reader, guint least);

/* How many lines were skipped since the last call. `reason` gets the first one's, to be freed. */
guint pt_reader_take_skipped(PtReader *reader, char **reason);

void pt_reader_free(PtReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtReader, pt_reader_free)

/* A whole file, which may have no rows. */
PtTable *pt_read_table(const char *path, const PtReadOptions *options, GError **error);

/* A file that continues `history`. It is read with the same options, and may lack the ids. */
PtTable *pt_read_future(const char *path, const PtHeader *history, GError **error);
