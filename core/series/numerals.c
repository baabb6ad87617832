#include "core/series/numerals.h"

#include "core/series/digits.h"

#include <math.h>

#define LONGEST 64

static gboolean read_plain(const char *text, char mark, PtNumeral *numeral) {
  PtDigits scan;
  double value;
  if (!pt_digits_scan(text, mark, &scan) || *scan.end || !pt_digits_value(&scan, &value))
    return FALSE;
  PtDecimal own = mark == '.' ? PT_DECIMAL_POINT : PT_DECIMAL_COMMA;
  PtDecimal other = mark == '.' ? PT_DECIMAL_COMMA : PT_DECIMAL_POINT;
  numeral->readings = scan.open || scan.decimals == 0 ? own | other : own;
  numeral->values[own] = value;
  numeral->values[other] = scan.open ? copysign((double)scan.digits, value) : value;
  numeral->mark = scan.open ? mark : 0;
  return TRUE;
}

gboolean pt_is_currency(const char *unit) {
  static const char *const codes[] = {"EUR", "USD", "GBP", "CHF", "R$", "US$", "kr", "zł", NULL};
  return g_strv_contains(codes, unit) ||
         (*unit && g_unichar_type(g_utf8_get_char(unit)) == G_UNICODE_CURRENCY_SYMBOL &&
          !*g_utf8_next_char(unit));
}

/* Only known units count, since "1 star" and "4B" name categories. */
static gboolean is_unit(const char *unit, gboolean spaced) {
  static const char *const units[] = {
      "%",   "‰",   "°",  "°C",  "°F",  "W",   "Wh",   "V",   "A",    "Ah",   "VA",  "var", "Hz",
      "Pa",  "bar", "B",  "iB",  "B/s", "b/s", "iB/s", "bps", "g",    "t",    "m",   "m2",  "m3",
      "m/s", "m/h", "l",  "L",   "s",   "J",   "lx",   "ppm", "ppb",  "dB",   "dBm", "rpm", "mph",
      "lb",  "lbs", "ft", "gal", "psi", "K",   "C",    "F",   "g/m3", "W/m2", "%H",  "%RH", NULL};
  if (g_ascii_isalpha(unit[0]) && !unit[1] && !spaced)
    return strchr("WV", *unit) != NULL;
  gboolean prefixed = strchr("kKMGThcm", *unit) || g_str_has_prefix(unit, "μ");
  return pt_is_currency(unit) || g_strv_contains(units, unit) ||
         (prefixed && g_strv_contains(units, g_utf8_next_char(unit)));
}

static gboolean set_unit(PtNumeral *numeral, const char *unit, gsize length) {
  if (*numeral->unit || length >= sizeof numeral->unit)
    return FALSE;
  g_strlcpy(numeral->unit, unit, length + 1);
  return *g_strstrip(numeral->unit) != '\0';
}

/* The digits of `text` under one decimal mark, or NaN. Thousands come in threes, or in twos before
 * the last three as in India. */
static double read_marked(const char *text, char decimal) {
  char plain[LONGEST], *next = plain, thousands = 0;
  int run = 0;
  for (const char *start = text; *text && *text != decimal && g_ascii_tolower(*text) != 'e';
       text++) {
    if (g_ascii_isdigit(*text)) {
      *next++ = *text;
      run++;
      continue;
    }
    if (thousands ? *text != thousands || !(run == 3 || (run == 2 && *text == ','))
                  : run < 1 || run > 3 || *start == '0')
      return NAN;
    thousands = *text;
    run = 0;
  }
  g_strlcpy(next, text, plain + sizeof plain - next);
  if (*next == decimal)
    *next = '.';
  double value;
  return (!thousands || run == 3) && pt_parse_number(plain, &value) ? value : NAN;
}

static gboolean take_sign(char **text, double *sign) {
  gboolean found = *sign > 0 && (**text == '-' || **text == '+');
  *sign = found && **text == '-' ? -1 : *sign;
  *text += found;
  return found;
}

/* The end of the digits, with their marks and any exponent. */
static char *skip_digits(char *text) {
  while (g_ascii_isdigit(*text) || (*text && strchr(".,' ", *text) && g_ascii_isdigit(text[1])))
    text++;
  if (g_ascii_tolower(*text) != 'e')
    return text;
  char *power = text + 1 + (text[1] == '-' || text[1] == '+');
  return g_ascii_isdigit(*power) ? power + strspn(power, "0123456789") : text;
}

/* Takes the signs and the unit off `text`, and returns what is left of it. */
static char *undress(char *text, PtNumeral *numeral, double *sign) {
  if (*text == '(' && g_str_has_suffix(text, ")")) {
    *strrchr(text++, ')') = '\0';
    *sign = -1;
  }
  gboolean has_sign = take_sign(&text, sign);
  gsize lead = strcspn(text, "0123456789+-.,");
  if (lead > 0 && !(set_unit(numeral, text, lead) && pt_is_currency(numeral->unit)))
    return NULL;
  text += lead;
  has_sign = has_sign || take_sign(&text, sign);
  char *end = skip_digits(text), *rest = end;
  if (!has_sign && *rest == '-')
    take_sign(&rest, sign);
  if (*rest && !(set_unit(numeral, rest, strlen(rest)) && is_unit(numeral->unit, *rest == ' ')))
    return NULL;
  *end = '\0';
  return text;
}

/* Full-width digits, no-break spaces and typographic marks become their ASCII kin. */
static char *simplify(const char *text) {
  if (g_str_is_ascii(text))
    return g_strstrip(g_strdup(text));
  g_autofree char *compatible = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
  GString *simple = g_string_new(compatible);
  g_string_replace(simple, "−", "-", 0);
  g_string_replace(simple, "–", "-", 0);
  g_string_replace(simple, "’", "'", 0);
  return g_strstrip(g_string_free(simple, FALSE));
}

static gboolean read_dressed(const char *text, PtNumeral *numeral) {
  PT_STATIC_REGEX(nothing, "^(\\$|£|€) *-$|^- *€$"); /* as accountants write it */
  g_autofree char *simple = simplify(text);
  if (strchr(simple, '-') && g_regex_match(nothing, simple, 0, NULL))
    *strchr(simple, '-') = '0';
  double sign = 1;
  const char *digits = strlen(simple) < LONGEST ? undress(simple, numeral, &sign) : NULL;
  if (!digits)
    return FALSE;
  double point = read_marked(digits, '.'), comma = read_marked(digits, ',');
  numeral->values[PT_DECIMAL_POINT] = sign * point;
  numeral->values[PT_DECIMAL_COMMA] = sign * comma;
  numeral->readings = (isnan(point) ? 0 : PT_DECIMAL_POINT) | (isnan(comma) ? 0 : PT_DECIMAL_COMMA);
  if (islessgreater(point, comma))
    numeral->mark = strchr(digits, ',') ? ',' : '.';
  /* Sums in these currencies have thousands after a comma, not thousandths. */
  if (numeral->mark == ',' &&
      pt_is_any_of(numeral->unit, (const char *[]){"$", "£", "¥", "₹", NULL})) {
    numeral->readings = PT_DECIMAL_POINT;
    numeral->mark = 0;
  }
  /* Nothing with an exponent has thousands marks. */
  if (numeral->mark && strpbrk(digits, "eE")) {
    numeral->readings = numeral->mark == '.' ? PT_DECIMAL_POINT : PT_DECIMAL_COMMA;
    numeral->mark = 0;
  }
  return numeral->readings != 0;
}

gboolean pt_numeral_read(const char *text, PtNumeral *numeral) {
  numeral->mark = numeral->unit[0] = '\0';
  if (read_plain(text, '.', numeral) || read_plain(text, ',', numeral))
    return TRUE;
  if (!*text)
    return FALSE;
  if (strlen(text) < LONGEST && (strpbrk(text, "0123456789$") || !g_str_is_ascii(text)) &&
      read_dressed(text, numeral))
    return TRUE;

  /* Google Trends' "<1", and whatever else C reads, such as "inf" and "5." */
  double value = 0.5;
  if (!g_str_equal(text, "<1") && (!pt_parse_number(text, &value) || isnan(value)))
    return FALSE;
  *numeral = (PtNumeral){PT_DECIMAL_POINT | PT_DECIMAL_COMMA, {0, value, value}};
  return TRUE;
}
