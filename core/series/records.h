/* Files that say things about the series of a table, each record by an id. */
#pragma once

#include "core/series/table.h"

typedef struct {
  const char *path;
  guint line;
  const char *id; /* empty for every series */
  const char **
      fields; /* of the wanted columns, as plain.h writes them; empty for one that the file lacks */
} PtRecord;

typedef gboolean (*PtRecordReader)(gpointer data, const PtRecord *record, GError **error);

/* Only the first of the `wanted` columns must be there. "id" and "timestamp" may also go by the
 * names that they have in `header`. The file is read with its options, and may have no rows. */
gboolean pt_read_records(const char *path, const PtHeader *header, const char *const *wanted,
                         PtRecordReader read, gpointer data, GError **error);
