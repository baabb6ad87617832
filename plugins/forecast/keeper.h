/* What forecastcalibrate and forecastalert share: limits on the series that they remember, and a
 * file in the state folder. */
#pragma once

#include "core/watch/ledger.h"
#include "plugins/base/stage.h"

typedef struct {
  char *folder; /* NULL keeps nothing */
  PtLedgerLimits limits;
  gint64 changed; /* when it first differed from its file, in monotonic time; or 0 */
  gsize size;     /* of the file */
} PtKeeper;

/* clang-format off */

/* For a struct with a PtKeeper in `keeper`. */
#define PT_KEEPER_PROPERTIES(Type) \
  {"state", PT_STRING, offsetof(Type, keeper.folder), \
   .blurb = "A folder in which what is known of each series survives a restart"}, \
  {"max-series", PT_INTEGER, offsetof(Type, keeper.limits.entries), "1000000", \
   "The most targets to remember; the one unused for longest makes way", 1, G_MAXINT, NULL}, \
  {"memory", PT_INTEGER, offsetof(Type, keeper.limits.memory), "256", \
   "The most MiB to remember them in", 1, 3072, NULL}

/* clang-format on */

typedef struct {
  const char *name;
  int version;
  int seconds; /* that a change may wait to be saved; a large file waits longer */
  void (*pack)(GByteArray *bytes, gconstpointer contents);
  void (*unpack)(PtUnpack *unpack, gpointer contents);
} PtKeptFile;

/* Leaves `contents` as they are if nothing was saved. */
gboolean pt_keeper_load(PtKeeper *keeper, const PtKeptFile *file, gpointer contents,
                        GError **error);

/* Notes a change. */
void pt_keeper_touch(PtKeeper *keeper);

/* Saves changes that have waited long enough or, at the `end`, all. */
gboolean pt_keeper_save(PtKeeper *keeper, const PtKeptFile *file, gconstpointer contents,
                        gboolean end, GError **error);
