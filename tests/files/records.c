/* Events and entities files, as people save them. */
#include "core/series/records.h"
#include "tests/files/dump.h"

#include <glib/gstdio.h>

static gboolean add_record(gpointer text, const PtRecord *record, G_GNUC_UNUSED GError **error) {
  g_string_append_printf(text, "[%s]", record->id);
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    g_string_append_printf(text, "%s|", record->fields[i]);
  return TRUE;
}

/* The options are those that the series' file had or showed. */
static void reads_events(void) {
  static const DumpCase cases[] = {
      {"Plans\n\nText;Start;End;Value\n;;;-\nShut, for now;01.02.2024;13.02.2024 "
       "10:00;1.200,5\nNews;;;n/a\n",
       "[]Shut, for now||2024-02-01|2024-02-13T10:00:00|1200.5|[]News|||||"},
      {"shop,Date,Time,text\nZu\u0308rich,31 Jan 2024,6:00 PM,Rain\n,,,Always\nTotal,,,\n",
       "[Zürich]Rain|2024-01-31T18:00:00||||[]Always|||||"},
      {"{\"text\": \"a\"}\n{\"text\": \"b\", \"id\": 7, \"timestamp\": 1700000000}",
       "[]a|||||[7]b|1700000000||||"},
      {"text\nOne, two\n12\n", "[]One, two|||||[]12|||||"},
      {"id,text\na,Words only\nb,5\n", "[a]Words only|||||[b]5|||||"},
      {"text,start\na,01/02/2024\n", "[]a||2024-01-02|||", {.date_order = PT_ORDER_MDY}},
      {"text,start\na,01/02/2024\nb,13/02/2024\n",
       "[]a||2024-02-01|||[]b||2024-02-13|||",
       {.date_order = PT_ORDER_MDY}},
      {"text,start\ncaf\xe9,45322\n",
       "[]café||2024-01-31|||",
       {.encoding = "latin1", .time_unit = PT_UNIT_SPREADSHEET}},
      {"text,start\n", ""},
      {"", ""},
      {"text,start\na,01/02/2024\n", "error: --date-order"},
      {"text,value\na,\"1,200\"\n", "error: --decimal"},
      {"id,text\nA rival opened\n", "error: this row has 1 field"},
      {"what,start\na,2024-01-01\n", "error: no column \"text\""},
  };
  g_autofree char *path = NULL;
  g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
  for (const DumpCase *each = cases; each < cases + G_N_ELEMENTS(cases); each++) {
    PtHeader header = {
        .id_columns = (char *[]){"shop", NULL}, .time_column = "day", .reading = each->options};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert_true(g_file_set_contents(path, each->input, -1, NULL));
    if (!pt_read_records(path, &header, pt_event_columns, add_record, text, &error))
      g_string_printf(text, "error: %s", error->message);
    check_result(each, text->str);
  }
  g_unlink(path);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/records/reads-events", reads_events);
  return g_test_run();
}
