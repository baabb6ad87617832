/* Cutting windows out of a frame. */
#include "core/series/frame.h"

#include <math.h>

/* How many samples lie in cells up to `cell`. */
static guint count_through(const GArray *samples, gint64 cell) {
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

static double value_of(const PtFrame *frame, const GArray *samples, guint i,
                       const PtColumn *column) {
  return pt_table_row(frame->table, g_array_index(samples, PtSample, i).row)[column->index];
}

static int category_of(const PtColumn *column, double cell) {
  return isnan(cell) ? column->categories - 1 : (int)cell;
}

/* Fills the cells from `first` on that have samples: with their mean, or their last category. */
static void fill(double *values, int count, gint64 first, const PtFrame *frame,
                 const GArray *samples, const PtColumn *column) {
  gint64 previous = G_MININT64;
  int seen = 0;
  for (guint i = count_through(samples, first - 1); i < samples->len; i++) {
    gint64 at = g_array_index(samples, PtSample, i).cell - first;
    if (at >= count)
      break;
    double value = value_of(frame, samples, i, column);
    if (column->categories) {
      values[at] = category_of(column, value);
    } else if (!isnan(value)) {
      seen = at == previous ? seen + 1 : 1;
      values[at] = seen == 1 ? value : values[at] + (value - values[at]) / seen;
      previous = at;
    }
  }
}

/* What each category stands for. Beside one target it is the mean of that target in the category,
 * over all history and drawn towards the overall mean; beside several, its own number. */
static double *encode_categories(const PtFrame *frame, const PtSeries *series, guint seen,
                                 const PtColumn *column) {
  int unseen = column->categories;
  double *codes = g_new0(double, unseen + 1);
  if (frame->n_targets > 1) {
    for (int i = 0; i <= unseen; i++)
      codes[i] = i < unseen ? (double)i : NAN;
    return codes;
  }
  g_autofree guint *counts = g_new0(guint, unseen + 1);
  double total = 0;
  guint observed = 0;
  for (guint i = 0; i < seen; i++) {
    double target = value_of(frame, series->history, i, (const PtColumn *)frame->columns->data);
    int category = category_of(column, value_of(frame, series->history, i, column));
    if (isnan(target))
      continue;
    codes[category] += target;
    counts[category]++;
    total += target;
    observed++;
  }
  /* Written as a change to the mean, a lone category equals the unseen ones exactly. */
  double mean = observed ? total / observed : 0;
  for (int i = 0; i <= unseen; i++)
    codes[i] = mean + (counts[i] ? (codes[i] / counts[i] - mean) * counts[i] / (counts[i] + 1) : 0);
  return codes;
}

static void cut_row(PtWindow *window, int row, const PtFrame *frame, const PtSeries *series,
                    gint64 origin) {
  const PtColumn *column = &g_array_index(frame->columns, PtColumn, row);
  double *history = pt_window_history(window, row), *future = pt_window_future(window, row);
  guint seen = count_through(series->history, origin);
  fill(history, window->length, origin - window->length + 1, frame, series->history, column);
  if (column->role == PT_ROLE_KNOWN) {
    fill(future, window->horizon, origin + 1, frame, series->ahead, column);
    fill(future, window->horizon, origin + 1, frame, series->history, column);
  }
  if (column->categories) {
    g_autofree double *codes = encode_categories(frame, series, seen, column);
    for (int i = 0; i < window->length; i++)
      history[i] = codes[category_of(column, history[i])];
    for (int i = 0; i < window->horizon; i++)
      future[i] = isnan(future[i]) ? NAN : codes[(int)future[i]];
  }
  gboolean signs = column->role == PT_ROLE_TARGET;
  for (guint i = 0; signs && i < seen; i++)
    signs = !(value_of(frame, series->history, i, column) < 0);
  window->never_negative[row] = signs;
}

PtWindow *pt_frame_cut(const PtFrame *frame, const PtSeries *series, gint64 origin, int context,
                       int horizon) {
  int length = (int)MIN(origin - pt_series_first(series) + 1, context);
  PtWindow *window = pt_window_new(frame->names, (int)frame->columns->len, length, horizon);
  window->id = g_strdup(series->id);
  window->n_targets = frame->n_targets;
  window->grid = series->grid;
  window->origin = origin;
  if (frame->by_rows) {
    guint row = g_array_index(series->history, PtSample, origin).row;
    window->grid = pt_grid_through(series->grid.step, pt_table_stamp(frame->table, row)->time);
    window->origin = 0;
  }
  for (int row = 0; row < window->n_rows; row++)
    cut_row(window, row, frame, series, origin);
  return window;
}

gboolean pt_frame_check_cut(const PtFrame *frame, const PtSeries *series, gint64 origin,
                            int context, GError **error) {
  guint first = count_through(series->history, origin - context);
  guint end = count_through(series->history, origin);
  for (int row = 0; row < frame->n_targets; row++) {
    guint i = first;
    while (i < end && isnan(value_of(frame, series->history, i,
                                     &g_array_index(frame->columns, PtColumn, row))))
      i++;
    if (i < end)
      continue;
    g_autofree char *whose =
        *series->id ? g_strdup_printf(" of series \"%s\"", series->id) : g_strdup("");
    g_autofree char *when =
        first ? g_strdup_printf(" in its last %d steps", context) : g_strdup("");
    return pt_fail(error, PT_ERROR_INPUT, "%s: column \"%s\"%s has no values%s",
                   frame->table->header->source, frame->names[row], whose, when);
  }
  return TRUE;
}
