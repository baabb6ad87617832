#include "core/series/spread.h"

#include "core/series/timecolumn.h"

#define LEAST_COLUMNS 3
#define LONGEST_YEAR_STEP 10

/* As in "H1" and "hour 24", or -1. */
static int hour_named(const char *name) {
  PT_STATIC_REGEX(shape, "^(h|he|hr|hour)[ _]?[0-2]?\\d$");
  return g_regex_match(shape, name, 0, NULL)
             ? (int)g_ascii_strtoll(strpbrk(name, G_CSET_DIGITS), NULL, 10)
             : -1;
}

static PtSpreadKind kind_of(const char *name) {
  PT_STATIC_REGEX(year, "^((1[789]|2[01])\\d\\d( \\[YR\\d+\\])?|(d_|(day|week)[ _]?)\\d{1,6})$");
  PT_STATIC_REGEX(quarter, "^Q[1-4]$");
  if (g_regex_match(year, name, 0, NULL))
    return PT_SPREAD_YEARS;
  if (pt_month_named(name, strlen(name)) || g_regex_match(quarter, name, 0, NULL))
    return PT_SPREAD_MONTHS;
  if (pt_looks_like_clock(name, NULL) || hour_named(name) >= 0)
    return PT_SPREAD_CLOCKS;
  return pt_looks_like_date(name) ? PT_SPREAD_DATES : PT_SPREAD_NONE;
}

/* Hours that are counted from 1 start at midnight too. A day that ends with 0:00 means 24:00. */
static char *label_clock(const char *name, const char *first, gboolean last) {
  gsize length = 0;
  if (!pt_looks_like_clock(name, &length))
    return g_strdup_printf("%d:00", hour_named(name) - (hour_named(first) == 1));
  return last && !name[strspn(name, "0:")] ? g_strdup("24:00") : g_strndup(name, length);
}

static char *first_number(const char *name) {
  name = strpbrk(name, G_CSET_DIGITS);
  return g_strndup(name, strspn(name, G_CSET_DIGITS));
}

static gint64 value_at(const PtSpread *spread, guint i) {
  return g_ascii_strtoll(spread->labels->pdata[i], NULL, 10);
}

/* Years follow closely, unlike the numbers of sensors. Hours that are only numbered fill a day. */
static gboolean is_sequence(const PtSpread *spread, const char *first) {
  if (spread->kind == PT_SPREAD_CLOCKS && hour_named(first) >= 0)
    return spread->places->len == 24 && value_at(spread, 0) == 0 && value_at(spread, 23) == 23;
  for (guint i = 1; spread->kind == PT_SPREAD_YEARS && i < spread->places->len; i++) {
    gint64 step = value_at(spread, i) - value_at(spread, i - 1);
    if (ABS(step) > LONGEST_YEAR_STEP || step * (value_at(spread, 1) - value_at(spread, 0)) <= 0)
      return FALSE;
  }
  return TRUE;
}

PtSpread pt_spread_find(const PtTextRow *names) {
  PtSpread spread = {PT_SPREAD_NONE, g_array_new(FALSE, FALSE, sizeof(int)),
                     g_ptr_array_new_with_free_func(g_free)};
  g_autofree PtSpreadKind *kinds = g_new0(PtSpreadKind, names->count);
  guint counts[PT_SPREAD_MONTHS + 1] = {0};
  for (guint i = 0; i < names->count; i++) {
    PtSpreadKind kind = kinds[i] = kind_of(names->fields[i]);
    if (kind && ++counts[kind] >= LEAST_COLUMNS && counts[kind] > counts[spread.kind])
      spread.kind = kind;
  }
  const char *first = NULL;
  for (int i = 0; spread.kind && i < (int)names->count; i++) {
    const char *name = names->fields[i];
    if (kinds[i] != spread.kind)
      continue;
    first = first ? first : name;
    gboolean last = g_array_append_val(spread.places, i)->len == counts[spread.kind];
    g_ptr_array_add(spread.labels, spread.kind == PT_SPREAD_CLOCKS  ? label_clock(name, first, last)
                                   : spread.kind == PT_SPREAD_YEARS ? first_number(name)
                                                                    : g_strdup(name));
  }
  if (first && !is_sequence(&spread, first))
    pt_spread_reset(&spread);
  return spread;
}

void pt_spread_reset(PtSpread *spread) {
  spread->kind = PT_SPREAD_NONE;
  g_array_set_size(spread->places, 0);
  g_ptr_array_set_size(spread->labels, 0);
}

void pt_spread_clear(PtSpread *spread) {
  g_clear_pointer(&spread->places, g_array_unref);
  g_clear_pointer(&spread->labels, g_ptr_array_unref);
}
