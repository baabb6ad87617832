/* One date or time as people write it, before the order of its numbers is known. */
#pragma once

#include "core/series/options.h"
#include "core/series/time.h"

#define PT_ORDER_BIT(order) (1u << (order))
#define PT_ANY_ORDER \
  (PT_ORDER_BIT(PT_ORDER_DMY) | PT_ORDER_BIT(PT_ORDER_MDY) | PT_ORDER_BIT(PT_ORDER_YMD))

typedef struct {
  guint orders;        /* a set of PT_ORDER_BIT(): those in which it is a date */
  gint64 days[4];      /* since 1970, by PtDateOrder */
  gboolean short_year; /* of two digits, so from 1940 to 2039 */
  int lone_month;      /* of one such as Jan-24, whose number may be a day after all */
  int first, last;     /* of its three numbers, if their order matters */
  PtTime clock;        /* the time if the date were 1970-01-01 */
  char zone[40];       /* a name such as Europe/Berlin that stands in for an offset, or "" */
} PtSpelling;

/* A date whose order does not matter is the same in PT_ANY_ORDER. */
gboolean pt_spelling_read(const char *text, PtSpelling *spelling);

/* The time in any of `orders`; FALSE if they disagree. */
gboolean pt_spelling_time(const PtSpelling *spelling, guint orders, PtTime *time);

/* From 1, for the name of a month or three or more of its first letters; else 0. */
int pt_month_named(const char *name, gsize length);

/* Sets the notation and the offset of `time` from a name such as "Z" or "CEST". */
gboolean pt_zone_abbreviated(const char *name, gsize length, PtTime *time);
