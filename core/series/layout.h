/* Which fields of a row are its time, its ids and its cells. */
#pragma once

#include "core/series/table.h"
#include "core/series/timefields.h"

typedef struct {
  const char *source; /* the file's name, for messages */
  const PtReadOptions *options;
  gboolean lenient; /* the file may lack the named time or all of the named ids */
  gboolean events;  /* rows may be events */
} PtRowLayoutOptions;

typedef struct {
  PtTimeFields time;
  GArray *ids;                /* int: places among the fields */
  GArray *cells;              /* likewise; in a wide layout, none */
  int event[PT_EVENT_FIELDS]; /* likewise, or -1 */
  guint n_names;              /* how many have been placed */
} PtRowLayout;

/* Decides from the names and the first rows, a list of PtTextRow. */
gboolean pt_row_layout_init(PtRowLayout *layout, const PtTextRow *names, const GPtrArray *rows,
                            const PtRowLayoutOptions *options, GError **error);

/* Places the names that have come since. */
void pt_row_layout_extend(PtRowLayout *layout, const PtTextRow *names,
                          const PtRowLayoutOptions *options);

PtHeader *pt_row_layout_header(const PtRowLayout *layout, const PtTextRow *names,
                               const PtRowLayoutOptions *options);

void pt_row_layout_clear(PtRowLayout *layout);

/* The fields at the places `ids`, joined by slashes, with any of their own escaped. It may lie in
 * `scratch`. */
const char *pt_join_ids(const PtTextRow *row, const GArray *ids, GString *scratch);
