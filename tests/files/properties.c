/* Seeded random tables, written in random styles by GLib, must read back as they were. */
#include "core/series/numbers.h"
#include "tests/files/dump.h"

#include <math.h>

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

typedef struct {
  const char *separator, *line_end, *title, *time, *missing, *quote;
  const char *decimal, *thousands;
  gboolean json;
} Style;

static Style draw_style(GRand *random) {
  static const char *const separators[] = {",", ";", "\t", "|", ", "}, *const line_ends[] = {
                                                                           "\n", "\r\n", "\r"};
  static const char *const titles[] = {"", "\xef\xbb\xbf", "A report, of sorts; 2024\n\n",
                                       "# Unit: 5, or so\n"};
  static const char *const times[] = {
      "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M",         "%-m/%-d/%Y %-I:%M %p",
      "%d.%m.%Y %H:%M:%S", "%b %-d, %Y %I:%M:%S %p", "%a %d %B %Y %H:%M",
      "%Y%m%d%H%M"};
  static const char *const missing[] = {"", "NA", "null", "#N/A"};
  static const char *const marks[][2] = {{".", ""},  {",", ""},       {".", ","},
                                         {",", "."}, {",", "\u00a0"}, {".", "'"}};
  const char *const *mark = PICK(random, marks);
  Style style = {PICK(random, separators),
                 PICK(random, line_ends),
                 PICK(random, titles),
                 PICK(random, times),
                 PICK(random, missing),
                 "",
                 mark[0],
                 mark[1],
                 g_rand_int_range(random, 0, 5) == 0};
  style.quote = style.json || *style.separator == ',' || g_rand_boolean(random) ? "\"" : "";
  return style;
}

/* Whole numbers have no decimals, so that many are ambiguous on their own. */
static char *write_number(const Style *style, int cents) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%d", ABS(cents) / 100);
  for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
    g_string_insert(text, at, style->thousands);
  if (cents % 100)
    g_string_append_printf(text, "%s%02d", style->decimal, ABS(cents) % 100);
  return g_string_free(g_string_prepend(text, cents < 0 ? "-" : ""), FALSE);
}

static void write_row(GString *file, const Style *style, const char *time, const char *id,
                      const char *value) {
  const char *q = style->quote, *s = style->separator;
  if (style->json)
    g_string_append_printf(file, "{\"time\": \"%s\", \"id\": \"%s\", \"v\": \"%s\"}", time, id,
                           value);
  else
    g_string_append_printf(file, "%s%s%s%s%s%s%s%s%s", q, time, q, s, id, s, q, value, q);
  g_string_append(file, style->line_end);
}

/* Only a late row, or the last, shows the order of dates and the decimal mark. */
static GString *draw_file(GRand *random, GString *expected) {
  Style style = draw_style(random);
  GString *file = g_string_new(style.json ? "" : style.title);
  if (!style.json)
    write_row(file, &style, "Time", "ID", "v");
  g_string_assign(expected, "v");
  int rows = g_rand_int_range(random, 1, g_rand_int_range(random, 0, 4) ? 50 : 2500),
      year = g_rand_int_range(random, 1900, 2100);
  for (int i = 0; i < rows; i++) {
    gboolean last = i == rows - 1, missing = !last && g_rand_int_range(random, 0, 10) == 0;
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(year, g_rand_int_range(random, 1, 13),
                            last || i == 1100 ? 25 : g_rand_int_range(random, 1, 13),
                            g_rand_int_range(random, 0, 24), g_rand_int_range(random, 0, 60), 0);
    int cents =
        100 * g_rand_int_range(random, -20000, 20000) + (last || (i > 1200 && i % 2) ? 25 : 0);
    g_autofree char *spelled = g_date_time_format(time, style.time),
                    *iso = g_date_time_format(time, "%FT%T");
    g_autofree char *number = write_number(&style, cents);
    write_row(file, &style, spelled, i % 2 ? "a" : "é", missing ? style.missing : number);
    g_string_append_printf(expected, "\n%s [%s] ", iso, i % 2 ? "a" : "é");
    g_string_append_printf(expected, missing ? "_" : "%.15g", cents / 100.0);
  }
  return file;
}

static void any_style_reads_back_in_any_chunks(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_autoptr(GString) expected = g_string_new(NULL);
  for (int i = 0; i < 90; i++) {
    g_autoptr(GString) file = draw_file(random, expected);
    g_autofree char *text =
        dump_bytes(file->str, file->len, (gsize[]){1, 7, 4096}[i % 3], &(PtReadOptions){0}, 0);
    g_assert_cmpstr(text, ==, expected->str);
  }
}

static void damage_reads_the_same_in_any_chunks(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(8);
  g_autoptr(GString) expected = g_string_new(NULL);
  for (int i = 0; i < 200; i++) {
    g_autoptr(GString) file = draw_file(random, expected);
    g_string_truncate(file, g_rand_int_range(random, 2, 600));
    for (int hits = 0; hits < 3; hits++)
      file->str[g_rand_int_range(random, 0, (int)file->len)] =
          PICK(random, "\"\n\r,;{}[]#0:/\\\xc3");
    g_autofree char *whole =
        dump_bytes(file->str, file->len, file->len, &(PtReadOptions){0}, i % 4);
    g_autofree char *bytewise = dump_bytes(file->str, file->len, 1, &(PtReadOptions){0}, i % 4);
    g_assert_cmpstr(whole, ==, bytewise);
  }
}

static void plain_numbers_are_exact(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  for (int i = 0; i < 100000; i++) {
    char text[64];
    double value;
    g_snprintf(text, sizeof text, "%.*f", g_rand_int_range(random, 0, 18),
               g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -3, 20)));
    pt_number_read(&(PtNumberStyle){PT_DECIMAL_POINT}, &(PtNumberColumn){0}, text, &value);
    g_assert_cmpfloat(value, ==, g_ascii_strtod(text, NULL));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/properties/any-style-reads-back-in-any-chunks",
                  any_style_reads_back_in_any_chunks);
  g_test_add_func("/properties/damage-reads-the-same-in-any-chunks",
                  damage_reads_the_same_in_any_chunks);
  g_test_add_func("/properties/plain-numbers-are-exact", plain_numbers_are_exact);
  return g_test_run();
}
