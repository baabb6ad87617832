/* One number as people write it: 1.234,5 and $1,234.50 and (12) and 21.5 °C. */
#pragma once

#include "core/series/numbers.h"

typedef struct {
  guint readings;   /* the set of PtDecimal under which it is a number */
  double values[3]; /* by PtDecimal */
  char mark;        /* '.' or ',' if there are two readings and they differ */
  char unit[PT_UNIT_BYTES];
} PtNumeral;

gboolean pt_numeral_read(const char *text, PtNumeral *numeral);

gboolean pt_is_currency(const char *unit);
