#include "core/series/timecolumn.h"

#include "core/series/iso.h"
#include "core/series/zone.h"

#include <math.h>

#define LATEST (253402300800.0 * PT_SECOND)
#define LEAST_EPOCH 1e8

/* The spreadsheet dates of 1970, and of the years from 1982 to 2050. */
#define SERIAL_1970 25569
#define LEAST_SERIAL 30000
#define MOST_SERIAL 55000

#define NOT_A_TIME "is not a time such as 2024-01-31T18:00:00"

static const char serial_is_open[] = "may be a spreadsheet's date or the number of a step; give "
                                     "--time-unit spreadsheet or --time-unit steps";
static const char order_is_open[] = "leaves the order of day, month and year open, as the other "
                                    "dates do; give --date-order dmy, mdy or ymd";

/* As in "Date Time, GMT-04:00" and "time_utc". */
static PtTime find_zone(const char *name) {
  g_autoptr(GMatchInfo) match = NULL;
  PtTime zone = {0}, offset;
  PT_STATIC_REGEX(pattern, "(?<![a-z])(?:UTC|GMT)(?![a-z]) ?");
  int end;
  if (!g_regex_match(pattern, name, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
    return zone;
  const char *rest = name + end;
  return pt_take_offset(&rest, &offset) ? (PtTime){0, offset.offset, offset.notation}
                                        : (PtTime){.notation = PT_NOTATION_UTC};
}

PtTimeColumn pt_time_column(const PtReadOptions *options, const char *name, gboolean inherited) {
  PtTimeColumn column = {.order = inherited ? PT_ORDER_AUTO : options->date_order,
                         .fallback = options->date_order,
                         .unit = options->time_unit,
                         .least = INFINITY,
                         .latest = G_MININT64};
  if (!name)
    return column;
  PT_STATIC_REGEX(date, "(?<![a-z])(date|datetime|datum|fecha)(?![a-z])");
  if (g_regex_match(date, name, 0, NULL))
    column.name = PT_NAMED_DATE;
  else if (pt_is_any_of(name, (const char *[]){"timestamp", "ds", NULL}))
    column.name = PT_NAMED_TIMESTAMP;
  column.zone = find_zone(name);
  return column;
}

/* A number that may be a date: 202401, 20240131, 202401311800 and their like, or 01.2024. */
static gboolean read_compact(const char *text, PtTime *time) {
  gsize length = strlen(text);
  char iso[16];
  if (length == 7 && text[2] == '.')
    g_snprintf(iso, sizeof iso, "%s%.2s", text + 3, text);
  else if (length >= 6 && length <= 14 && length % 2 == 0 && strspn(text, G_CSET_DIGITS) == length)
    g_snprintf(iso, sizeof iso, length > 8 ? "%.8sT%s" : "%.8s%s", text, text + MIN(length, 8));
  else
    return FALSE;
  return strncmp(iso, length > 8 ? "19" : "18", 2) >= 0 && strncmp(iso, "22", 2) < 0 &&
         pt_parse_iso(iso, time);
}

static gboolean read_number(const PtTimeColumn *column, const char *text, double *number) {
  char plain[32];
  if (column->decimal_comma && g_strlcpy(plain, text, sizeof plain) < sizeof plain)
    text = g_strdelimit(plain, ",", '.');
  return pt_parse_number(text, number) && isfinite(*number);
}

static void observe_number(PtTimeColumn *column, const char *text, double number) {
  PtTime time;
  column->numbers++;
  column->compact += read_compact(text, &time);
  column->least = MIN(column->least, fabs(number));
  column->most = MAX(column->most, fabs(number));
}

static gboolean may_be_serial(const PtTimeColumn *column) {
  return column->least >= LEAST_SERIAL && column->most <= MOST_SERIAL;
}

/* Epoch times are in the unit that puts the largest before the year 2286. */
static PtTimeUnit find_unit(const PtTimeColumn *column) {
  double most = column->most;
  if (most >= LEAST_EPOCH)
    return PT_UNIT_S + (most >= 1e10) + (most >= 1e13) + (most >= 1e16);
  if (column->name == PT_NAMED_OTHER || !may_be_serial(column))
    return PT_UNIT_STEPS;
  return column->name == PT_NAMED_DATE ? PT_UNIT_SPREADSHEET : PT_UNIT_AUTO;
}

static const char *count_from(PtTimeColumn *column, const char *text, double number, PtTime *time) {
  if (!column->settled && column->numbers == 0)
    observe_number(column, text, number);
  column->settled = TRUE;
  if (!column->unit && column->compact == column->numbers)
    return read_compact(text, time) ? NULL : NOT_A_TIME;
  PtTimeUnit unit = column->unit ? column->unit : find_unit(column);
  if (!unit)
    return serial_is_open;

  static const double microseconds[] = {
      [PT_UNIT_STEPS] = 1e6, [PT_UNIT_SPREADSHEET] = 1e6, [PT_UNIT_S] = 1e6, [PT_UNIT_MS] = 1e3,
      [PT_UNIT_US] = 1,      [PT_UNIT_NS] = 1e-3};
  PtNotation notation = unit == PT_UNIT_STEPS ? PT_NOTATION_NUMBER : PT_NOTATION_UTC;
  if (unit == PT_UNIT_SPREADSHEET) {
    notation = number == floor(number) ? PT_NOTATION_DATE : PT_NOTATION_LOCAL;
    number = round((number - SERIAL_1970) * 86400);
  }
  number *= microseconds[unit];
  *time = (PtTime){fabs(number) < LATEST ? llround(number) : 0, 0, notation};
  return fabs(number) < LATEST ? NULL : NOT_A_TIME;
}

static guint possible_orders(const PtTimeColumn *column) {
  return column->order ? PT_ORDER_BIT(column->order) : PT_ANY_ORDER & ~column->excluded;
}

/* Returns the orders left for this date. From one row to the next the day moves sooner than the
 * year, which tells 21/06/16 from a date in 2021. */
static guint narrow_orders(PtTimeColumn *column, const PtSpelling *date) {
  guint orders = date->orders & possible_orders(column), year_first = PT_ORDER_BIT(PT_ORDER_YMD);
  const PtSpelling *previous = &column->previous;
  if (previous->orders && date->short_year && date->first != previous->first &&
      date->last == previous->last && orders != year_first)
    orders &= ~year_first;
  if (orders)
    column->excluded = ~orders;
  if (date->short_year)
    column->previous = *date;
  return orders;
}

static const char *place_in_zone(PtTimeColumn *column, const char *name, PtTime *time) {
  GTimeZone *zone = pt_zone_find(name, NULL);
  if (!zone)
    return "names a time zone that is unknown";
  *time = pt_zone_show(zone, pt_zone_localise(zone, *time, column->latest));
  time->notation = PT_NOTATION_OFFSET;
  column->latest = time->time;
  return NULL;
}

/* What the date before shows to be wrong with a year of two digits, or NULL. */
static const char *doubt_year(const PtSpelling *previous, const PtSpelling *date, guint orders) {
  int order = g_bit_nth_lsf(orders & previous->orders, -1);
  gint64 days = order < 0 ? 0 : ABS(date->days[order] - previous->days[order]);
  if (days > 98 * 365)
    return "has a two-digit year, which is read as from 1940 to 2039; write the years in full";
  if (days > 0 && date->lone_month && date->lone_month == previous->lone_month)
    return "may have a day or a year beside its month; write the years in full";
  return NULL;
}

static const char *read_spelled(PtTimeColumn *column, const char *text, PtTime *time) {
  PtSpelling date;
  if (!pt_spelling_read(text, &date))
    return pt_looks_like_clock(text, NULL) ? "is a time of day without a date; give --time "
                                             "DATE,CLOCK, or --time none to number the rows"
                                           : NOT_A_TIME;
  PtSpelling previous = date.short_year ? column->previous : date;
  guint orders = narrow_orders(column, &date);
  if (!orders)
    return column->order
               ? "is not a date in the order that --date-order gives"
               : "has day and month in another order than the other dates; write them all alike";
  if (!pt_spelling_time(&date, orders, time)) {
    column->open = date;
    if (!(orders & PT_ORDER_BIT(column->fallback)))
      return order_is_open;
    pt_spelling_time(&date, PT_ORDER_BIT(column->fallback), time);
  }
  const char *fault = date.short_year ? doubt_year(&previous, &date, orders) : NULL;
  if (fault)
    return fault;
  return *date.zone ? place_in_zone(column, date.zone, time) : NULL;
}

void pt_time_column_observe(PtTimeColumn *column, const char *text) {
  double number;
  PtTime time;
  if (read_number(column, text, &number)) {
    if (!column->settled)
      observe_number(column, text, number);
  } else if (!pt_parse_iso(text, &time)) {
    read_spelled(column, text, &time);
    column->dotted |= text[strspn(text, G_CSET_DIGITS)] == '.';
  }
}

gboolean pt_time_column_is_open(const PtTimeColumn *column) {
  guint orders = column->open.orders & possible_orders(column);
  PtTime time;
  return orders && !pt_spelling_time(&column->open, orders, &time);
}

void pt_time_column_rewind(PtTimeColumn *column) {
  column->previous.orders = 0;
  column->latest = G_MININT64;
}

const char *pt_time_column_read(PtTimeColumn *column, const char *text, PtTime *time) {
  const char *fault = NULL;
  double number;
  if (!pt_parse_iso(text, time) || (g_ascii_isdigit(text[4]) && !text[strspn(text, G_CSET_DIGITS)]))
    fault = read_number(column, text, &number) ? count_from(column, text, number, time)
                                               : read_spelled(column, text, time);
  if (!fault && column->zone.notation && time->notation == PT_NOTATION_LOCAL)
    *time = (PtTime){time->time - column->zone.offset * PT_SECOND, column->zone.offset,
                     column->zone.notation};
  return fault;
}

gboolean pt_time_fault_needs_option(const char *fault) {
  return fault == order_is_open || fault == serial_is_open;
}

PtTimeUnit pt_time_column_unit(const PtTimeColumn *column) {
  gboolean shown = !column->unit && column->compact < column->numbers && column->most < LEAST_EPOCH;
  return shown ? find_unit(column) : column->unit;
}

PtDateOrder pt_time_column_order(const PtTimeColumn *column) {
  guint orders = possible_orders(column);
  return orders & (orders - 1) ? PT_ORDER_AUTO : (PtDateOrder)g_bit_nth_lsf(orders, -1);
}

gboolean pt_time_parse(const char *text, PtTimeUnit unit, PtTime *time) {
  PtTimeColumn column = pt_time_column(&(PtReadOptions){.time_unit = unit}, NULL, FALSE);
  return !pt_time_column_read(&column, text, time);
}

gboolean pt_looks_like_date(const char *text) {
  PT_STATIC_REGEX(shape, "^(\\d{4}[-/]\\d\\d?($|[-/])|\\d\\d?([-/.])\\d\\d?\\3\\d\\d)");
  PtSpelling date;
  double number;
  gboolean only_numbers = !text[strspn(text, G_CSET_DIGITS ", ")] || pt_parse_number(text, &number);
  return !only_numbers && strpbrk(text, G_CSET_DIGITS) &&
         (pt_spelling_read(text, &date) || g_regex_match(shape, text, 0, NULL));
}

gboolean pt_looks_like_epoch(const char *text) {
  double number;
  return pt_parse_number(text, &number) && number >= LEAST_EPOCH;
}

gboolean pt_looks_like_clock(const char *text, gsize *length) {
  PT_STATIC_REGEX(shape, "^(?|(\\d\\d?:\\d\\d) ?- "
                         "?\\d\\d?:\\d\\d|(\\d\\d?(:\\d\\d(:\\d\\d([.,]\\d+)?)?[^\\d]{0,12}(\\d\\d:"
                         "?\\d\\d)?|\\W{0,3}[ap]m)))$");
  g_autoptr(GMatchInfo) match = NULL;
  int end = 0;
  if (!g_ascii_isdigit(*text) || !g_regex_match(shape, text, 0, &match))
    return FALSE;
  g_match_info_fetch_pos(match, 1, NULL, &end);
  if (length)
    *length = end;
  return TRUE;
}
