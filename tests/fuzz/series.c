/* A file of series: it must read the same in any chunks, and as a stream, a message or events too.
 * The last byte chooses the options. */
#include "core/series/messages.h"
#include "core/series/records.h"
#include "tests/files/dump.h"
#include "tests/fuzz/fuzz.h"

static gboolean check_record(G_GNUC_UNUSED gpointer data, const PtRecord *record,
                             G_GNUC_UNUSED GError **error) {
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    g_assert_true(g_utf8_validate(record->fields[i], -1, NULL));
  return TRUE;
}

static void read_as_events(const char *bytes, gsize size, const PtReadOptions *options) {
  pt_fuzz_write("events", bytes, size);
  PtHeader header = {
      .id_columns = (char *[]){"a", "b", NULL}, .time_column = "date,time", .reading = *options};
  pt_read_records("events", &header, pt_event_columns, check_record, NULL, NULL);
}

static void read_as_messages(const char *bytes, gsize size, const PtReadOptions *options) {
  g_autoptr(PtMessages) messages = pt_messages_new(options);
  pt_messages_add(messages, &(PtMessage){"a", bytes, size, PT_DAY}, NULL);
  g_assert_true(pt_messages_add(messages, &(PtMessage){"b", "5", 1, PT_DAY}, NULL) ||
                options->encoding);
  g_autoptr(PtTable) table = pt_messages_take(messages);
  g_autoptr(GString) text = g_string_new(NULL);
  if (table)
    dump_table(text, table);
}

void pt_fuzz(const guint8 *data, gsize size) {
  static const PtReadOptions choices[] = {
      {0},
      {.time = "date,time", .ids = "a,b", .date_order = PT_ORDER_DMY},
      {.time = "none", .ids = "none", .decimal = PT_DECIMAL_COMMA},
      {.encoding = "utf-16le", .time_unit = PT_UNIT_SPREADSHEET},
  };
  if (size-- == 0)
    return;
  const char *bytes = (const char *)data;
  const PtReadOptions *options = choices + data[size] % 4;
  guint use = data[size] / 4 % 6;
  if (use >= 4) {
    (use == 4 ? read_as_events : read_as_messages)(bytes, size, options);
    return;
  }
  g_autofree char *whole = dump_bytes(bytes, size, size, options, use);
  g_autofree char *pieces = dump_bytes(bytes, size, 7, options, use);
  g_assert_true(g_utf8_validate(whole, -1, NULL));
  /* How much zlib yields of damaged data depends on how much it was given. */
  if (!strstr(whole, "gzip") && !strstr(pieces, "gzip"))
    g_assert_cmpstr(whole, ==, pieces);
}
