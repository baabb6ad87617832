/* The times of one column, which between them show how they are written. */
#pragma once

#include "core/series/dates.h"

typedef struct {
  /* What is known beforehand. */
  PtDateOrder order, fallback; /* the second serves if the column never shows one */
  PtTimeUnit unit;             /* as given */
  gboolean decimal_comma;
  enum { PT_NAMED_OTHER, PT_NAMED_TIMESTAMP, PT_NAMED_DATE } name;
  PtTime zone; /* the offset and notation of times that state none, if the name gives them */

  guint excluded;      /* a set of PT_ORDER_BIT() */
  PtSpelling open;     /* a date that depends on the order; without `orders` if there was none */
  PtSpelling previous; /* likewise, the last that had a short year */
  gboolean dotted;     /* as in 31.01.2024 */
  gint64 latest;       /* the last time read in a named zone */

  guint numbers, compact; /* how many times were numbers, and also dates such as 20240131 */
  double least, most;     /* of their sizes */
  gboolean settled;       /* a number has been read, and these no longer change */
} PtTimeColumn;

/* `name` may be NULL. If the options are `inherited` from another file, their order is the
 * fallback. */
PtTimeColumn pt_time_column(const PtReadOptions *options, const char *name, gboolean inherited);

/* Learns from a time, ahead of reading it. */
void pt_time_column_observe(PtTimeColumn *column, const char *text);

/* Whether the order of day and month matters to an observed time, and is still unknown. */
gboolean pt_time_column_is_open(const PtTimeColumn *column);

/* Observation is over, and reading starts again from the first time observed. */
void pt_time_column_rewind(PtTimeColumn *column);

/* NULL, or what is wrong with the text, to follow its name in a sentence. */
const char *pt_time_column_read(PtTimeColumn *column, const char *text, PtTime *time);

/* Whether such a fault is no more than the want of an option. */
gboolean pt_time_fault_needs_option(const char *fault);

/* The order that the column has shown or been given, if any. */
PtDateOrder pt_time_column_order(const PtTimeColumn *column);

/* The unit that was given, or that holds for the files that go with this one. */
PtTimeUnit pt_time_column_unit(const PtTimeColumn *column);

/* Reads a time on its own, unless its order of day and month is open. */
gboolean pt_time_parse(const char *text, PtTimeUnit unit, PtTime *time);

/* Whether it is written as a date, be it one that does not exist. A number never is. */
gboolean pt_looks_like_date(const char *text);

/* Whether it is a number large enough to count from 1970. */
gboolean pt_looks_like_epoch(const char *text);

/* Whether it is a time of day such as 18:00 or 6:00 PM, or a range of them. `length` may be NULL,
 * and gets that of the first. */
gboolean pt_looks_like_clock(const char *text, gsize *length);
