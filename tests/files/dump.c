#include "tests/files/dump.h"

#include <math.h>

#define ERROR_MARK "error: "

static void dump_cell(GString *text, const PtTable *table, double cell) {
  if (pt_cell_label(cell) >= 0)
    g_string_append_printf(text, " '%s'", pt_table_label(table, pt_cell_label(cell)));
  else if (isnan(cell))
    g_string_append(text, pt_cell_is_unavailable(cell) ? " !" : " _");
  else
    g_string_append_printf(text, " %.15g", cell);
}

void dump_table(GString *text, const PtTable *table) {
  const PtRemark *events = (const PtRemark *)table->events->data;
  for (guint row = 0, e = 0;; row++) {
    for (; e < table->events->len && events[e].row == row; e++) {
      char *const *fields = events[e].fields;
      g_string_append_printf(text, "event [%s] %s|%s|%s|%s|%s\n", events[e].id, fields[0],
                             fields[1], fields[2], fields[3], fields[4]);
    }
    if (row == table->stamps->len)
      return;
    const PtStamp *stamp = pt_table_stamp(table, row);
    pt_time_append(text, stamp->time);
    if (*pt_table_label(table, stamp->series))
      g_string_append_printf(text, " [%s]", pt_table_label(table, stamp->series));
    for (int i = 0; i < table->header->n_columns; i++)
      dump_cell(text, table, pt_table_row(table, row)[i]);
    g_string_append_c(text, '\n');
  }
}

/* Takes `part`. */
static void gather(PtTable **all, PtTable *part) {
  if (!part)
    return;
  *all = *all ? *all : pt_table_new(part->header);
  /* Before its first sample, a live stream has only provisional columns. */
  if ((*all)->stamps->len == 0)
    pt_table_widen(*all, part->header);

  for (guint i = 0; i < part->events->len; i++)
    g_array_index(part->events, PtRemark, i).row += (*all)->stamps->len;
  gsize count;
  g_autofree PtRemark *events = g_array_steal(part->events, &count);
  g_array_append_vals((*all)->events, events, count);
  pt_table_append(*all, part);
  pt_table_unref(part);
}

char *dump_bytes(const char *bytes, gsize size, gsize chunk, const PtReadOptions *options,
                 PtReadFlags flags) {
  g_autoptr(PtReader) reader = pt_reader_new("f", options, flags);
  g_autoptr(PtTable) all = NULL;
  g_autoptr(GError) error = NULL;
  for (gsize at = 0; at < size && pt_reader_feed(reader, bytes + at, MIN(chunk, size - at), &error);
       at += chunk)
    gather(&all, pt_reader_take(reader, 1));
  if (!error && pt_reader_finish(reader, &error))
    gather(&all, pt_reader_take(reader, 0));
  if (error || (all && all->time_fault))
    return g_strconcat(ERROR_MARK, error ? error->message : all->time_fault, NULL);
  g_autofree char *names = all ? g_strjoinv("|", all->header->columns) : NULL;
  GString *text = g_string_append_c(g_string_new(names), '\n');
  if (all)
    dump_table(text, all);
  g_autofree char *reason = NULL;
  guint skipped = pt_reader_take_skipped(reader, &reason);
  if (skipped)
    g_string_append_printf(text, "skipped %u\n", skipped);
  return g_strchomp(g_string_free(text, FALSE));
}

void check_result(const DumpCase *each, const char *result) {
  gboolean refused =
      g_str_has_prefix(each->expected, ERROR_MARK) && g_str_has_prefix(result, ERROR_MARK);
  if (refused ? !strstr(result, each->expected + strlen(ERROR_MARK))
              : !g_str_equal(result, each->expected)) {
    g_printerr("# input:\n%s\n# gave:\n%s\n# instead of:\n%s\n\n", each->input, result,
               each->expected);
    g_test_fail();
  }
}

void check_cases(const DumpCase *cases, gsize count, PtReadFlags flags) {
  for (const DumpCase *each = cases; each < cases + count; each++) {
    gsize size = strlen(each->input);
    g_autofree char *whole = dump_bytes(each->input, size, size, &each->options, flags);
    g_autofree char *bytewise = dump_bytes(each->input, size, 1, &each->options, flags);
    g_assert_cmpstr(bytewise, ==, whole);
    check_result(each, whole);
  }
}
