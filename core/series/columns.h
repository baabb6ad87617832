/* Which columns of a table are forecast, and which inform the forecast. */
#pragma once

#include "core/series/table.h"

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
} PtColumn;

/* The PtColumn in use: targets, then past covariates, then known ones. Columns named in `ahead`,
 * which may be NULL, are known.
 *
 * The cells of a categorical column are rewritten as numbers. Among the first `history_rows` rows
 * the categories, in sorted order, get 0 to categories - 2; those seen only later get `categories`.
 * categories - 1 is left for missing cells, which stay NaN. */
GArray *pt_choose_columns(PtTable *table, guint history_rows, char *const *ahead,
                          const PtColumnOptions *options, GError **error);
