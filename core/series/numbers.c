#include "core/series/numbers.h"

#include "core/series/numerals.h"

#include <math.h>

#define EITHER (PT_DECIMAL_POINT | PT_DECIMAL_COMMA)

static gboolean is_missing(const char *text) {
  static const char *const spellings[] = {
      "",          "na",      "n/a",     "nan",     "-nan",  "null",  "unknown", "-",
      "--",        "---",     "–",       "—",       "?",     ".",     "..",      "...",
      "***",       "n.a.",    "n/e",     "<na>",    "nat",   "\\n",   "#n/a",    "#na",
      "#nv",       "#n/d",    "#div/0!", "#value!", "#ref!", "#num!", "#null!",  "#name?",
      "undefined", "no data", "nodata",  ":",       NULL};
  return pt_is_any_of(text, spellings);
}

/* These may also name a category, so they are missing only among numbers. */
static gboolean may_be_missing(const char *text) {
  return pt_is_any_of(text, (const char *[]){"none", "nil", "missing", NULL});
}

static gboolean is_open(const PtNumeral *numeral) {
  return numeral->readings == EITHER && numeral->mark;
}

static void learn(PtNumberStyle *style, PtNumberColumn *column, const PtNumeral *numeral) {
  if (numeral->readings != EITHER) {
    column->shown |= numeral->readings;
    style->shown |= numeral->readings;
  } else if (numeral->mark) {
    column->open = numeral->mark;
  } else {
    column->bare |= fabs(numeral->values[PT_DECIMAL_POINT]) >= 100;
  }
}

/* The decimal mark for a number whose one `mark` might be either; PT_DECIMAL_AUTO if none is known.
 */
static PtDecimal choose(const PtNumberStyle *style, const PtNumberColumn *column, char mark) {
  if (style->given)
    return style->given;
  if (column->shown)
    return column->shown == EITHER ? PT_DECIMAL_AUTO : column->shown;
  if (column->assumed)
    return column->assumed;
  if (mark == '.' && style->habit == PT_POINT_CERTAIN)
    return PT_DECIMAL_POINT;
  if (mark == '.' && style->habit == PT_POINT_USUAL)
    return style->shown == PT_DECIMAL_POINT || (!style->shown && !column->bare) ? PT_DECIMAL_POINT
                                                                                : PT_DECIMAL_AUTO;
  return style->shown == EITHER ? PT_DECIMAL_AUTO : style->shown;
}

void pt_number_observe(PtNumberStyle *style, PtNumberColumn *column, const char *text) {
  PtNumeral numeral;
  if (!pt_numeral_read(text, &numeral))
    return;
  learn(style, column, &numeral);
  if (!column->has_numbers)
    g_strlcpy(column->unit, numeral.unit, sizeof column->unit);
  column->has_numbers = TRUE;
}

gboolean pt_number_is_open(const PtNumberStyle *style, const PtNumberColumn *column) {
  return column->open && column->shown != EITHER && !choose(style, column, column->open);
}

/* A currency may be left off, but 5% is not 5. */
static gboolean units_agree(const char *a, const char *b) {
  return (!*a && !*b) || g_str_equal(a, b) || (!*a && pt_is_currency(b)) ||
         (!*b && pt_is_currency(a));
}

static PtCellKind read_word(const PtNumberColumn *column, const char *text) {
  if (g_ascii_strcasecmp(text, "unavailable") == 0)
    return PT_CELL_UNAVAILABLE;
  return is_missing(text) || (column->has_numbers && may_be_missing(text)) ? PT_CELL_MISSING
                                                                           : PT_CELL_TEXT;
}

PtCellKind pt_number_read(PtNumberStyle *style, PtNumberColumn *column, const char *text,
                          double *value) {
  PtNumeral numeral;
  if (!pt_numeral_read(text, &numeral))
    return read_word(column, text);
  guint allowed = style->given ? style->given : column->assumed ? column->assumed : EITHER;
  if (!(numeral.readings & allowed) ||
      (column->has_numbers && !units_agree(column->unit, numeral.unit)))
    return PT_CELL_TEXT;
  learn(style, column, &numeral);
  PtDecimal decimal = numeral.readings == PT_DECIMAL_COMMA ? PT_DECIMAL_COMMA : PT_DECIMAL_POINT;
  if (is_open(&numeral)) {
    decimal = column->assumed = choose(style, column, numeral.mark);
    if (!decimal)
      return column->shown == EITHER ? PT_CELL_TEXT : PT_CELL_OPEN;
  }
  if (*numeral.unit)
    g_strlcpy(column->unit, numeral.unit, sizeof column->unit);
  column->has_numbers = TRUE;
  *value = numeral.values[decimal];
  return PT_CELL_NUMBER;
}

const char *pt_number_fault(const char *text) {
  PtNumeral numeral;
  if (!pt_numeral_read(text, &numeral)) {
    gboolean marked = strspn(text, "0123456789.,' +-%$") == strlen(text) &&
                      strpbrk(text, "0123456789") && !strchr(text + 1, '-');
    return marked ? "is not a number" : NULL;
  }
  if (is_open(&numeral))
    return "may have a decimal mark or a thousands mark; give --decimal point or --decimal comma";
  if (numeral.readings == EITHER)
    return "has another unit than the numbers above it; write them all in one unit";
  return "has another unit or decimal mark than the numbers above it; write them alike, or give "
         "--decimal point or --decimal comma";
}

gboolean pt_is_value(const char *text) {
  PtNumeral numeral;
  double value;
  return pt_numeral_read(text, &numeral) || pt_parse_switch(text, &value) ||
         (g_ascii_isalpha(*text) && read_word(&(PtNumberColumn){0}, text) != PT_CELL_TEXT);
}

gboolean pt_parse_switch(const char *text, double *value) {
  *value = pt_is_any_of(text, (const char *[]){"on", "true", NULL});
  return *value || pt_is_any_of(text, (const char *[]){"off", "false", NULL});
}
