/* The payloads of a message broker to tables. */
#pragma once

#include "core/series/table.h"

typedef struct PtMessages PtMessages;

typedef struct {
  const char *topic;
  const char *payload; /* a bare value, JSON or lines of line protocol */
  gsize size;
  gint64 arrival; /* microseconds since 1970: the time of rows that state none with an offset */
  gboolean stale; /* such rows are left out instead, as those of a retained message must be */
} PtMessage;

PtMessages *pt_messages_new(const PtReadOptions *options);

/* A malformed message is an error and leaves no rows; the next may follow. A row's id is the topic,
 * then any series of the line protocol or the keys that the options name. A bare value is in the
 * column "value". */
gboolean pt_messages_add(PtMessages *messages, const PtMessage *message, GError **error);

/* Whether to take the table before adding more: the next message's keys might not fit beside those
 * of the others. */
gboolean pt_messages_is_full(const PtMessages *messages);

/* The rows and events since the last call, or NULL. Its columns need not be the last table's. */
PtTable *pt_messages_take(PtMessages *messages);

void pt_messages_free(PtMessages *messages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtMessages, pt_messages_free)
