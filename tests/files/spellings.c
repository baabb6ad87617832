/* Times and numbers as people write them. */
#include "tests/files/dump.h"

/* Puts each text in a row of its own, and compares one word of each line that results. */
static void check_column(gboolean is_time, const char *texts, const char *expected,
                         PtReadOptions options) {
  g_autoptr(GString) input = g_string_new(is_time ? "timestamp,v\n" : "t;v\n");
  g_autoptr(GString) output = g_string_new("v");
  g_auto(GStrv) items = g_strsplit(texts, "|", -1), results = g_strsplit(expected, "|", -1);
  for (char **item = items; *item; item++)
    g_string_append_printf(input, is_time ? "\"%s\",5\n" : "7;\"%s\"\n", *item);
  for (char **result = results; *result; result++)
    g_string_append_printf(output, is_time ? "\n%s 5" : "\n7 %s", *result);
  check_cases(&(DumpCase){input->str, g_str_has_prefix(expected, "error") ? expected : output->str,
                          options},
              1, 0);
}

static void reads_times(void) {
  static const DumpCase cases[] = {
      {"2024-01-31|2024/2/1|1871-03", "2024-01-31|2024-02-01|1871-03-01"},
      {"2024-01-31 18:00:00,25|2024-01-31 24:00|2024.02.01 7:30",
       "2024-01-31T18:00:00.250|2024-02-01T00:00:00|2024-02-01T07:30:00"},
      {"2024-01-31_18-00-05|2024-01-31 7:30 PM", "2024-01-31T18:00:05|2024-01-31T19:30:00"},
      {"01/02/2024|13/02/2024", "2024-02-01|2024-02-13"},
      {"1/2/2024|1/13/2024", "2024-01-02|2024-01-13"},
      {"31.12.1899 23.59.30", "1899-12-31T23:59:30"},
      {"06/21/16 12:50:13 AM|06/21/16 12:50 pm|6/21/16 3\u202fp.m.",
       "2016-06-21T00:50:13|2016-06-21T12:50:00|2016-06-21T15:00:00"},
      {"1/31/2024 6:30 p", "2024-01-31T18:30:00"},
      {"20/06/16|21/06/16", "2016-06-20|2016-06-21"},
      {"16/06/30|16/07/31", "2016-06-30|2016-07-31", {.date_order = PT_ORDER_YMD}},
      {"01/02/2024", "2024-01-02", {.date_order = PT_ORDER_MDY}},
      {"01/01/2024|02/02/2024", "2024-01-01|2024-02-02"},
      {"31 Jan 2024|1-Feb-24|February 2nd, 2024|3. März 2024|2024-Apr-05|6 de mayo de 2024",
       "2024-01-31|2024-02-01|2024-02-02|2024-03-03|2024-04-05|2024-05-06"},
      {"Jan 31, 2024, 6:05:00 PM|Wed Jan 31 18:06:00 2024|18:07 31/01/2024",
       "2024-01-31T18:05:00|2024-01-31T18:06:00|2024-01-31T18:07:00"},
      {"Jan-49|February 1949|1949 Mar|04/1949|1949M05",
       "1949-01-01|1949-02-01|1949-03-01|1949-04-01|1949-05-01"},
      {"2023-Q4|2024Q1|Q2 2024", "2023-10-01|2024-01-01|2024-04-01"},
      {"2020-W53|2021-W01-3|2024年1月31日", "2020-12-28|2021-01-06|2024-01-31"},
      {"2024-01-01/2024-01-07", "2024-01-01"},
      {"202312|202401", "2023-12-01|2024-01-01"},
      {"12.2023|01.2024", "2023-12-01|2024-01-01"},
      {"2024013123|202402010030", "2024-01-31T23:00:00|2024-02-01T00:30:00"},
      {"31.01.2024 18:00 - 31.01.2024 19:00", "2024-01-31T18:00:00"},
      {"2024-01-31T18:00:00 -0330|2024-01-31 18:00 UTC|2024-07-31 18:00 CEST|2024-01-31 6:00 PM "
       "EST",
       "2024-01-31T18:00:00-03:30|2024-01-31T18:00:00Z|2024-07-31T18:00:00+02:00|2024-01-31T18:00:"
       "00-05:00"},
      {"Wed, 31 Jan 2024 18:00:00 +0100|Wed Jan 31 2024 18:00:00 GMT-0500 (Eastern Standard "
       "Time)|31/Jan/2024:18:00:00 +0000",
       "2024-01-31T18:00:00+01:00|2024-01-31T18:00:00-05:00|2024-01-31T18:00:00+00:00"},
      {"2024-10-27 02:30 Europe/Berlin|2024-10-27 02:00 "
       "Europe/Berlin|2024-10-27T03:00+01:00[Europe/Berlin]",
       "2024-10-27T02:30:00+02:00|2024-10-27T02:00:00+01:00|2024-10-27T03:00:00+01:00"},
      {"2024-01-31 18:00 CST", "2024-01-31T18:00:00"},
      {"1700000000|1700000000.5", "2023-11-14T22:13:20Z|2023-11-14T22:13:20.500Z"},
      {"1700000000123456000", "2023-11-14T22:13:20.123456Z"},
      {"-31536000000|0|86400000", "1969-01-01T00:00:00Z|1970-01-01T00:00:00Z|1970-01-02T00:00:00Z"},
      {"60", "1970-01-01T00:01:00Z", {.time_unit = PT_UNIT_S}},
      {"45322.75", "2024-01-31T18:00:00", {.time_unit = PT_UNIT_SPREADSHEET}},
      {"45322", "45322", {.time_unit = PT_UNIT_STEPS}},
      {"1998|-2.5", "1998|-2.5"},

      {"01/02/2024|01/03/2024",
       "error: f:2: \"01/02/2024\" in column \"timestamp\" leaves the order"},
      {"01.02.2024", "error: --date-order"},
      {"24/01/30|24/01/31", "error: --date-order"},
      {"13/01/2024|01/14/2024",
       "error: f:3: \"01/14/2024\" in column \"timestamp\" has day and month in another"},
      {"13/01/2024", "error: the order that --date-order gives", {.date_order = PT_ORDER_MDY}},
      {"12/31/39|01/01/40", "error: two-digit year"},
      {"Jan-01|Jan-02", "error: a day or a year"},
      {"45322|45323", "error: --time-unit spreadsheet"},
      {"2024-01-01T00:00|2024-01-01T01:00Z", "error: with and without an offset"},
      {"2024-01-01|17", "error: dates and plain numbers"},
      {"2024-01-01 10:00 Europe/Atlantis", "error: zone that is unknown"},
      {"2023-02-29", "error: is not a time"},
      {"2024-01-01 13:00 PM", "error: is not a time"},
      {"2024-01-01T10:00+", "error: is not a time"},
      {"Jan 31 10:00", "error: is not a time"},
      {"2024-01-01|", "error: f:3: \"\" in column"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
    check_column(TRUE, cases[i].input, cases[i].expected, cases[i].options);
}

static void reads_numbers(void) {
  static const DumpCase cases[] = {
      {"12.5|-.5|+3|1e3|5.|0.30000000000000004", "12.5|-0.5|3|1000|5|0.3"},
      {"12,5|1,5E-3|0,125|1234,567", "12.5|0.0015|0.125|1234.567"},
      {"1,234|1,234,567|12,34,567", "1234|1234567|1234567"},
      {"1.234|987|1.234,5", "1234|987|1234.5"},
      {"1,234|12,5", "1.234|12.5"},
      {"1 234,5|1\u00a0234|1\u202f234\u202f567", "1234.5|1234|1234567"},
      {"1'234.5|1’234", "1234.5|1234"},
      {"(12.5)|12.5-|−12.5|１２．５", "-12.5|-12.5|-12.5|12.5"},
      {"$1,200.50|-$3|$-4|5|($6)", "1200.5|-3|-4|5|-6"},
      {"$1,200| $ - ", "1200|0"},
      {"3|<1", "3|0.5"},
      {"12,5 €|3 €", "12.5|3"},
      {"21.5 °C|22°C", "21.5|22"},
      {"45%|4.5 %", "45|4.5"},
      {"1,234", "1234", {.decimal = PT_DECIMAL_POINT}},
      {"1,234|1.234|12.5", "1.234|1234|'12.5'", {.decimal = PT_DECIMAL_COMMA}},
      {"1||NA|n/a|NaN|null|None|#DIV/0!|-|?|.|inf|Unavailable|unknown",
       "1|_|_|_|_|_|_|_|_|_|_|_|!|_"},
      {"on|OFF|True", "1|0|1"},

      /* These stay text, which is refused if the column is used. */
      {"1,234|987", "'1,234'|987"},
      {"1.234|2.345", "'1.234'|'2.345'"},
      {"12.5|12,5|1,234", "12.5|12.5|'1,234'"},
      {"900 W|1.2 kW", "900|'1.2 kW'"},
      {"0.5|50%", "0.5|'50%'"},
      {"1|1,2,3|about 5|4B|1 star|10-20|1.23.4",
       "1|'1,2,3'|'about 5'|'4B'|'1 star'|'10-20'|'1.23.4'"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
    check_column(FALSE, cases[i].input, cases[i].expected, cases[i].options);
}

static void other_columns_decide_marks(void) {
  static const DumpCase cases[] = {
      {"t;a;b\n1;1.234;2,5", "a|b\n1 1234 2.5"},
      {"t,a,b\n1,\"1,234\",2.5", "a|b\n1 1234 2.5"},
      {"t,a\n1,1.234", "a\n1 1.234"},
      {"t,a,b\n1,1.234,\"2,5\"", "a|b\n1 '1.234' 2.5"},
      {"t\ta\n1\t987\n2\t1.023", "a\n1 987\n2 '1.023'"},
      {"date\ta\n31.01.2024\t1.023", "a\n2024-01-31 '1.023'"},
      {"t;a\n0,5;1,5", "a\n0.5 1.5"},
      {"t,a,b\n1,None,5\n2,Mild,None", "a|b\n1 'None' 5\n2 'Mild' _"},
  };
  check_cases(cases, G_N_ELEMENTS(cases), 0);
}

/* The reader's first look takes in 1,000 rows. */
static void a_late_row_decides(void) {
  static const char *const cases[][3] = {
      {"01/02/2024;5\n", "13/02/2024;5\n", "\n2024-02-01 5\n"},
      {"01/02/2024;5\n", "02/13/2024;5\n", "\n2024-01-02 5\n"},
      {"2024-01-01;1.234\n", "2024-01-02;1,5\n", "\n2024-01-01 1234\n"},
      {"01/01/2024;7\n", "02/01/2024;1,234\n13/01/2024;7\n14/01/2024;1.5\n", "\n2024-01-02 1234\n"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GString) input = g_string_new("date;v\n");
    for (int row = 0; row < 5000; row++)
      g_string_append(input, cases[i][0]);
    g_string_append(input, cases[i][1]);
    g_autofree char *text = dump_bytes(input->str, input->len, 4096, &(PtReadOptions){0}, 0);
    g_assert_nonnull(strstr(text, cases[i][2]));
    g_assert_null(strchr(text, '\''));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/spellings/reads-times", reads_times);
  g_test_add_func("/spellings/reads-numbers", reads_numbers);
  g_test_add_func("/spellings/other-columns-decide-marks", other_columns_decide_marks);
  g_test_add_func("/spellings/a-late-row-decides", a_late_row_decides);
  return g_test_run();
}
