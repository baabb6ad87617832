/* GDateTime allocates for each value and refuses dates without a time, so rows are read here. */
#include "core/series/time.h"

#include <math.h>

/* The calendar repeats every 400 years. Years are counted from March, which puts leap days last. */
#define ERA_DAYS 146097
#define DAYS_TO_1970 719468

#define LATEST (253402300800.0 * PT_SECOND)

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

static gboolean take(const char **text, const char *any_of) {
  gboolean found = **text && strchr(any_of, **text);
  *text += found;
  return found;
}

/* From `least` to `most` digits, or -1. */
static int take_digits(const char **text, int least, int most) {
  int value = 0, count = 0;
  for (; count < most && g_ascii_isdigit(**text); count++)
    value = value * 10 + *(*text)++ - '0';
  return count >= least ? value : -1;
}

static gboolean take_date(const char **text, gint64 *days) {
  PtDate date = {take_digits(text, 4, 4), 0, 1};
  gboolean marked = take(text, "-/");
  date.month = take_digits(text, marked ? 1 : 2, 2);
  if (marked ? take(text, "-/") : **text != '\0')
    date.day = take_digits(text, marked ? 1 : 2, 2);
  if (date.year < 0 || date.month < 1 || date.month > 12 || date.day < 1 ||
      (date.day > 28 && date.day > pt_days_in_month(date.year, date.month)))
    return FALSE;
  *days = pt_date_to_days(date);
  return TRUE;
}

static gboolean take_clock(const char **text, gint64 *clock) {
  int hour = take_digits(text, 1, 2);
  int minute = take(text, ":") || g_ascii_isdigit(**text) ? take_digits(text, 2, 2) : 0;
  int second = take(text, ":") || g_ascii_isdigit(**text) ? take_digits(text, 2, 2) : 0;
  *clock = hour * PT_HOUR + minute * PT_MINUTE + second * PT_SECOND;
  if (take(text, ".,"))
    for (gint64 unit = PT_SECOND / 10; g_ascii_isdigit(**text); unit /= 10)
      *clock += unit * (*(*text)++ - '0');
  return hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && *clock <= PT_DAY;
}

static gboolean take_zone(const char *text, PtTime *time) {
  take(&text, " ");
  if (!*text)
    return TRUE;
  time->notation = PT_NOTATION_UTC;
  if (g_ascii_strcasecmp(text, "Z") == 0 || g_ascii_strcasecmp(text, "UTC") == 0)
    return TRUE;
  int sign = *text == '-' ? -1 : 1;
  int hours = take(&text, "+-") ? take_digits(&text, 2, 2) : -1;
  int minutes = take(&text, ":") || *text ? take_digits(&text, 2, 2) : 0;
  time->notation = PT_NOTATION_OFFSET;
  time->offset = sign * (hours * 3600 + minutes * 60);
  time->time -= time->offset * PT_SECOND;
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && !*text;
}

static gboolean parse_iso(const char *text, PtTime *time) {
  gint64 days, clock;
  if (!take_date(&text, &days))
    return FALSE;
  *time = (PtTime){days * PT_DAY, 0, PT_NOTATION_DATE};
  if (!*text)
    return TRUE;
  if (!take(&text, "Tt ") || !take_clock(&text, &clock))
    return FALSE;
  *time = (PtTime){days * PT_DAY + clock, 0, PT_NOTATION_LOCAL};
  return take_zone(text, time);
}

/* Numbers from 1e8 on are epoch times, in the unit that puts them between 1973 and 5138. */
static PtTimeParser recognise(const char *text) {
  double number;
  PtTime time;
  if (!pt_parse_number(text, &number) ||
      (parse_iso(text, &time) && strncmp(text, "18", 2) >= 0 && strncmp(text, "22", 2) < 0))
    return (PtTimeParser){PT_TIMES_ISO, 0};
  if (!(fabs(number) >= 1e8))
    return (PtTimeParser){PT_TIMES_NUMBER, PT_SECOND};
  int thousands = (fabs(number) >= 1e11) + (fabs(number) >= 1e14) + (fabs(number) >= 1e17);
  return (PtTimeParser){PT_TIMES_EPOCH, PT_SECOND / pow(1000, thousands)};
}

gboolean pt_time_parse(PtTimeParser *parser, const char *text, PtTime *time) {
  if (parser->kind == PT_TIMES_UNSEEN)
    *parser = recognise(text);
  if (parser->kind == PT_TIMES_ISO)
    return parse_iso(text, time);
  double number;
  if (!pt_parse_number(text, &number) || !(fabs(number * parser->unit) < LATEST))
    return FALSE;
  *time = (PtTime){llround(number * parser->unit), 0,
                   parser->kind == PT_TIMES_EPOCH ? PT_NOTATION_UTC : PT_NOTATION_NUMBER};
  return TRUE;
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
