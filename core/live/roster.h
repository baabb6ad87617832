/* The sensors of a stream: by id, by when they were last heard, and by how long they have been due.
 */
#pragma once

#include "core/live/sensor.h"

typedef struct {
  GHashTable *by_id;
  GQueue newcomers, established; /* unsettled and settled; the longest silent comes first */
  GQueue due;
  gsize bytes, newcomer_bytes;
} PtRoster;

void pt_roster_init(PtRoster *roster);
void pt_roster_clear(PtRoster *roster);

static inline PtSensor *pt_roster_find(const PtRoster *roster, const char *id) {
  return g_hash_table_lookup(roster->by_id, id);
}

/* Takes `sensor`, in place of any other with its id. */
PtSensor *pt_roster_add(PtRoster *roster, PtSensor *sensor);
void pt_roster_remove(PtRoster *roster, const char *id);

/* Notes that a sensor has been heard, and may have changed. */
void pt_roster_touch(PtRoster *roster, PtSensor *sensor);

/* The sensor to forget next, or NULL if the roster is within its limits. */
PtSensor *pt_roster_find_excess(const PtRoster *roster, const PtLiveOptions *options);

/* Every sensor, borrowed: the established ones, then the newcomers. */
GPtrArray *pt_roster_list(const PtRoster *roster);

/* Puts a sensor at the back of the due ones. FALSE if it is among them already. */
gboolean pt_roster_make_due(PtRoster *roster, PtSensor *sensor);

/* The one that has been due longest, which no longer is; or NULL. */
PtSensor *pt_roster_take_due(PtRoster *roster);

/* For how many microseconds that one has been due, or 0. */
gint64 pt_roster_lag(const PtRoster *roster);
