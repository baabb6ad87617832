#include "core/series/backlog.h"

#include "core/series/condense.h"
#include "core/series/ids.h"

#include <math.h>

/* The table is trimmed when it has grown by this much, and by half. */
#define LEAST_GROWTH (8 << 20) /* bytes */

/* The newest times of a series, which its pace is judged by. */
#define PACE_TIMES 1024

/* Rows kept from before the first cell, for a reading that still holds in it. */
#define SPARE_ROWS 32

struct PtBacklog {
  PtFrameOptions options; /* owns `forgotten` */
  const PtRolling *rolling;
  PtTable *table;
  guint kept;       /* rows, by the last trim; 0 before the first */
  gboolean keyless; /* the ids only number the rows */
};

static void forgotten_free(gpointer forgotten) {
  g_byte_array_unref(((PtForgotten *)forgotten)->negative);
  g_clear_pointer(&((PtForgotten *)forgotten)->weights, g_hash_table_unref);
  g_free(forgotten);
}

PtBacklog *pt_backlog_new(const PtHeader *header, const PtFrameOptions *options,
                          const PtRolling *rolling) {
  PtBacklog *backlog = g_new(PtBacklog, 1);
  *backlog = (PtBacklog){*options, rolling, .table = pt_table_new(header)};
  backlog->options.forgotten =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, forgotten_free);
  return backlog;
}

void pt_backlog_free(PtBacklog *backlog) {
  g_hash_table_unref(backlog->options.forgotten);
  pt_table_unref(backlog->table);
  g_free(backlog);
}

const PtHeader *pt_backlog_header(const PtBacklog *backlog) {
  return backlog->table->header;
}

static gboolean is_by_rows(const PtBacklog *backlog) {
  return backlog->options.by_rows || !backlog->table->header->time_column;
}

/* What orders the rows of a series. */
static gint64 key_of(const PtBacklog *backlog, const PtRowRun *run, guint i) {
  return is_by_rows(backlog) ? i : pt_row_run_time(run, i).time;
}

/* The key of the last row of history. Rows that only tell of known covariates may follow it. */
static gint64 find_end(const PtBacklog *backlog, const PtRowRun *run) {
  gint64 earliest = G_MAXINT64, latest = G_MININT64;
  for (int column = 0; column < run->table->header->n_columns; column++) {
    gint64 end = G_MININT64;
    for (guint i = 0; i < run->count; i++)
      if (!isnan(pt_table_row(run->table, run->rows[i])[column]))
        end = MAX(end, key_of(backlog, run, i));
    earliest = end > G_MININT64 ? MIN(earliest, end) : earliest;
    latest = MAX(latest, end);
  }
  if (latest == G_MININT64)
    return key_of(backlog, run, run->count - 1);
  return backlog->options.columns.known ? earliest : latest;
}

/* The steps that the windows span, and that the default horizon needs to see. */
static double count_steps(const PtBacklog *backlog, const PtGrid *grid) {
  const PtFrameOptions *options = &backlog->options;
  const PtRolling *rolling = backlog->rolling;
  PtDefaults defaults = pt_default_lengths(grid, is_by_rows(backlog));
  gint64 context =
      MIN(pt_span_steps(options->context, grid->step, defaults.context), options->max_context);
  gint64 horizon =
      pt_span_steps(options->horizon, grid->step, MAX(defaults.season, options->reach));
  gint64 stride = pt_span_steps(rolling->stride, grid->step, horizon);
  double steps = (double)context + (rolling->windows - 1) * (double)stride +
                 (rolling->outcomes ? (double)horizon : 0);
  gboolean stated = options->horizon.steps || options->horizon.duration.count;
  return MAX(steps, stated ? 0 : PT_HISTORY_PER_HORIZON * defaults.season) + 2;
}

/* The key from which rows are needed. The frame will judge the step of irregular times by more of
 * them, so that gets room to differ; and a local clock may skip an hour. */
static gint64 find_start(const PtBacklog *backlog, const PtRowRun *run, const PtGrid *grid,
                         gboolean irregular) {
  double span = count_steps(backlog, grid);
  if (!is_by_rows(backlog))
    span =
        span * pt_step_length(grid->step) * (irregular && !backlog->options.step.count ? 2 : 1.01) +
        (backlog->options.zone && pt_row_run_time(run, 0).notation == PT_NOTATION_LOCAL ? PT_HOUR
                                                                                        : 0);
  return (gint64)MAX((double)find_end(backlog, run) - span, G_MININT64 / 2);
}

static void forget_before(const PtBacklog *backlog, const PtRowRun *run, gint64 start,
                          const GArray *times) {
  if (!is_by_rows(backlog)) {
    guint older = 0;
    while (older + 1 < times->len && g_array_index(times, PtTime, older).time < start)
      older++;
    start = g_array_index(times, PtTime, older - MIN(older, SPARE_ROWS)).time;
  }
  for (guint i = 0; i < run->count; i++)
    run->dropped[run->rows[i]] = key_of(backlog, run, i) < start;
}

static PtForgotten *record_of(PtBacklog *backlog, const char *id) {
  PtForgotten *record = g_hash_table_lookup(backlog->options.forgotten, id);
  if (!record) {
    record = g_new0(PtForgotten, 1);
    record->negative = g_byte_array_new();
    g_hash_table_insert(backlog->options.forgotten, g_strdup(id), record);
  }
  while (record->negative->len < (guint)backlog->table->header->n_columns)
    g_byte_array_append(record->negative, &(guint8){FALSE}, 1);
  return record;
}

static void remember(PtForgotten *record, const PtRowRun *run) {
  for (guint i = 0; i < run->count; i++) {
    if (!run->dropped[run->rows[i]])
      continue;
    record->rows++;
    for (guint column = 0; column < record->negative->len; column++)
      record->negative->data[column] |= pt_table_row(run->table, run->rows[i])[column] < 0;
  }
}

static void trim_series(PtBacklog *backlog, const PtRowRun *run, const char *id) {
  g_autoptr(GArray) times = g_array_sized_new(FALSE, FALSE, sizeof(PtTime), run->count);
  for (guint i = 0; i < run->count; i++)
    g_array_index(times, PtTime, times->len++) = pt_row_run_time(run, i);
  pt_times_make_distinct(times);
  g_autoptr(GArray) newest = g_array_new(FALSE, FALSE, sizeof(PtTime));
  g_array_append_vals(newest,
                      &g_array_index(times, PtTime, times->len - MIN(times->len, PACE_TIMES)),
                      MIN(times->len, PACE_TIMES));
  PtForgotten *record = record_of(backlog, id);
  PtPace own = record->pace;
  PtGrid grid = record->bins.step.count ? record->bins
                                        : pt_choose_grid(newest, NULL, &backlog->options, &own);
  if (!grid.step.count && !is_by_rows(backlog))
    return;
  grid.step.count = MAX(grid.step.count, 1);
  own.irregular = own.irregular || pt_lists_changes(run->table->header);
  forget_before(backlog, run, find_start(backlog, run, &grid, own.irregular), times);
  if (!is_by_rows(backlog))
    pt_condense(run, &grid, &own, &backlog->options, record);
  remember(record, run);
}

static void trim(PtBacklog *backlog) {
  PtTable *table = backlog->table;
  guint count = table->stamps->len;
  /* Many series at one time are not numbered rows. */
  if (backlog->kept == 0 &&
      pt_table_stamp(table, 0)->time.time != pt_table_stamp(table, 1)->time.time)
    backlog->keyless = pt_ids_number_rows(table);
  if (backlog->keyless)
    pt_forget_ids(table);

  /* A counting sort, after which ends[s] is where the rows of series s end. */
  g_autofree guint *ends = g_new0(guint, table->labels->len + 1), *rows = g_new0(guint, count);
  for (guint row = 0; row < count; row++)
    ends[pt_table_stamp(table, row)->series + 1]++;
  for (guint s = 1; s < table->labels->len; s++)
    ends[s] += ends[s - 1];
  for (guint row = 0; row < count; row++)
    rows[ends[pt_table_stamp(table, row)->series]++] = row;

  g_autofree guint8 *dropped = g_new0(guint8, count);
  for (guint s = 0, first = 0; s < table->labels->len; first = ends[s++])
    if (ends[s] - first > 2 * SPARE_ROWS)
      trim_series(backlog, &(PtRowRun){table, rows + first, ends[s] - first, dropped},
                  pt_table_label(table, s));
  pt_table_drop_rows(table, dropped);
  backlog->kept = MAX(table->stamps->len, 1);

  /* Appending brings only the texts that are still in use. */
  if (table->labels->len > backlog->kept) {
    backlog->table = pt_table_new(table->header);
    pt_table_append(backlog->table, table);
    pt_table_unref(table);
  }
}

gboolean pt_backlog_add(PtBacklog *backlog, const PtTable *rows, GError **error) {
  PtTable *table = backlog->table;
  if (rows->time_fault && !is_by_rows(backlog))
    return pt_fail(error, PT_ERROR_INPUT, "%s", rows->time_fault);
  if (!pt_table_check_room(table, rows->stamps->len, error))
    return FALSE;
  pt_table_append(table, rows);
  gsize added = table->stamps->len - MIN(backlog->kept, table->stamps->len);
  if (backlog->rolling && added > MAX(backlog->kept / 2, 1) &&
      added * (sizeof(PtStamp) + sizeof(double) * table->header->n_columns) > LEAST_GROWTH)
    trim(backlog);
  return TRUE;
}

/* The last trim makes what is kept depend on the rows, and not on their order. */
PtFrame *pt_backlog_finish(PtBacklog *backlog, const PtTable *future, GError **error) {
  if (backlog->kept)
    trim(backlog);
  return pt_frame_new(g_steal_pointer(&backlog->table), future, &backlog->options, error);
}
