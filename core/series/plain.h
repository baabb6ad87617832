/* The fields of events, rewritten so that pt_time_parse() and pt_parse_number() read them. */
#pragma once

#include "core/series/numbers.h"
#include "core/series/table.h"
#include "core/series/timecolumn.h"

/* Each returns a new text: "" for one that is missing, and a copy of one that cannot be read. If
 * that is for want of an option, `fault` says so; otherwise it is NULL. */
char *pt_plain_time(PtTimeColumn *column, const char *text, const char **fault);
char *pt_plain_number(PtNumberStyle *style, PtNumberColumn *column, const char *text,
                      const char **fault);

/* Adds a PtRemark. `times` and `style` hold what the stream has shown so far. */
void pt_table_add_event(PtTable *table, const char *id, const char *const *fields, guint line,
                        PtTimeColumn times, PtNumberStyle style);

/* The cell for a text of that kind, and for `value` if it is a number. */
double pt_table_cell(PtTable *table, PtCellKind kind, const char *text, double value);
