#include "core/series/time.h"

/* The calendar repeats every 400 years. Years are counted from March, which puts leap days last. */
#define ERA_DAYS 146097
#define DAYS_TO_1970 719468

gint64 pt_date_to_days(PtDate date) {
  gint64 year = date.year - (date.month < 3), of_era = pt_floor_remainder(year, 400);
  int of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return pt_floor_divide(year, 400) * ERA_DAYS + of_era * 365 + of_era / 4 - of_era / 100 +
         of_year - DAYS_TO_1970;
}

PtDate pt_date_from_days(gint64 days) {
  gint64 year = pt_floor_divide((days + DAYS_TO_1970) * 400, ERA_DAYS) + 1;
  while (pt_date_to_days((PtDate){year, 3, 1}) > days)
    year--;
  int of_year = (int)(days - pt_date_to_days((PtDate){year, 3, 1}));
  int month = (5 * of_year + 2) / 153;
  return (PtDate){year + (month > 9), (month + 2) % 12 + 1, of_year - (153 * month + 2) / 5 + 1};
}

int pt_days_in_month(gint64 year, int month) {
  return (int)(pt_date_to_days((PtDate){year + month / 12, month % 12 + 1, 1}) -
               pt_date_to_days((PtDate){year, month, 1}));
}

gboolean pt_date_exists(PtDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         (date.day <= 28 || date.day <= pt_days_in_month(date.year, date.month));
}

gboolean pt_notation_merge(PtNotation *notation, PtNotation other) {
  PtNotation low = MIN(*notation, other), high = MAX(*notation, other);
  if (low != high &&
      (low == PT_NOTATION_NUMBER || (low < PT_NOTATION_UTC && high >= PT_NOTATION_UTC)))
    return FALSE;
  *notation = high;
  return TRUE;
}

static void append_fraction(GString *text, gint64 microseconds) {
  if (microseconds % 1000 != 0)
    g_string_append_printf(text, ".%06d", (int)microseconds);
  else if (microseconds != 0)
    g_string_append_printf(text, ".%03d", (int)microseconds / 1000);
}

void pt_time_append(GString *text, PtTime time) {
  gint64 wall = pt_time_wall(time), clock = pt_floor_remainder(wall, PT_DAY);
  char part[64];
  if (time.notation == PT_NOTATION_NUMBER) {
    g_string_append(text, g_ascii_formatd(part, sizeof part, "%.15g", (double)wall / PT_SECOND));
    return;
  }
  PtDate date = pt_date_from_days(pt_floor_divide(wall, PT_DAY));
  gboolean day_only = time.notation == PT_NOTATION_DATE && clock == 0;
  g_snprintf(part, sizeof part, "%04d-%02d-%02dT%02d:%02d:%02d", (int)date.year, date.month,
             date.day, (int)(clock / PT_HOUR), (int)(clock / PT_MINUTE % 60),
             (int)(clock / PT_SECOND % 60));
  g_string_append_len(text, part, day_only ? strchr(part, 'T') - part : -1);
  append_fraction(text, clock % PT_SECOND);
  if (time.notation == PT_NOTATION_UTC)
    g_string_append_c(text, 'Z');
  else if (time.notation == PT_NOTATION_OFFSET)
    g_string_append_printf(text, "%c%02d:%02d", time.offset < 0 ? '-' : '+',
                           ABS(time.offset) / 3600, ABS(time.offset) / 60 % 60);
}

char *pt_time_to_string(PtTime time) {
  GString *text = g_string_new(NULL);
  pt_time_append(text, time);
  return g_string_free(text, FALSE);
}
