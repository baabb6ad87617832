#include "core/series/dates.h"

#include "core/series/iso.h"

#define PIVOT_YEAR 40
#define LONGEST 96

typedef struct {
  int value, digits;
} Number;

/* The pieces of a text, in whatever order they came. */
typedef struct {
  const char *at;
  Number numbers[6]; /* those of the date, then any of a clock without colons */
  int count;
  int month, quarter, week, ordinal; /* by name, or as in Q1, W05 and D366 */
  int month_place;                   /* how many numbers came before the month */
  gboolean has_clock, has_offset;
  char half; /* 'a' or 'p' */
  PtSpelling *spelling;
} Pieces;

static gboolean starts(const char *name, const char *word, gsize length) {
  return length >= 3 && g_ascii_strncasecmp(name, word, length) == 0;
}

int pt_month_named(const char *name, gsize length) {
  /* English, German, French, Spanish, Italian, Portuguese and Dutch. */
  static const char *const months[12][8] = {
      {"january", "januari", "janvier", "enero", "gennaio", "janeiro", "jänner"},
      {"february", "februari", "février", "febrero", "febbraio", "fevereiro"},
      {"march", "märz", "mrz", "mars", "marzo", "março", "maart"},
      {"april", "avril", "abril", "aprile"},
      {"may", "mai", "mayo", "maggio", "maio", "mei"},
      {"june", "juni", "juin", "junio", "giugno", "junho"},
      {"july", "juli", "juillet", "julio", "luglio", "julho"},
      {"august", "août", "agosto", "augustus"},
      {"september", "septembre", "septiembre", "settembre", "setembro"},
      {"october", "oktober", "octobre", "octubre", "ottobre", "outubro"},
      {"november", "novembre", "noviembre", "novembro"},
      {"december", "dezember", "décembre", "diciembre", "dicembre", "dezembro"},
  };
  if (length == 3 && starts("jui", name, length))
    return 0;
  for (int language = 0; language < 7; language++)
    for (int month = 0; month < 12; month++)
      if (months[month][language] && starts(months[month][language], name, length))
        return month + 1;
  return 0;
}

static gboolean is_word(const char *known, const char *word, gsize length) {
  return strlen(known) == length && g_ascii_strncasecmp(known, word, length) == 0;
}

gboolean pt_zone_abbreviated(const char *name, gsize length, PtTime *time) {
  static const struct {
    const char *name;
    int minutes;
  } zones[] = {{"Z", 0},      {"UTC", 0},    {"GMT", 0},     {"WET", 0},    {"WEST", 60},
               {"BST", 60},   {"CET", 60},   {"CEST", 120},  {"MEZ", 60},   {"MESZ", 120},
               {"EET", 120},  {"EEST", 180}, {"MSK", 180},   {"SAST", 120}, {"SGT", 480},
               {"HKT", 480},  {"AWST", 480}, {"JST", 540},   {"KST", 540},  {"ACST", 570},
               {"ACDT", 630}, {"AEST", 600}, {"AEDT", 660},  {"NZST", 720}, {"NZDT", 780},
               {"EST", -300}, {"EDT", -240}, {"MST", -420},  {"MDT", -360}, {"PST", -480},
               {"PDT", -420}, {"HST", -600}, {"AKST", -540}, {"AKDT", -480}};
  for (gsize i = 0; i < G_N_ELEMENTS(zones); i++)
    if (is_word(zones[i].name, name, length)) {
      time->notation = i < 2 ? PT_NOTATION_UTC : PT_NOTATION_OFFSET;
      time->offset = 60 * zones[i].minutes;
      return TRUE;
    }
  return FALSE;
}

/* CST, IST and AST each name several zones, so such times stay local. */
static gboolean is_filler(const char *word, gsize length) {
  static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                     "friday", "saturday", "sunday"};
  static const char *const fillers[] = {"T",  "at", "st", "nd",  "rd",  "th",  "of",  "de", "Uhr",
                                        "年", "月", "日", "CST", "CDT", "IST", "AST", "ADT"};
  for (gsize i = 0; i < G_N_ELEMENTS(fillers); i++)
    if (is_word(fillers[i], word, length))
      return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS(days); i++)
    if (starts(days[i], word, length))
      return TRUE;
  return FALSE;
}

static Number take_number(const char **at) {
  Number number = {0, 0};
  for (; g_ascii_isdigit(**at) && number.digits < 9; number.digits++)
    number.value = 10 * number.value + *(*at)++ - '0';
  return number;
}

static gboolean take_clock(Pieces *pieces) {
  pieces->has_clock = TRUE;
  return pt_take_clock(&pieces->at, &pieces->spelling->clock.time);
}

static gboolean take_period(Pieces *pieces, char letter) {
  int *period = letter == 'q'   ? &pieces->quarter
                : letter == 'w' ? &pieces->week
                : letter == 'd' ? &pieces->ordinal
                                : &pieces->month;
  pieces->month_place = pieces->count;
  return !*period && (*period = take_number(&pieces->at).value) > 0;
}

static gboolean take_zone_name(Pieces *pieces, const char *name) {
  gsize length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-");
  if (name + length <= pieces->at || length >= sizeof pieces->spelling->zone)
    return FALSE;
  pieces->at = name + length;
  if (!pieces->has_offset)
    g_strlcpy(pieces->spelling->zone, name, length + 1);
  return TRUE;
}

/* Spaces that are not ASCII come before AM and PM in many programs' output. */
static gsize space_length(const char *text) {
  return (guchar)*text >= 0x80 && g_unichar_isspace(g_utf8_get_char(text))
             ? g_utf8_next_char(text) - text
             : 0;
}

static gboolean take_word(Pieces *pieces) {
  const char *word = pieces->at;
  while (g_ascii_isalpha(*pieces->at) || ((guchar)*pieces->at >= 0x80 && !space_length(pieces->at)))
    pieces->at = g_utf8_next_char(pieces->at);
  gsize length = pieces->at - word;
  char letter = g_ascii_tolower(*word);
  if (length == 1 && strchr("qwdm", letter) && g_ascii_isdigit(*pieces->at))
    return take_period(pieces, letter);
  gboolean dotted = length == 1 && g_ascii_strncasecmp(pieces->at, ".m.", 3) == 0;
  gboolean bare = length == 1 && pieces->has_clock && !*pieces->at; /* as in "6:30 p" */
  if (strchr("ap", letter) &&
      (dotted || bare || (length == 2 && g_ascii_tolower(word[1]) == 'm'))) {
    pieces->at += dotted ? 3 : 0;
    pieces->half = letter;
    return TRUE;
  }
  if (pieces->has_clock && *pieces->at == '/')
    return take_zone_name(pieces, word);
  if (!pieces->month && (pieces->month = pt_month_named(word, length))) {
    pieces->month_place = pieces->count;
    return TRUE;
  }
  PtTime named, *clock = &pieces->spelling->clock;
  return pt_zone_abbreviated(word, length, pieces->has_offset ? &named : clock) ||
         is_filler(word, length);
}

/* Returns FALSE at something that belongs in no date. */
static gboolean take_piece(Pieces *pieces) {
  const char *at = pieces->at;
  gboolean whole = pieces->count + (pieces->month > 0) >= 3;
  /* What follows is the end of a range, or the name of the zone just given. */
  if ((whole && g_str_has_prefix(at, " - ") &&
       (pieces->has_clock || strlen(at) > strlen(" - 00:00:00 AM"))) ||
      (whole && *at == '/' && strspn(at + 1, G_CSET_DIGITS) == 4 && at[5] == '-') ||
      (pieces->has_offset && g_str_has_prefix(at, " ("))) {
    pieces->at += strlen(at);
    return TRUE;
  }
  if (g_ascii_isdigit(*at)) {
    Number number = take_number(&pieces->at);
    if (*pieces->at == ':' && number.digits <= 2) {
      pieces->at = at;
      return !pieces->has_clock && take_clock(pieces);
    }
    pieces->numbers[MIN(pieces->count, 5)] = number;
    return ++pieces->count <= 6 && number.digits <= 4;
  }
  if (*at == '+' || (*at == '-' && pieces->has_clock && whole)) {
    gboolean first = !pieces->has_offset;
    pieces->has_offset = TRUE;
    return first && pt_take_offset(&pieces->at, &pieces->spelling->clock);
  }
  gsize gap = strchr(" ,./-_:'[]()", *at) ? 1 : space_length(at);
  pieces->at += gap;
  return gap > 0 || ((g_ascii_isalpha(*at) || (guchar)*at >= 0x80) && take_word(pieces));
}

static void offer(PtSpelling *spelling, guint orders, Number year, int month, Number day) {
  PtDate date = {year.value, month, day.value};
  if (year.digits == 2)
    date.year += year.value < PIVOT_YEAR ? 2000 : 1900;
  if ((year.digits != 2 && year.digits != 4) || day.digits > 2 || !pt_date_exists(date))
    return;
  spelling->orders |= orders;
  spelling->short_year = year.digits == 2;
  gint64 days = pt_date_to_days(date);
  for (PtDateOrder order = PT_ORDER_DMY; order <= PT_ORDER_YMD; order++)
    if (orders & PT_ORDER_BIT(order))
      spelling->days[order] = days;
}

static void shift(PtSpelling *spelling, gint64 days) {
  for (PtDateOrder order = PT_ORDER_DMY; order <= PT_ORDER_YMD; order++)
    spelling->days[order] += days;
}

/* ISO 8601: week 1 holds 4 January, and starts on a Monday. 1970 began on a Thursday. */
static void offer_week(PtSpelling *spelling, Number year, int week, int weekday) {
  if (week > 53 || weekday < 1 || weekday > 7)
    return;
  offer(spelling, PT_ANY_ORDER, year, 1, (Number){4, 1});
  shift(spelling,
        7 * (week - 1) + weekday - 1 - pt_floor_remainder(spelling->days[PT_ORDER_YMD] + 3, 7));
}

static void offer_numbers(PtSpelling *spelling, Number a, Number b, Number c) {
  if (b.digits > 2)
    return;
  offer(spelling, a.digits == 4 ? PT_ANY_ORDER : PT_ORDER_BIT(PT_ORDER_YMD), a, b.value, c);
  offer(spelling, PT_ORDER_BIT(PT_ORDER_DMY), c, b.value, a);
  if (a.digits <= 2)
    offer(spelling, PT_ORDER_BIT(PT_ORDER_MDY), c, a.value, b);
  spelling->first = a.value;
  spelling->last = c.value;
}

/* Returns how many of the numbers the date takes. */
static int assemble_date(const Pieces *pieces) {
  PtSpelling *spelling = pieces->spelling;
  const Number *n = pieces->numbers, first = {1, 1};
  if (pieces->quarter) {
    offer(spelling, PT_ANY_ORDER, n[0], 3 * MIN(pieces->quarter, 5) - 2, first);
    return 1;
  }
  if (pieces->ordinal) {
    offer(spelling, pieces->ordinal <= 366 ? PT_ANY_ORDER : 0, n[0], 1, first);
    shift(spelling, pieces->ordinal - 1);
    return 1;
  }
  if (pieces->week) {
    offer_week(spelling, n[0], pieces->week, pieces->count > 1 ? n[1].value : 1);
    return MIN(pieces->count, 2);
  }
  if (pieces->month && pieces->count == 1) {
    /* "31 Jan" has no year, and nor has "Jan 31 10:00". */
    if (n[0].digits == 4 || (pieces->month_place == 0 && !pieces->has_clock))
      offer(spelling, PT_ANY_ORDER, n[0], pieces->month, first);
    spelling->lone_month = n[0].value <= 31 ? pieces->month : 0;
    return 1;
  }
  if (pieces->month) {
    offer(spelling, PT_ANY_ORDER, n[n[0].digits != 4], pieces->month, n[n[0].digits == 4]);
    return 2;
  }
  if (pieces->count >= 3 && n[1].digits <= 2) {
    offer_numbers(spelling, n[0], n[1], n[2]);
    return 3;
  }
  Number year = n[n[0].digits != 4], month = n[n[0].digits == 4];
  if (year.digits == 4 && month.digits <= 2)
    offer(spelling, PT_ANY_ORDER, year, month.value, first);
  return 2;
}

static gboolean assemble_clock(Pieces *pieces, int used) {
  static const gint64 units[] = {PT_HOUR, PT_MINUTE, PT_SECOND};
  PtTime *clock = &pieces->spelling->clock;
  int count = pieces->count - used;
  if (count < 0 || count > 3 ||
      (count > 0 && (pieces->has_clock || (used + (pieces->month > 0) < 3 && !pieces->ordinal))))
    return FALSE;
  for (int i = 0; i < count; i++) {
    Number number = pieces->numbers[used + i];
    if (i > 0 ? number.digits != 2 || number.value > 59 : number.value > 24)
      return FALSE;
    clock->time += number.value * units[i];
  }
  gboolean timed = pieces->has_clock || count > 0;
  if (pieces->half && (!timed || clock->time >= 13 * PT_HOUR))
    return FALSE;
  if (pieces->half)
    clock->time = clock->time % (12 * PT_HOUR) + (pieces->half == 'p' ? 12 * PT_HOUR : 0);
  clock->time -= clock->offset * PT_SECOND;
  clock->notation = MAX(clock->notation, timed ? PT_NOTATION_LOCAL : PT_NOTATION_DATE);
  return TRUE;
}

gboolean pt_spelling_read(const char *text, PtSpelling *spelling) {
  *spelling = (PtSpelling){0};
  Pieces pieces = {text, .spelling = spelling};
  if (strnlen(text, LONGEST) == LONGEST)
    return FALSE;
  while (*pieces.at)
    if (!take_piece(&pieces))
      return FALSE;
  return assemble_clock(&pieces, assemble_date(&pieces)) && spelling->orders;
}

gboolean pt_spelling_time(const PtSpelling *spelling, guint orders, PtTime *time) {
  gint64 days = spelling->days[g_bit_nth_lsf(orders, -1)];
  for (PtDateOrder order = PT_ORDER_DMY; order <= PT_ORDER_YMD; order++)
    if ((orders & PT_ORDER_BIT(order)) && spelling->days[order] != days)
      return FALSE;
  *time = spelling->clock;
  time->time += days * PT_DAY;
  return TRUE;
}
