#include "core/series/frame.h"

#include "core/series/clock.h"
#include "core/series/ids.h"
#include "core/series/index.h"
#include "core/series/placement.h"

#include <math.h>

/* For steps that are only numbered. */
#define PLAIN_SEASON 12
#define PLAIN_CONTEXT 2880

/* Times stay well inside 64 bits. */
#define LONGEST_HORIZON 4e18

static void series_clear(gpointer data) {
  PtSeries *series = data;
  g_array_unref(series->history);
  g_array_unref(series->ahead);
  g_free(series->first_negative);
  g_free(series->clock);
}

static void frame_clear(PtFrame *frame) {
  pt_table_unref(frame->table);
  g_clear_pointer(&frame->columns, g_array_unref);
  g_strfreev(frame->names);
  g_array_unref(frame->series);
  g_clear_pointer(&frame->debuts, g_ptr_array_unref);
}

PT_DEFINE_SHARED(PtFrame, pt_frame, frame_clear)

gboolean pt_frame_options_set_frequency(PtFrameOptions *options, const char *text, GError **error) {
  double number;
  options->by_rows = g_strcmp0(text, "rows") == 0;
  options->step = (PtStep){0};
  if (text && pt_parse_number(text, &number) && number >= 1e-6 && number < 1e9)
    options->step.count = llround(number * PT_SECOND);
  else if (text && !options->by_rows && !g_str_equal(text, "auto") &&
           !pt_step_parse(text, &options->step))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the frequency \"%s\" is neither a step such as 15min, 1d or 1mo nor \"rows\"",
                   text);
  return TRUE;
}

const PtForgotten *pt_find_forgotten(const PtFrameOptions *options, const char *id) {
  static const PtForgotten nothing;
  const PtForgotten *found =
      options->forgotten ? g_hash_table_lookup(options->forgotten, id) : NULL;
  return found ? found : &nothing;
}

/* Adds the rows of `future` below the history's, in its columns. */
static gboolean append_future(PtTable *table, const PtTable *future, GError **error) {
  const PtHeader *header = table->header;
  g_autoptr(PtTable) widened = pt_table_new(header);
  guint rows = future->stamps->len;
  if (header->time_column && !future->header->time_column)
    return pt_fail(error, PT_ERROR_INPUT, "%s has no time column", future->header->source);
  for (guint i = 0; i < future->labels->len; i++)
    pt_table_intern(widened, pt_table_label(future, i));
  g_array_append_vals(widened->stamps, future->stamps->data, rows);
  g_array_set_size(widened->cells, rows * header->n_columns);
  for (guint i = 0; i < widened->cells->len; i++)
    g_array_index(widened->cells, double, i) = NAN;
  for (int from = 0; from < future->header->n_columns; from++) {
    int to = pt_require_name(header->columns, future->header->columns[from], header->source, error);
    if (to < 0) {
      g_prefix_error(error, "%s does not fit its history: ", future->header->source);
      return FALSE;
    }
    for (guint row = 0; row < rows; row++)
      pt_table_row(widened, row)[to] = pt_table_row(future, row)[from];
  }
  widened->time_fault = g_strdup(future->time_fault);
  pt_table_append(table, widened);
  return TRUE;
}

static void add_sample(GArray *samples, guint row) {
  PtSample sample = {0, row};
  g_array_append_val(samples, sample);
}

/* Without usable times, the rows of each series are numbered. */
static void number_rows(PtFrame *frame, gboolean shared_future) {
  for (guint s = 0; s < frame->series->len; s++) {
    const PtSeries *series = pt_frame_series(frame, s);
    for (guint i = 0; i < series->history->len + series->ahead->len; i++) {
      gboolean past = i < series->history->len;
      guint row = past ? g_array_index(series->history, PtSample, i).row
                       : g_array_index(series->ahead, PtSample, i - series->history->len).row;
      gint64 number = past || !shared_future ? frame->first_row + series->forgotten + i : G_MAXINT;
      pt_table_stamp(frame->table, row)->time = (PtTime){number * PT_SECOND, 0, PT_NOTATION_NUMBER};
    }
  }
}

static void group_rows(PtFrame *frame, guint history_rows, gboolean shared_future,
                       const PtFrameOptions *options) {
  const PtTable *table = frame->table;
  g_autofree guint *places = g_new0(guint, table->labels->len); /* label -> 1 + its series */
  for (guint row = 0; row < table->stamps->len; row++) {
    guint label = pt_table_stamp(table, row)->series;
    if (row < history_rows && !places[label]) {
      PtSeries series = {.id = pt_table_label(table, label),
                         .history = g_array_new(FALSE, FALSE, sizeof(PtSample)),
                         .ahead = g_array_new(FALSE, FALSE, sizeof(PtSample))};
      series.forgotten = pt_find_forgotten(options, series.id)->rows;
      places[label] = g_array_append_val(frame->series, series)->len;
    }
    if (row < history_rows)
      add_sample(pt_frame_series(frame, places[label] - 1)->history, row);
    else if (!shared_future && places[label])
      add_sample(pt_frame_series(frame, places[label] - 1)->ahead, row);
    for (guint s = 0; row >= history_rows && shared_future && s < frame->series->len; s++)
      add_sample(pt_frame_series(frame, s)->ahead, row);
  }
}

static gboolean has_target(const PtFrame *frame, const PtSample *sample) {
  for (int i = 0; i < frame->n_targets; i++)
    if (!isnan(pt_table_row(frame->table,
                            sample->row)[g_array_index(frame->columns, PtColumn, i).index]))
      return TRUE;
  return FALSE;
}

static void move_trailing_rows_ahead(const PtFrame *frame, PtSeries *series) {
  const PtSample *samples = (const PtSample *)series->history->data;
  guint kept = series->history->len;
  while (kept > 1 && !has_target(frame, samples + kept - 1))
    kept--;
  g_array_append_vals(series->ahead, samples + kept, series->history->len - kept);
  g_array_set_size(series->history, kept);
}

PtDefaults pt_default_lengths(const PtGrid *grid, gboolean by_rows) {
  gboolean plain = grid->anchor.notation == PT_NOTATION_NUMBER;
  return (PtDefaults){plain ? PLAIN_SEASON : pt_step_season(grid->step),
                      plain || by_rows ? PLAIN_CONTEXT : pt_step_context(grid->step)};
}

static gboolean choose_lengths(const PtFrame *frame, PtSeries *series,
                               const PtFrameOptions *options, GError **error) {
  PtStep step = series->grid.step;
  gboolean plain = series->grid.anchor.notation == PT_NOTATION_NUMBER;
  if (plain && (options->horizon.duration.count || options->context.duration.count))
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s has no dates, so give the horizon and context in steps",
                   frame->table->header->source);
  gint64 length =
      options->endless ? G_MAXINT : pt_series_last(series) - pt_series_first(series) + 1;
  gint64 known = pt_series_steps_known(series);
  PtDefaults defaults = pt_default_lengths(&series->grid, frame->by_rows);
  gint64 season = CLAMP(length / PT_HISTORY_PER_HORIZON, 1, defaults.season);
  gint64 horizon =
      pt_span_steps(options->horizon, step, known > 0 ? MIN(known, options->reach) : season);
  gint64 context = pt_span_steps(options->context, step, defaults.context);
  if (horizon > PT_MAX_HORIZON || (double)horizon * pt_step_length(step) > LONGEST_HORIZON)
    return pt_fail(error, PT_ERROR_SETTING,
                   "a horizon of %" G_GINT64_FORMAT
                   " steps is past the limit of %d steps or 100,000 years",
                   horizon, PT_MAX_HORIZON);
  series->horizon = (int)horizon;
  series->context = (int)MIN(context, options->max_context);
  return TRUE;
}

/* A future file may keep the history's header, and leave the targets empty. */
static GStrv filled_columns(const PtTable *future) {
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (int i = 0; future && i < future->header->n_columns; i++) {
    guint row = 0;
    while (row < future->stamps->len && pt_cells_equal(pt_table_row(future, row)[i], NAN))
      row++;
    if (row < future->stamps->len)
      g_strv_builder_add(names, future->header->columns[i]);
  }
  return g_strv_builder_end(names);
}

static gboolean use_columns(PtFrame *frame, guint history_rows, const PtTable *future,
                            const PtColumnOptions *options, GError **error) {
  g_auto(GStrv) ahead = filled_columns(future);
  frame->columns = pt_choose_columns(frame->table, history_rows, ahead, options, error);
  if (!frame->columns)
    return FALSE;
  frame->names = g_new0(char *, frame->columns->len + 1);
  for (guint i = 0; i < frame->columns->len; i++) {
    const PtColumn *column = &g_array_index(frame->columns, PtColumn, i);
    frame->names[i] = g_strdup(frame->table->header->columns[column->index]);
    frame->n_targets += column->role == PT_ROLE_TARGET;
  }
  return TRUE;
}

PtFrame *pt_frame_new(PtTable *table, const PtTable *future, const PtFrameOptions *options,
                      GError **error) {
  g_autoptr(PtFrame) frame = g_atomic_rc_box_new0(PtFrame);
  frame->table = table;
  frame->series = g_array_new(FALSE, FALSE, sizeof(PtSeries));
  g_array_set_clear_func(frame->series, series_clear);
  frame->by_rows = options->by_rows || !table->header->time_column;
  frame->fold = options->fold;
  frame->first_row = options->first_row;
  if (pt_ids_number_rows(table))
    pt_forget_ids(table);
  frame->wordy = pt_drop_wordy_series(table);
  guint history_rows = table->stamps->len;
  if (history_rows == 0)
    return pt_fail_null(error, PT_ERROR_INPUT, "%s has a header but no rows",
                        table->header->source);
  future = future && future->stamps->len > 0 ? future : NULL;

  if ((future && !append_future(table, future, error)) ||
      !use_columns(frame, history_rows, future, &options->columns, error))
    return NULL;
  if (table->time_fault && !frame->by_rows)
    return pt_fail_null(error, PT_ERROR_INPUT, "%s", table->time_fault);

  gboolean shared_future = future && !future->header->id_columns[0];
  group_rows(frame, history_rows, shared_future, options);
  if (table->time_fault || !table->header->time_column)
    number_rows(frame, shared_future);
  else if (!pt_set_clock(frame, history_rows, options->zone, error))
    return NULL;
  if (!pt_place_series(frame, options, error))
    return NULL;
  for (guint i = 0; i < frame->series->len; i++) {
    if (options->columns.known && !future)
      move_trailing_rows_ahead(frame, pt_frame_series(frame, i));
    if (!choose_lengths(frame, pt_frame_series(frame, i), options, error))
      return NULL;
  }
  pt_index_frame(frame, options);
  return g_steal_pointer(&frame);
}

guint pt_samples_through(const GArray *samples, gint64 cell) {
  guint low = 0, high = samples->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(samples, PtSample, middle).cell <= cell)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
