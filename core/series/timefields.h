/* Which fields of a row make its time. */
#pragma once

#include "core/series/spread.h"

#define PT_MAX_TIME_FIELDS 6

/* One field; a date and a time of day; or a year, a month, a day and so on. */
typedef struct {
  int count; /* 0 if rows have no time of their own */
  int places[PT_MAX_TIME_FIELDS];
  char kinds[PT_MAX_TIME_FIELDS]; /* as in timefields.c */
  PtSpread spread;                /* columns whose names are the time, or the rest of it */
} PtTimeFields;

/* Decides from the names and the first rows, a list of PtTextRow. `named` is as in PtReadOptions.
 */
gboolean pt_time_fields_find(PtTimeFields *time, const PtTextRow *names, const GPtrArray *rows,
                             const char *named, const char *source, GError **error);

/* The text of a row's time, in `scratch` if need be. `column` is among the spread's, if any. */
const char *pt_time_fields_join(const PtTimeFields *time, const PtTextRow *row, guint column,
                                GString *scratch);

/* Whether the column at `place` is one of these, or only says the time again, or when its step
 * ends. */
gboolean pt_time_fields_cover(const PtTimeFields *time, const PtTextRow *names,
                              const GPtrArray *rows, int place);

/* The place of a name in the order of preference for times, or -1. */
int pt_time_name_rank(const char *name);

/* Whether a name has a word such as "date", "time" or "week". */
gboolean pt_is_time_name(const char *name);
