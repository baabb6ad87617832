/* Times as files write them. */
#pragma once

#include "core/common.h"

#define PT_SECOND ((gint64)1000000)
#define PT_MINUTE (60 * PT_SECOND)
#define PT_HOUR (60 * PT_MINUTE)
#define PT_DAY (24 * PT_HOUR)

/* How times are written. Output keeps the input's. */
typedef enum {
  PT_NOTATION_NUMBER, /* not a date: a step number or a year, held as that many seconds */
  PT_NOTATION_DATE,
  PT_NOTATION_LOCAL,
  PT_NOTATION_UTC,
  PT_NOTATION_OFFSET,
} PtNotation;

typedef struct {
  gint64 time; /* microseconds since 1970; UTC if there is an offset */
  int offset;  /* seconds ahead of UTC */
  PtNotation notation;
} PtTime;

/* The notation that can write both, or FALSE if they cannot be put in order. */
gboolean pt_notation_merge(PtNotation *notation, PtNotation other);

void pt_time_append(GString *text, PtTime time);
char *pt_time_to_string(PtTime time);

/* The time that a clock on the spot shows. */
static inline gint64 pt_time_wall(PtTime time) {
  return time.time + time.offset * PT_SECOND;
}

typedef struct {
  gint64 year;
  int month, day; /* from 1 */
} PtDate;

PtDate pt_date_from_days(gint64 days);
gint64 pt_date_to_days(PtDate date);
int pt_days_in_month(gint64 year, int month);
gboolean pt_date_exists(PtDate date);

static inline gint64 pt_floor_divide(gint64 a, gint64 b) {
  return a / b - (a % b < 0);
}

static inline gint64 pt_floor_remainder(gint64 a, gint64 b) {
  return a - pt_floor_divide(a, b) * b;
}
