#include "core/series/doubts.h"

#include "core/series/counter.h"

#include <math.h>

/* The share of all times at which a column must differ between rows to be taken for a key. A
 * column of plain whole numbers may well be a measurement, so it must do so at most of them. */
#define KEY_SHARE 0.02
#define NUMBERED_KEY_SHARE 0.5

/* Counts are small if this share of them is at most SMALL_COUNT, and none is zero. */
#define SMALL_COUNT 3
#define SMALL_SHARE 0.05
#define LEAST_COUNTS 8
#define LEAST_GAP_SHARE 0.01 /* gaps for each step; one long gap is an outage */

/* Rows may be transactions if this share of them has the time of the row before. */
#define FURTHER_SHARE 0.1

typedef struct {
  guint rows, times;
  guint crowd;             /* the most rows at one time */
  guint *splits;           /* for each column: the times at which it differs between rows */
  const PtStamp *twins[2]; /* the first two rows that share a time and differ */
} Repeats;

static void count_splits(Repeats *repeats, const PtFrame *frame, const GArray *samples, guint first,
                         guint end) {
  const PtTable *table = frame->table;
  const double *head = pt_table_row(table, g_array_index(samples, PtSample, first).row);
  for (int column = 0; column < table->header->n_columns; column++)
    for (guint i = first + 1; i < end; i++) {
      if (pt_cells_equal(head[column],
                         pt_table_row(table, g_array_index(samples, PtSample, i).row)[column]))
        continue;
      repeats->splits[column]++;
      if (!repeats->twins[0]) {
        repeats->twins[0] = pt_sample_stamp(frame, samples, first);
        repeats->twins[1] = pt_sample_stamp(frame, samples, i);
      }
      break;
    }
}

static void count_repeats(Repeats *repeats, const PtFrame *frame, const PtSeries *series) {
  repeats->rows += series->history->len;
  for (guint first = 0, end = 0; first < series->history->len; first = end) {
    while (end < series->history->len &&
           pt_sample_time(frame, series, end) == pt_sample_time(frame, series, first))
      end++;
    repeats->times++;
    repeats->crowd = MAX(repeats->crowd, end - first);
    if (end - first > 1)
      count_splits(repeats, frame, series->history, first, end);
  }
}

static const PtColumn *find_column(const PtFrame *frame, int index) {
  for (guint i = 0; i < frame->columns->len; i++)
    if (pt_frame_column(frame, i)->index == index)
      return pt_frame_column(frame, i);
  return NULL;
}

static gboolean may_be_key(const PtFrame *frame, const Repeats *repeats, int index,
                           gboolean named_targets) {
  const PtTable *table = frame->table;
  const PtColumn *column = find_column(frame, index);
  if (repeats->splits[index] < MAX(KEY_SHARE * repeats->times, 1) ||
      (column && column->role == PT_ROLE_TARGET && (named_targets || frame->n_targets == 1)))
    return FALSE;
  gboolean named = (column && column->categories) || pt_is_key_name(table->header->columns[index]);
  g_autoptr(GHashTable) values = g_hash_table_new(g_int64_hash, g_int64_equal); /* of their bits */
  for (guint row = 0; row < table->stamps->len; row++) {
    double *cell = pt_table_row(table, row) + index;
    named = named || pt_cell_label(*cell) >= 0;
    g_hash_table_add(values, cell);
    if ((!isnan(*cell) && *cell != floor(*cell)) ||
        g_hash_table_size(values) > repeats->rows / 2 + 1)
      return FALSE;
  }
  return named || (repeats->splits[index] >= NUMBERED_KEY_SHARE * repeats->times &&
                   g_hash_table_size(values) <= 2 * repeats->crowd);
}

static gboolean check_keys(const PtFrame *frame, const PtFrameOptions *options, GError **error) {
  const PtHeader *header = frame->table->header;
  if (options->fold.aggregate != PT_AGGREGATE_AUTO || g_strcmp0(header->reading.ids, "none") == 0)
    return TRUE;
  g_autofree guint *splits = g_new0(guint, header->n_columns);
  Repeats repeats = {.splits = splits};
  for (guint s = 0; s < frame->series->len; s++)
    count_repeats(&repeats, frame, pt_frame_series(frame, s));
  g_autoptr(GString) keys = g_string_new(NULL);
  for (int i = 0; i < header->n_columns && keys->len < 200; i++)
    if (may_be_key(frame, &repeats, i, options->columns.targets || header->usual_target))
      g_string_append_printf(keys, "%s%s", keys->len ? "," : "", header->columns[i]);
  if (keys->len == 0 || !repeats.twins[0])
    return TRUE;
  g_autofree char *time = pt_time_to_string(repeats.twins[0]->time);
  g_autofree char *ids = g_strjoinv(",", header->id_columns);
  return pt_fail(error, PT_ERROR_INPUT,
                 "%s: lines %u and %u are both at %s, and \"%s\" may tell series apart; give --id "
                 "\"%s%s%s\" if so, or --aggregate mean or sum to merge such rows",
                 header->source, MIN(repeats.twins[0]->line, repeats.twins[1]->line),
                 MAX(repeats.twins[0]->line, repeats.twins[1]->line), time, keys->str, ids,
                 *ids ? "," : "", keys->str);
}

typedef struct {
  gint64 counts, small, falls, cells, gaps;
  gboolean irregular;
} Counts;

/* FALSE if the series shows that the column is no count, or that its zeros are written. */
static gboolean add_counts(Counts *counts, const PtFrame *frame, const PtSeries *series,
                           const PtColumn *column) {
  const PtSample *samples = (const PtSample *)series->history->data;
  double previous = 0;
  for (guint i = 0; i < series->history->len; i++) {
    double value = pt_sample_value(frame, series->history, i, column);
    counts->gaps += i > 0 && samples[i].cell > samples[i - 1].cell + 1;
    if (isnan(value))
      continue;
    if (value < 1 || value != floor(value))
      return FALSE;
    counts->counts++;
    counts->small += value <= SMALL_COUNT;
    counts->falls += value <= previous;
    previous = value;
  }
  counts->cells += pt_series_last(series) - pt_series_first(series) + 1;
  counts->irregular = counts->irregular || series->irregular;
  return TRUE;
}

static gboolean check_counts(const PtFrame *frame, guint target, GError **error) {
  Counts counts = {0};
  if (frame->fold.gaps != PT_GAPS_AUTO || pt_lists_changes(frame->table->header))
    return TRUE;
  for (guint s = 0; s < frame->series->len; s++)
    if (!add_counts(&counts, frame, pt_frame_series(frame, s), pt_frame_column(frame, target)))
      return TRUE;
  if (counts.counts < LEAST_COUNTS || (double)counts.small < SMALL_SHARE * (double)counts.counts ||
      4 * counts.falls < counts.counts ||
      (counts.irregular ? frame->fold.aggregate != PT_AGGREGATE_AUTO
                        : (double)counts.gaps < MAX(LEAST_GAP_SHARE * (double)counts.cells, 2)))
    return TRUE;
  return pt_fail(
      error, PT_ERROR_INPUT,
      "%s: \"%s\" holds small counts but never 0, and %s, so rows of zero may have been "
      "left out; give %s",
      frame->table->header->source, frame->names[target],
      counts.irregular ? "its times are irregular" : "some steps have no row",
      counts.irregular
          ? "--aggregate sum --gaps zero if so, or --gaps hold if each value lasts until the next"
          : "--gaps zero if so, or --gaps missing if those steps are unknown");
}

static gboolean names_amount(const char *name) {
  PT_STATIC_REGEX(words, "(?<![a-z])(amount|sales|revenue|quantity|qty|debit|credit|umsatz|betrag|"
                         "montant|importe)(?![a-z])|^(sub)?total$");
  return g_regex_match(words, name, 0, NULL);
}

/* Rows that only repeat others, as where exports overlap, are not further transactions. */
static gboolean lists_transactions(const PtFrame *frame, const PtSeries *series,
                                   const PtColumn *column) {
  guint rows = series->history->len, further = 0;
  PtTally tally = {0};
  for (guint i = 0; i < rows; i++) {
    double value = pt_sample_value(frame, series->history, i, column);
    further += i > 0 && pt_sample_time(frame, series, i) == pt_sample_time(frame, series, i - 1) &&
               islessgreater(value, tally.latest);
    pt_tally_add(&tally, value);
  }
  return rows >= PT_TELLING_ROWS && !pt_tally_seldom_falls(&tally) &&
         (series->irregular || further >= FURTHER_SHARE * rows);
}

/* A till or a bank has a row for each payment. Their mean, held or not, is seldom what is wanted.
 */
static gboolean check_amounts(const PtFrame *frame, guint target, GError **error) {
  if (frame->fold.aggregate != PT_AGGREGATE_AUTO || frame->fold.gaps == PT_GAPS_HOLD ||
      pt_lists_changes(frame->table->header) || !names_amount(frame->names[target]))
    return TRUE;
  guint listed = 0;
  for (guint s = 0; s < frame->series->len; s++)
    listed += lists_transactions(frame, pt_frame_series(frame, s), pt_frame_column(frame, target));
  return 2 * listed <= frame->series->len ||
         pt_fail(
             error, PT_ERROR_INPUT,
             "%s: each row of \"%s\" may be one transaction, since times repeat or are irregular; "
             "give --aggregate sum --gaps zero --freq 1d for daily totals, or --aggregate mean",
             frame->table->header->source, frame->names[target]);
}

gboolean pt_frame_check_doubts(const PtFrame *frame, const PtFrameOptions *options,
                               GError **error) {
  if (frame->by_rows)
    return TRUE;
  if (!check_keys(frame, options, error))
    return FALSE;
  for (int target = 0; target < frame->n_targets; target++)
    if (!check_counts(frame, target, error) ||
        (!options->step.count && !check_amounts(frame, target, error)))
      return FALSE;
  return TRUE;
}
