/* Which fields of a record are its time, its ids and its cells. */
#pragma once

#include "core/series/table.h"

typedef struct {
  const char *source;    /* the file's name, for messages */
  const char *time;      /* the time column, or NULL to find it */
  const char *ids;       /* "a,b", "none", or NULL to find them */
  gboolean ids_optional; /* the file may lack the named ids altogether */
} PtLayoutOptions;

typedef struct {
  PtHeader *header;
  int time;    /* a field's position, or -1 */
  GArray *ids; /* int, likewise */
  GArray *cells;
} PtLayout;

/* Decides from the column names and the first record, which is NULL in a file without rows. */
gboolean pt_layout_init(PtLayout *layout, char *const *names, char *const *first,
                        const PtLayoutOptions *options, GError **error);
void pt_layout_clear(PtLayout *layout);

/* Sets `id` to the fields at the positions `ids`, joined by slashes, with any of their own escaped.
 */
void pt_join_ids(GString *id, char *const *fields, const GArray *ids);
