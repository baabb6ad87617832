#include "core/series/step.h"

#include <math.h>

#define FIXED(length) \
  { PT_UNIT_MICROSECONDS, length }
#define SECONDS(count) FIXED(PT_SECOND *(count))
#define MINUTES(count) FIXED(PT_MINUTE *(count))
#define HOURS(count) FIXED(PT_HOUR *(count))
#define MONTHS(count) \
  { PT_UNIT_MONTHS, count }
#define MONTH_LENGTH (30.436875 * PT_DAY)
#define LONGEST (12000 * MONTH_LENGTH)

/* The first spelling is the short one printed, and the last the long one. Capitals are pandas's. */
static const struct {
  PtStep step;
  const char *spellings;
} units[] = {
    {MONTHS(12), "y Y A YS YE year years"},
    {MONTHS(3), "q Q QS QE quarter quarters"},
    {MONTHS(1), "mo M MS ME month months"},
    {{PT_UNIT_BUSINESS_DAYS, 1}, "b B workday workdays"},
    {FIXED(7 * PT_DAY), "w W week weeks"},
    {FIXED(PT_DAY), "d D day days"},
    {FIXED(PT_HOUR), "h H hour hours"},
    {FIXED(PT_MINUTE), "min m T minute minutes"},
    {FIXED(PT_SECOND), "s S sec second seconds"},
    {FIXED(1000), "ms millisecond milliseconds"},
    {FIXED(1), "us microsecond microseconds"},
};

/* clang-format off */
static const PtStep round_steps[] = {
    FIXED(1000), FIXED(2000), FIXED(5000), FIXED(10000), FIXED(20000), FIXED(50000),
    FIXED(100000), FIXED(200000), FIXED(250000), FIXED(500000),
    SECONDS(1), SECONDS(2), SECONDS(3), SECONDS(5), SECONDS(10), SECONDS(15), SECONDS(20), SECONDS(30),
    MINUTES(1), MINUTES(2), MINUTES(3), MINUTES(5), MINUTES(10), MINUTES(15), MINUTES(20), MINUTES(30),
    HOURS(1), HOURS(2), HOURS(3), HOURS(4), HOURS(6), HOURS(8), HOURS(12), HOURS(24), HOURS(168),
    MONTHS(1), MONTHS(3), MONTHS(12),
};
/* clang-format on */

double pt_step_length(PtStep step) {
  const double lengths[] = {1, 1.4 * PT_DAY, MONTH_LENGTH};
  return (double)step.count * lengths[step.unit];
}

gboolean pt_step_parse(const char *text, PtStep *step) {
  char *unit = (char *)text;
  double count = g_ascii_isdigit(*text) ? g_ascii_strtod(text, &unit) : 1;
  unit += *unit == ' ';
  for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
    g_auto(GStrv) spellings = g_strsplit(units[i].spellings, " ", -1);
    double exact = count * (double)units[i].step.count;
    if (!g_strv_contains((const char *const *)spellings, unit))
      continue;
    if (exact < 1 || count * pt_step_length(units[i].step) > LONGEST ||
        fabs(exact - round(exact)) > 1e-3)
      return FALSE;
    *step = (PtStep){units[i].step.unit, llround(exact)};
    return TRUE;
  }
  return FALSE;
}

static gsize largest_unit(PtStep step) {
  gsize i = 0;
  while (units[i].step.unit != step.unit || step.count % units[i].step.count != 0)
    i++;
  return i;
}

char *pt_step_to_words(PtStep step) {
  gint64 count = step.count / units[largest_unit(step)].step.count;
  const char *plural = strrchr(units[largest_unit(step)].spellings, ' ') + 1;
  return count == 1 ? g_strndup(plural, strlen(plural) - 1)
                    : g_strdup_printf("%" G_GINT64_FORMAT " %s", count, plural);
}

char *pt_step_to_string(PtStep step) {
  gsize i = largest_unit(step);
  return g_strdup_printf("%" G_GINT64_FORMAT "%.*s", step.count / units[i].step.count,
                         (int)strcspn(units[i].spellings, " "), units[i].spellings);
}

int pt_step_season(PtStep step) {
  /* Each cycle serves the steps that are shorter than `below`. */
  static const struct {
    double below, cycle;
  } cycles[] = {
      {0.1 * PT_SECOND, PT_SECOND}, {5 * PT_SECOND, PT_MINUTE},
      {5 * PT_MINUTE, PT_HOUR},     {PT_DAY, PT_DAY},
      {4 * PT_DAY, 7 * PT_DAY},     {INFINITY, 12 * MONTH_LENGTH},
  };
  gsize i = 0;
  while (pt_step_length(step) >= cycles[i].below)
    i++;
  return (int)CLAMP(round(cycles[i].cycle / pt_step_length(step)), 1, 1000);
}

int pt_step_context(PtStep step) {
  double days = pt_step_length(step) / PT_DAY;
  return days < 1 ? 2880 : days < 7 ? 1440 : days < 28 ? 360 : 180;
}

PtStep pt_step_nearest(double length) {
  gsize i = 0;
  while (i + 1 < G_N_ELEMENTS(round_steps) &&
         pt_step_length(round_steps[i]) * pt_step_length(round_steps[i + 1]) < length * length)
    i++;
  return round_steps[i];
}

PtStep pt_step_coarser(PtStep step) {
  for (gsize i = 0; i < G_N_ELEMENTS(round_steps); i++) {
    PtStep next = round_steps[i];
    gboolean even = next.unit != step.unit || next.count % step.count == 0;
    if (pt_step_length(next) > pt_step_length(step) &&
        (even || pt_step_length(next) > 20 * pt_step_length(step)))
      return next;
  }
  return (PtStep){0};
}

gboolean pt_span_parse(const char *text, const char *what, PtSpan *span, GError **error) {
  *span = (PtSpan){0};
  if (!text || g_str_equal(text, "auto") ||
      g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &span->steps, NULL) ||
      pt_step_parse(text, &span->duration))
    return TRUE;
  return pt_fail(error, PT_ERROR_SETTING,
                 "the %s \"%s\" is neither a positive number of steps nor a duration such as 36h",
                 what, text);
}

gint64 pt_span_steps(PtSpan span, PtStep step, gint64 fallback) {
  if (span.duration.count)
    return MAX(llround(pt_step_length(span.duration) / pt_step_length(step)), 1);
  return span.steps ? span.steps : fallback;
}
