/* Which columns of a table are forecast, and which inform the forecast. */
#pragma once

#include "core/series/table.h"

#include <math.h>

/* Lists such as "a,b", or NULL for the default. */
typedef struct {
  const char *targets;
  const char *covariates; /* or "none" */
  const char *known;
  const char *counters; /* or "auto" to find them; NULL is "none" */
} PtColumnOptions;

typedef enum { PT_ROLE_UNUSED, PT_ROLE_TARGET, PT_ROLE_PAST, PT_ROLE_KNOWN } PtRole;

typedef struct {
  int index; /* in the table */
  PtRole role;
  int categories; /* 0 for a column of numbers */
  enum { PT_COUNTER_NEVER, PT_COUNTER_IF_RISING, PT_COUNTER_ALWAYS } counter;
} PtColumn;

/* The names in a list of columns. One that has commas may stand alone. */
GStrv pt_split_names(const PtHeader *header, const char *list);

/* Whether a column of this name numbers things, rather than measuring them. */
gboolean pt_is_key_name(const char *name);

/* Whether the file has a row only where a value changed, as Home Assistant's history does. */
static inline gboolean pt_lists_changes(const PtHeader *header) {
  return header->time_column && g_ascii_strcasecmp(header->time_column, "last_changed") == 0;
}

/* Missing cells are equal to each other. */
static inline gboolean pt_cells_equal(double a, double b) {
  return a == b || (isnan(a) && isnan(b) && pt_cell_label(a) == pt_cell_label(b));
}

/* The PtColumn in use: targets, then past covariates, then known ones. Columns named in `ahead`
 * are known.
 *
 * The cells of a categorical column are rewritten as numbers. Among the first `history_rows` rows
 * the categories, in sorted order, get 0 to categories - 2; those seen only later get `categories`.
 * categories - 1 is left for missing cells, which stay NaN. */
GArray *pt_choose_columns(PtTable *table, guint history_rows, char *const *ahead,
                          const PtColumnOptions *options, GError **error);
