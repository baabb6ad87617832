#include "core/scores/sumfile.h"

#include "core/series/csv.h"
#include "core/series/writer.h"

#include <math.h>

enum { GROUP, ID, TARGET, ORIGIN, CELL, HORIZON, FIRST_SUM, COLUMNS = FIRST_SUM + PT_N_SUMS };

void pt_write_scored_header(GString *text) {
  g_string_append(text, "group,id,target,origin,cell,horizon");
  for (int i = 0; i < PT_N_SUMS; i++)
    g_string_append_printf(text, ",%s", pt_sum_names[i]);
  g_string_append_c(text, '\n');
}

void pt_write_scored(GString *text, const PtScored *scored) {
  const PtWindow *window = scored->window;
  g_autofree char *group = pt_scored_group(scored);
  PtTime origin = pt_window_time(window, 0);
  pt_write_csv_field(text, group);
  pt_write_csv_field(g_string_append_c(text, ','), window->id ? window->id : "");
  pt_write_csv_field(g_string_append_c(text, ','), window->names[scored->row]);
  pt_time_append(g_string_append_c(text, ','), origin);
  g_string_append_printf(text, ",%lld,%d",
                         llround((double)origin.time / pt_step_length(window->grid.step)),
                         window->horizon);
  for (int i = 0; i < PT_N_SUMS; i++)
    pt_write_number(g_string_append_c(text, ','), scored->sums.of[i], fabs(scored->sums.of[i]));
  g_string_append_c(text, '\n');
}

static void record_clear(gpointer data) {
  PtSumRecord *record = data;
  g_free(record->group);
  g_free(record->id);
  g_free(record->target);
}

typedef struct {
  const char *path;
  GArray *records;
  gboolean saw_header;
} Loading;

static gboolean read_record(gpointer data, char **fields, guint count, guint line, GError **error) {
  Loading *loading = data;
  double numbers[COLUMNS];
  gboolean valid = count == COLUMNS;
  for (int i = FIRST_SUM; valid && !loading->saw_header && i < COLUMNS; i++)
    valid = g_str_equal(fields[i], pt_sum_names[i - FIRST_SUM]);
  for (int i = CELL; valid && loading->saw_header && i < COLUMNS; i++)
    valid = pt_parse_number(fields[i], numbers + i) &&
            (i >= FIRST_SUM || fabs(numbers[i]) < (i == CELL ? 9e18 : G_MAXINT));
  if (!valid)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s:%u: this is not what forecastmetrics format=windows writes; write it again",
                   loading->path, line);
  if (loading->saw_header) {
    PtSumRecord record = {g_strdup(pt_csv_field_text(fields[GROUP])),
                          g_strdup(pt_csv_field_text(fields[ID])),
                          g_strdup(pt_csv_field_text(fields[TARGET])), (gint64)numbers[CELL],
                          .horizon = (int)numbers[HORIZON]};
    memcpy(record.sums.of, numbers + FIRST_SUM, sizeof record.sums.of);
    g_array_append_val(loading->records, record);
  }
  loading->saw_header = TRUE;
  return TRUE;
}

GArray *pt_sum_records_load(const char *path, GError **error) {
  g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(PtSumRecord));
  g_array_set_clear_func(records, record_clear);
  Loading loading = {path, records, FALSE};
  g_autoptr(PtCsv) csv = pt_csv_new(path, read_record, &loading);
  return pt_csv_feed_file(csv, path, error) ? g_steal_pointer(&records) : NULL;
}
