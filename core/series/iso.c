#include "core/series/iso.h"

static inline gboolean take(const char **text, char one, char other) {
  gboolean found = **text == one || **text == other;
  *text += found;
  return found;
}

static inline gboolean is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* From `least` to `most` digits, or -1. */
static inline int take_digits(const char **text, int least, int most) {
  int value = 0, count = 0;
  for (; count < most && is_digit(**text); count++)
    value = value * 10 + *(*text)++ - '0';
  return count >= least ? value : -1;
}

static gboolean take_date(const char **text, gint64 *days) {
  PtDate date = {take_digits(text, 4, 4), 0, 1};
  gboolean marked = take(text, '-', '/');
  date.month = take_digits(text, marked ? 1 : 2, 2);
  if (marked ? take(text, '-', '/') : **text != '\0')
    date.day = take_digits(text, marked ? 1 : 2, 2);
  if (date.year < 0 || !pt_date_exists(date))
    return FALSE;
  *days = pt_date_to_days(date);
  return TRUE;
}

gboolean pt_take_clock(const char **text, gint64 *clock) {
  int hour = take_digits(text, 1, 2);
  int minute = take(text, ':', ':') || is_digit(**text) ? take_digits(text, 2, 2) : 0;
  gboolean has_seconds = take(text, ':', ':') || is_digit(**text);
  int second = has_seconds ? take_digits(text, 2, 2) : 0;
  *clock = hour * PT_HOUR + minute * PT_MINUTE + second * PT_SECOND;
  if (has_seconds && **text && is_digit((*text)[1]) && take(text, '.', ','))
    for (gint64 unit = PT_SECOND / 10; is_digit(**text); unit /= 10)
      *clock += unit * (*(*text)++ - '0');
  return hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && *clock <= PT_DAY;
}

gboolean pt_take_offset(const char **text, PtTime *time) {
  int sign = **text == '-' ? -1 : 1;
  int hours = take(text, '+', '-') ? take_digits(text, 1, 2) : -1;
  int minutes = take(text, ':', ':') || is_digit(**text) ? take_digits(text, 2, 2) : 0;
  time->notation = PT_NOTATION_OFFSET;
  time->offset = sign * (hours * 3600 + minutes * 60);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

static inline int two_digits(const char *text) {
  return is_digit(text[0]) && is_digit(text[1]) ? 10 * text[0] + text[1] - 11 * '0' : -1;
}

/* Exactly "2024-01-31 18:00:00", which most files have, at several times the speed. */
static gboolean parse_usual(const char *text, PtTime *time) {
  static const char marks[] = " --T::";
  int parts[7];
#pragma GCC unroll 7
  for (int i = 0; i < 7; i++) {
    if (i > 1 && *text++ != marks[i - 1] && !(i == 4 && text[-1] == ' '))
      return FALSE;
    if ((parts[i] = two_digits(text)) < 0)
      return FALSE;
    text += 2;
  }
  PtDate date = {100 * parts[0] + parts[1], parts[2], parts[3]};
  if (text[*text == 'Z'] || parts[4] > 23 || parts[5] > 59 || parts[6] > 59 ||
      !pt_date_exists(date))
    return FALSE;
  gint64 seconds = ((pt_date_to_days(date) * 24 + parts[4]) * 60 + parts[5]) * 60 + parts[6];
  *time = (PtTime){seconds * PT_SECOND, 0, *text ? PT_NOTATION_UTC : PT_NOTATION_LOCAL};
  return TRUE;
}

gboolean pt_parse_iso(const char *text, PtTime *time) {
  gint64 days, clock;
  if (parse_usual(text, time))
    return TRUE;
  if (!take_date(&text, &days))
    return FALSE;
  *time = (PtTime){days * PT_DAY, 0, PT_NOTATION_DATE};
  if (!*text)
    return TRUE;
  if (!take(&text, 'T', ' ') || !pt_take_clock(&text, &clock))
    return FALSE;
  time->notation = PT_NOTATION_LOCAL;
  if (take(&text, 'Z', 'z'))
    time->notation = PT_NOTATION_UTC;
  else if (*text && !pt_take_offset(&text, time))
    return FALSE;
  time->time += clock - time->offset * PT_SECOND;
  return !*text;
}
