/* Digits with at most one mark, which is nearly every cell. Inline, since reading is mostly this.
 */
#pragma once

#include "core/common.h"

#include <float.h>

typedef struct {
  const char *end;
  guint64 digits;
  int whole, decimals; /* how many come before and after the mark */
  gboolean negative;
  gboolean open; /* as 1.234 is: the mark may be one of thousands */
} PtDigits;

static inline const char *pt_digits_take(const char *at, guint64 *digits) {
  for (guint digit; (digit = (guchar)*at - '0') < 10; at++)
    *digits = 10 * *digits + digit;
  return at;
}

/* Stops at the first character that does not belong. FALSE if there is no digit, or too many. */
static inline gboolean pt_digits_scan(const char *text, char mark, PtDigits *scan) {
  guint64 digits = 0;
  const char *start = text + (*text == '-'), *point = pt_digits_take(start, &digits), *end = point;
  if (*point == mark)
    end = pt_digits_take(point + 1, &digits);
  int whole = (int)(point - start), decimals = (int)(end - point) - (end > point);
  *scan = (PtDigits){end,      digits,       whole,
                     decimals, start > text, decimals == 3 && whole <= 3 && *start != '0'};
  return whole > 0 && end != point + 1 && whole + decimals <= 19;
}

/* Rounds as strtod() does, or is FALSE. One division of exact doubles rounds correctly. So does a
 * wider one, unless it lands halfway between two doubles. */
static inline gboolean pt_digits_value(const PtDigits *scan, double *value) {
  static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  double divisor = powers[scan->decimals] * (1 - 2 * scan->negative);
  if (scan->whole + scan->decimals <= DBL_DIG) {
    *value = (double)(gint64)scan->digits / divisor;
    return TRUE;
  }
  long double wide = (long double)scan->digits / divisor;
  *value = (double)(wide * (1 + 2 * LDBL_EPSILON));
  return *value == (double)(wide * (1 - 2 * LDBL_EPSILON));
}
