#include "core/series/timefields.h"

#include "core/series/table.h"
#include "core/series/timecolumn.h"

#define SAMPLED_ROWS 16

/* In order of preference. */
static const char *const time_names[] = {
    "_time",        "timestamp", "datetime",   "ds",          "date", "time",
    "last_changed", "ts",        "@timestamp", "time_period", NULL};

/* These are times only if nothing else is. */
static const char *const lone_time_names[] = {"t", "step", "period", NULL};

enum { WHOLE, CLOCK, YEAR, MONTH, QUARTER, WEEK, DAY_OF_YEAR, DAY, HOUR, MINUTE, SECOND, N_KINDS };

static const struct {
  const char *lead; /* what joins it to the part before */
  const char *names[7];
} parts[N_KINDS] = {
    [WHOLE] = {"", {NULL}},
    [CLOCK] = {" ", {NULL}},
    [YEAR] = {"", {"year", "yr", "yyyy", "jahr", "año", "année"}},
    [MONTH] = {"-", {"month", "mo", "mon", "mm", "monat", "mes"}},
    [QUARTER] = {"-Q", {"quarter", "qtr", "quartal"}},
    [WEEK] = {"-W", {"week", "wk", "kw"}},
    [DAY_OF_YEAR] = {"-D", {"doy", "dayofyear", "day_of_year"}},
    [DAY] = {"-", {"day", "dy", "dd", "tag", "día"}},
    [HOUR] = {" ", {"hour", "hr", "hh", "stunde", "hora"}},
    [MINUTE] = {":", {"minute", "mn"}},
    [SECOND] = {":", {"second", "ss"}},
};

typedef struct {
  const PtTextRow *names;
  const GPtrArray *rows;
} Sample;

int pt_time_name_rank(const char *name) {
  name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
  for (int i = 0; time_names[i]; i++)
    if (g_ascii_strcasecmp(name, time_names[i]) == 0)
      return i;
  return -1;
}

gboolean pt_is_time_name(const char *name) {
  PT_STATIC_REGEX(words, "(?<![a-z])(date|time|timestamp|datetime|ds|ts|epoch|unix|unixtime|"
                         "created|updated|changed|clock|hour|day|week|month|year|period|"
                         "datum|zeit|uhrzeit|fecha|hora|heure|ora|tijd)(?![a-z])");
  return g_regex_match(words, name, 0, NULL);
}

static gboolean is_clock(const char *text) {
  return pt_looks_like_clock(text, NULL);
}

static gboolean is_day(const char *text) {
  PtTimeColumn column = pt_time_column(&(PtReadOptions){0}, "date", FALSE);
  PtSpelling date;
  PtTime time;
  if (pt_spelling_read(text, &date))
    return date.clock.notation == PT_NOTATION_DATE;
  return !pt_time_column_read(&column, text, &time) && time.notation == PT_NOTATION_DATE;
}

/* Only a name for times tells 18.00.00 from a date. */
static gboolean is_dotted_clock(const char *text) {
  PT_STATIC_REGEX(shape, "^[012]?\\d(\\.[0-5]\\d){2}$");
  return g_regex_match(shape, text, 0, NULL);
}

static gboolean is_year(const char *text) {
  return strlen(text) == 4 && strspn(text, G_CSET_DIGITS) == 4 && strchr("12", *text);
}

static gboolean is_word(const char *text) {
  return g_ascii_isalpha(*text) && !pt_looks_like_date(text);
}

static gboolean is_small(const char *text) {
  return strlen(text) <= 2 && !text[strspn(text, G_CSET_DIGITS)];
}

/* Whether most of a column's first texts pass a test. */
static gboolean holds(Sample sample, int place, gboolean (*test)(const char *)) {
  int seen = 0, passed = 0;
  for (guint i = 0; place >= 0 && i < sample.rows->len && seen < SAMPLED_ROWS; i++) {
    const char *text = pt_row_field(sample.rows->pdata[i], place);
    seen += *text != '\0';
    passed += *text && test(text);
  }
  return 2 * passed > seen;
}

static gboolean repeats(Sample sample, int place) {
  for (guint i = 1; i < sample.rows->len; i++)
    if (g_str_equal(pt_row_field(sample.rows->pdata[i - 1], place),
                    pt_row_field(sample.rows->pdata[i], place)))
      return TRUE;
  return FALSE;
}

static gboolean add(PtTimeFields *time, int kind, int place) {
  if (place < 0 || time->count == PT_MAX_TIME_FIELDS)
    return FALSE;
  time->kinds[time->count] = (char)kind;
  time->places[time->count++] = place;
  return TRUE;
}

static int find_part(Sample sample, int kind) {
  return pt_find_any_name(sample.names->fields, parts[kind].names);
}

/* Even a date that cannot be read is the time column: ignoring it would misorder the rows. */
static int find_whole(Sample sample, gboolean by_values) {
  char **names = sample.names->fields;
  int best = -1;
  for (int i = 0; names[i]; i++)
    if (pt_time_name_rank(names[i]) >= 0 &&
        (best < 0 || pt_time_name_rank(names[i]) < pt_time_name_rank(names[best])) &&
        (!strchr(names[i], '.') || holds(sample, i, pt_looks_like_epoch) ||
         holds(sample, i, pt_looks_like_date)))
      best = i;
  if (best >= 0 && !holds(sample, best, is_clock))
    return best;
  for (int i = 0; by_values && names[i]; i++)
    if (holds(sample, i, pt_looks_like_date) ||
        (holds(sample, i, pt_looks_like_epoch) && pt_is_time_name(names[i])) ||
        (pt_is_time_name(names[i]) && holds(sample, i, is_day)))
      return i;
  return by_values && find_part(sample, YEAR) >= 0 && find_part(sample, MONTH) >= 0 ? -1 : best;
}

/* Where no day comes twice, a column of hours or clock times may be that of the peak or of sunrise.
 */
static void add_time_of_day(PtTimeFields *time, Sample sample) {
  int last = time->places[time->count - 1];
  gboolean several = sample.rows->len <= 1 || repeats(sample, last);
  for (int i = 0; sample.names->fields[i]; i++) {
    const char *name = sample.names->fields[i];
    gboolean likely =
        pt_is_any_of(name, (const char *[]){"time", "clock", "uhrzeit", "zeit", NULL}) ||
        (several && pt_is_time_name(name)) || (i == last + 1 && repeats(sample, last));
    if ((likely && holds(sample, i, is_clock)) ||
        (i != last && g_ascii_strcasecmp(name, "time") == 0 && holds(sample, i, is_dotted_clock))) {
      add(time, CLOCK, i);
      return;
    }
  }
  for (int kind = HOUR;
       several && kind <= SECOND && holds(sample, find_part(sample, kind), is_small); kind++)
    add(time, kind, find_part(sample, kind));
}

/* Returns whether the parts come down to a day. */
static gboolean add_calendar(PtTimeFields *time, Sample sample) {
  if (!add(time, YEAR, find_part(sample, YEAR)))
    return FALSE;
  int month = find_part(sample, MONTH), day = find_part(sample, DAY),
      week = find_part(sample, WEEK);
  if (month >= 0 && holds(sample, day, is_small))
    return add(time, MONTH, month) && add(time, DAY, day);
  if (add(time, DAY_OF_YEAR, find_part(sample, DAY_OF_YEAR)))
    return TRUE;
  if (!(holds(sample, week, is_small) && add(time, WEEK, week)) && !add(time, MONTH, month))
    add(time, QUARTER, find_part(sample, QUARTER));
  return FALSE;
}

static gboolean add_named(PtTimeFields *time, Sample sample, const char *named, const char *source,
                          GError **error) {
  char **names = sample.names->fields;
  if (add(time, WHOLE, pt_find_name(names, named)))
    return TRUE;
  g_auto(GStrv) list = pt_split_list(named);
  if (!*list)
    return pt_require_name(names, named, source, error) >= 0;
  for (char **name = list; *name; name++) {
    int place = pt_require_name(names, *name, source, error), kind = N_KINDS - 1;
    if (place < 0)
      return FALSE;
    while (kind > CLOCK && !pt_is_any_of(*name, parts[kind].names))
      kind--;
    add(time, name == list ? WHOLE : holds(sample, place, is_clock) ? CLOCK : kind, place);
  }
  return TRUE;
}

gboolean pt_time_fields_find(PtTimeFields *time, const PtTextRow *names, const GPtrArray *rows,
                             const char *named, const char *source, GError **error) {
  Sample sample = {names, rows};
  *time = (PtTimeFields){.spread = pt_spread_find(names)};
  PtSpreadKind wide = time->spread.kind;
  gboolean across = wide == PT_SPREAD_DATES || wide == PT_SPREAD_YEARS, daily = FALSE;
  if (g_strcmp0(named, "none") == 0) {
    pt_spread_reset(&time->spread);
    return TRUE;
  }
  if (named && !add_named(time, sample, named, source, error))
    return FALSE;
  int whole = named ? -1 : find_whole(sample, wide != PT_SPREAD_DATES);
  /* In a table that was turned on its side, "Date" heads the names of the series. */
  if (named || (!(across && holds(sample, whole, is_word)) && add(time, WHOLE, whole)))
    daily = time->count == 1 && holds(sample, time->places[0], is_day);
  else if (!across)
    daily = add_calendar(time, sample);
  if (time->count == 0 && !across)
    add(time, WHOLE, pt_find_any_name(names->fields, lone_time_names));

  if (time->count == 0 && wide == PT_SPREAD_MONTHS && holds(sample, 0, is_year))
    add(time, YEAR, 0);
  gboolean yearly = time->count == 1 && holds(sample, time->places[0], is_year);
  if (!(across ? time->count == 0 : wide == PT_SPREAD_CLOCKS ? daily : yearly))
    pt_spread_reset(&time->spread);
  if (daily && !time->spread.kind)
    add_time_of_day(time, sample);
  return TRUE;
}

static void append_part(GString *text, int kind, const char *part) {
  gsize length = strlen(part);
  if (kind == CLOCK && strchr(part, '-'))
    pt_looks_like_clock(part, &length);
  gboolean lettered = !g_ascii_isdigit(*part) && (kind == QUARTER || kind == WEEK);
  g_string_append(text, lettered ? "-" : parts[kind].lead);
  if (kind >= MINUTE && length == 1)
    g_string_append_c(text, '0');
  g_string_append_len(text, part, (gssize)length);
}

const char *pt_time_fields_join(const PtTimeFields *time, const PtTextRow *row, guint column,
                                GString *scratch) {
  const char *label = time->spread.kind ? time->spread.labels->pdata[column] : NULL;
  if (time->count + (label != NULL) <= 1)
    return label ? label : time->count ? pt_row_field(row, time->places[0]) : "";
  if (!*pt_row_field(row, time->places[0]))
    return "";
  g_string_truncate(scratch, 0);
  for (int i = 0; i < time->count; i++)
    append_part(scratch, time->kinds[i], pt_row_field(row, time->places[i]));
  if (label)
    append_part(scratch, CLOCK, label);
  return scratch->str;
}

gboolean pt_time_fields_cover(const PtTimeFields *time, const PtTextRow *names,
                              const GPtrArray *rows, int place) {
  Sample sample = {names, rows};
  for (int i = 0; i < time->count; i++)
    if (time->places[i] == place)
      return TRUE;
  PT_STATIC_REGEX(
      again,
      "^(datum|uhrzeit|zeit|epoch|unix|unixtime)$|(?<![a-z])(end|ende|bis|to|until)(?![a-z])");
  const char *name = names->fields[place];
  gboolean ranked = pt_time_name_rank(name) >= 0,
           counted = (ranked || pt_is_time_name(name)) && holds(sample, place, pt_looks_like_epoch);
  return time->count > 0 && (ranked || g_regex_match(again, name, 0, NULL)) &&
         (counted || holds(sample, place, pt_looks_like_date) || holds(sample, place, is_clock));
}
