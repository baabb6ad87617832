/* Live streams and a broker's messages. */
#include "core/series/messages.h"
#include "tests/files/dump.h"

#define LIVE (PT_READ_LIVE | PT_READ_PROMPTLY)
#define NOW (1700000000 * PT_SECOND)

static void skips_malformed_lines(void) {
  static const DumpCase cases[] = {
      {"t,v\n0,1,2\n1,5\nrebooted\nsoon,6\n2,\"7\n\xff,1\n# note\nt,v\n3,8\n",
       "v\n1 5\n3 8\nskipped 5"},
      {"5, \"v\": 3}\n{\"hello\": \"you\"}\n{\"t\": 1, \"v\": 5}\n{\"t\": 2, \"v\n{\"v\": "
       "6}\n{\"t\": 3, \"v\": 7}\n",
       "hello|v\n1 _ 5\n3 _ 7\nskipped 4"},
      {"a v=1 1\na v= 2\na v=3 3\n", "v\n1 [a] 1\n3 [a] 3\nskipped 1"},
      {"t,v\n1,5\n2,\"1,234\"\n3,6\n", "v\n1 5\n3 6\nskipped 1"},
      {"date,v\n2024-01-01,5\n01/02/2024,6\n", "v\n2024-01-01 5\nskipped 1"},
      {"date,v\n01/01/2024,5\n02/01/2024,6\n", "error: --date-order"},
      {"t;v\n1;1,234\n", "error: --decimal"},
      {"", ""},
  };
  check_cases(cases, G_N_ELEMENTS(cases), LIVE);
}

static void carries_events_and_late_columns(void) {
  static const DumpCase cases[] = {
      {"{\"t\": 1, \"a\": 5}\n{\"t\": 2, \"b\": 6, \"id\": \"x\"}\n", "a|b\n1 5 _\n2 [x] _ 6"},
      {"{\"text\": \"Hello\"}\n{\"t\": 1, \"id\": \"x\", \"v\": 5}\n{\"t\": 2, \"id\": \"x\", "
       "\"text\": \"Strike\"}\n",
       "v\nevent [] Hello||||\n1 [x] 5\nevent [x] Strike|2|||"},
      {"date,value,text,start,end\n30/01/2024,5,,,\n31/01/2024,6,Rain,,\n31/01/"
       "2024,\"0,5\",Closed,01/02/2024,2 Feb 2024\n",
       "value\n2024-01-30 5\nevent [] Rain|2024-01-31|||\n2024-01-31 6\nevent [] "
       "Closed|2024-01-31|2024-02-01|2024-02-02|0.5"},
      {"start,text\n2024-02-01,Closed\n", "\nevent [] Closed||2024-02-01||"},
      {"id,text\nx,Closed\n", "\nevent [x] Closed||||"},
  };
  check_cases(cases, G_N_ELEMENTS(cases), LIVE);
}

static void a_row_goes_on_as_its_line_ends(void) {
  static const char *const cases[][2] = {{"Logger 7\nt,v\n1,5\r", "2,6\n"},
                                         {"5\n", "6\n"},
                                         {"{\"v\": 5}\n", "{\"v\": 6}\n"},
                                         {"a v=5\n", "a v=6\n"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(PtReader) reader = pt_reader_new("f", &(PtReadOptions){0}, LIVE);
    for (int line = 0; line < 2; line++) {
      g_assert_true(pt_reader_feed(reader, cases[i][line], strlen(cases[i][line]), NULL));
      g_autoptr(PtTable) table = pt_reader_take(reader, 1);
      g_assert_nonnull(table);
      g_assert_cmpfloat(pt_table_row(table, 0)[0], ==, 5 + line);
    }
  }
}

static void datagrams_are_stamped_on_arrival(void) {
  g_autoptr(PtReader) reader = pt_reader_new("f", &(PtReadOptions){0}, LIVE);
  for (int i = 0; i < 2; i++) {
    pt_reader_set_arrival(reader, NOW);
    g_assert_true(pt_reader_feed(reader, "1", 1, NULL) && pt_reader_end_line(reader, NULL));
  }
  g_autoptr(PtTable) table = pt_reader_take(reader, 1);
  g_autoptr(GString) text = g_string_new(NULL);
  dump_table(text, table);
  g_assert_cmpstr(text->str, ==, "2023-11-14T22:13:20Z 1\n2023-11-14T22:13:20.000001Z 1\n");
  g_assert_nonnull(table->header->time_column);
}

static void reads_payloads(void) {
  static const struct {
    const char *payload, *expected; /* NULL if it is malformed */
    gboolean stale;
    char *ids;
  } cases[] = {
      {" 21.125\n", "value 2023-11-14T22:13:20Z [a/b] 21.125\n"},
      {"\"21,5 °C\"", "value 2023-11-14T22:13:20Z [a/b] 21.5\n"},
      {"ON", "value 2023-11-14T22:13:20Z [a/b] 1\n"},
      {"unavailable", "value 2023-11-14T22:13:20Z [a/b] !\n"},
      {"{\"Time\": \"2024-01-31T18:00:00\", \"ENERGY\": {\"Power\": 5}}",
       "ENERGY.Power 2023-11-14T22:13:20Z [a/b] 5\n"},
      {"{\"ts\": 1800000000000, \"k\": \"x\", \"v\": 5}", "v 2027-01-15T08:00:00Z [a/b/x] 5\n",
       TRUE, "k"},
      {"m,s=1 v=1 1800000000\nm,s=2 v=2",
       "v 2027-01-15T08:00:00Z [a/b/m,s=1] 1\n2023-11-14T22:13:20Z [a/b/m,s=2] 2\n"},
      {"{\"text\": \"Closed\", \"end\": \"2 Feb 2024\", \"value\": 0}",
       " event [a/b] Closed|2023-11-14T22:13:20Z||2024-02-02|0\n"},
      {"21.5", "", TRUE},
      {"m v=1\nm v=", NULL},
      {"{\"v\": 1", NULL},
      {"{\"status\": \"ok\"}", NULL},
      {"1,234", NULL},
      {"online", NULL},
      {"[[[[", NULL},
      {"\xff", NULL},
      {"", NULL},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(PtMessages) messages = pt_messages_new(&(PtReadOptions){.ids = cases[i].ids});
    PtMessage message = {"a/b", cases[i].payload, strlen(cases[i].payload), NOW, cases[i].stale};
    g_assert_cmpint(pt_messages_add(messages, &message, NULL), ==, cases[i].expected != NULL);
    g_autoptr(PtTable) table = pt_messages_take(messages);
    g_autofree char *names = table ? g_strjoinv("|", table->header->columns) : NULL;
    g_autoptr(GString) text = g_string_new(names);
    if (table)
      dump_table(g_string_append_c(text, ' '), table);
    g_assert_cmpstr(text->str, ==, cases[i].expected ? cases[i].expected : "");
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/streams/skips-malformed-lines", skips_malformed_lines);
  g_test_add_func("/streams/carries-events-and-late-columns", carries_events_and_late_columns);
  g_test_add_func("/streams/a-row-goes-on-as-its-line-ends", a_row_goes_on_as_its_line_ends);
  g_test_add_func("/streams/datagrams-are-stamped-on-arrival", datagrams_are_stamped_on_arrival);
  g_test_add_func("/messages/reads-payloads", reads_payloads);
  return g_test_run();
}
