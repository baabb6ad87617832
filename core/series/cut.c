#include "core/series/cut.h"

#include "core/series/cells.h"
#include "core/series/counter.h"

#include <math.h>

static guint column_of(const PtCut *cut, int row) {
  return cut->columns ? g_array_index(cut->columns, guint, row) : (guint)row;
}

static int count_rows(const PtFrame *frame, const PtCut *cut) {
  return (int)(cut->columns ? cut->columns : frame->columns)->len;
}

static int count_targets(const PtFrame *frame, const PtCut *cut) {
  int count = 0;
  while (count < count_rows(frame, cut) && column_of(cut, count) < (guint)frame->n_targets)
    count++;
  return count;
}

static int category_of(const PtColumn *column, double cell) {
  return isnan(cell) ? column->categories - 1 : (int)cell;
}

/* Beside several targets, the categories seen by the origin are numbered in order, then "missing".
 */
static double *number_categories(const PtFrame *frame, const PtCut *cut, guint index) {
  int missing = pt_frame_column(frame, index)->categories - 1, count = 0;
  const gint64 *debuts = frame->debuts->pdata[index];
  gint64 now =
      pt_sample_time(frame, cut->series, pt_samples_through(cut->series->history, cut->origin) - 1);
  double *codes = g_new0(double, missing + 2);
  for (int i = 0; i < missing; i++)
    codes[i] = debuts[i] <= now ? (double)count++ : NAN;
  codes[missing] = count;
  codes[missing + 1] = NAN;
  return codes;
}

/* Beside one, a category stands for the mean of that target in it, drawn towards the overall mean.
 */
static double *average_categories(const PtFrame *frame, const PtCut *cut, const PtColumn *column) {
  const GArray *samples = cut->series->history;
  guint first = cut->forgetful ? pt_samples_through(samples, cut->origin - cut->context) : 0;
  guint seen = pt_samples_through(samples, cut->origin);
  int unseen = column->categories;
  double *codes = g_new0(double, unseen + 1);
  g_autofree guint *counts = g_new0(guint, unseen + 1);
  double total = 0;
  guint observed = 0;
  for (guint i = first; i < seen; i++) {
    double target = pt_sample_value(frame, samples, i, pt_frame_column(frame, column_of(cut, 0)));
    int category = category_of(column, pt_sample_value(frame, samples, i, column));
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

gboolean pt_cut_finds_counter(const PtFrame *frame, const PtCut *cut, guint column) {
  const PtColumn *chosen = pt_frame_column(frame, column);
  const GArray *samples = cut->series->history;
  if (chosen->counter == PT_COUNTER_NEVER || !pt_fold_allows_counter(frame->fold))
    return FALSE;
  PtTally tally = {0};
  guint end = pt_samples_through(samples, cut->origin);
  guint first = pt_samples_through(samples, cut->origin - cut->context);
  for (guint i = first; i < end && !tally.fell; i++)
    pt_tally_add(&tally, pt_sample_value(frame, samples, i, chosen));
  gboolean slow = first < end && pt_is_slow(pt_sample_stamp(frame, samples, first)->time,
                                            pt_sample_stamp(frame, samples, end - 1)->time,
                                            end - first, frame->by_rows);
  return chosen->counter == PT_COUNTER_ALWAYS ||
         pt_tally_shows_counter(&tally, slow, frame->names[column]);
}

/* Readings that make a counter may still not show as one on a coarse grid, which resets can fill.
 * And a gap that ends in a reset cannot be filled from both sides. */
static gboolean shows_counter(const PtWindow *window, int row, const PtColumn *column) {
  PtTally tally = {0};
  for (int i = 0; i < window->length; i++)
    pt_tally_add(&tally, pt_window_history(window, row)[i]);
  gboolean shows =
      tally.readings > 1 && (column->counter == PT_COUNTER_ALWAYS || pt_tally_seldom_falls(&tally));
  for (int i = 0; i < window->horizon; i++) {
    shows = shows && !(pt_window_future(window, row)[i] < tally.latest);
    tally.latest = fmax(tally.latest, pt_window_future(window, row)[i]);
  }
  return shows;
}

static void encode_categories(PtWindow *window, int row, const PtFrame *frame, const PtCut *cut) {
  const PtColumn *column = pt_frame_column(frame, column_of(cut, row));
  double *history = pt_window_history(window, row), *future = pt_window_future(window, row);
  g_autofree double *codes = window->n_targets > 1
                                 ? number_categories(frame, cut, column_of(cut, row))
                                 : average_categories(frame, cut, column);
  for (int i = 0; i < window->length; i++)
    history[i] = codes[category_of(column, history[i])];
  for (int i = 0; i < window->horizon; i++)
    future[i] = isnan(future[i]) ? NAN : codes[(int)future[i]];
}

static void cut_row(PtWindow *window, int row, const PtFrame *frame, const PtCut *cut) {
  const PtSeries *series = cut->series;
  guint index = column_of(cut, row);
  gboolean counter = pt_cut_finds_counter(frame, cut, index);
  PtColumnTrack track = pt_column_track(frame, series, index, counter);
  pt_column_track_fill(&track, series->history, cut->origin - window->length + 1, window->length,
                       pt_window_history(window, row));
  if (track.column->role == PT_ROLE_KNOWN || cut->gap) {
    pt_column_track_fill(&track, series->ahead, cut->origin + 1, window->horizon,
                         pt_window_future(window, row));
    pt_column_track_fill(&track, series->history, cut->origin + 1, window->horizon,
                         pt_window_future(window, row));
  }
  if (track.column->categories)
    encode_categories(window, row, frame, cut);
  if (track.column->role != PT_ROLE_TARGET)
    return;
  window->never_negative[row] = cut->origin < series->first_negative[index];
  window->counter[row] = counter && shows_counter(window, row, track.column);
  if (window->outcome)
    pt_column_track_fill(&track, series->history, cut->origin + 1, window->horizon,
                         pt_window_outcome(window, row));
  if (window->outcome && window->counter[row])
    pt_counter_unwind(pt_window_outcome(window, row), window->horizon,
                      pt_counter_latest(window, row));
}

/* Without a zone, a window is written in the offset that its origin had. */
PtGrid pt_cut_grid(const PtFrame *frame, const PtCut *cut, gint64 *origin) {
  const PtSeries *series = cut->series;
  guint last = pt_samples_through(series->history, cut->origin) - 1;
  PtTime time = pt_sample_stamp(frame, series->history, last)->time;
  *origin = frame->by_rows ? 0 : cut->origin;
  if (!frame->by_rows)
    return series->grid.zone ? series->grid : pt_grid_with_offset(series->grid, time.offset);
  PtGrid grid = pt_grid_through(series->grid.step, time);
  grid.zone = series->grid.zone;
  return grid;
}

PtWindow *pt_frame_cut(const PtFrame *frame, const PtCut *cut) {
  int n_rows = count_rows(frame, cut);
  g_autofree char **names = g_new0(char *, n_rows + 1);
  for (int row = 0; row < n_rows; row++)
    names[row] = frame->names[column_of(cut, row)];
  PtWindow *window = pt_window_new(names, n_rows, pt_cut_length(cut), cut->horizon);
  window->id = g_strdup(cut->series->id);
  window->n_targets = count_targets(frame, cut);
  window->grid = pt_cut_grid(frame, cut, &window->origin);
  if (frame->by_rows)
    window->rows_so_far = frame->first_row + cut->series->forgotten + cut->origin + 1;
  window->gap = cut->gap;
  if (cut->outcome)
    pt_window_add_outcome(window);
  for (int row = 0; row < n_rows; row++)
    cut_row(window, row, frame, cut);
  return window;
}

gboolean pt_cut_has_history(const PtFrame *frame, const PtCut *cut, guint column) {
  return pt_frame_has_values(frame, cut->series, column, cut->origin - cut->context + 1,
                             cut->origin);
}

gboolean pt_cut_can_teach(const PtFrame *frame, const PtCut *cut) {
  gboolean any_outcome = !cut->outcome;
  for (int row = 0, targets = count_targets(frame, cut); row < targets; row++) {
    guint column = column_of(cut, row);
    if (!pt_cut_has_history(frame, cut, column))
      return FALSE;
    any_outcome = any_outcome || pt_frame_has_values(frame, cut->series, column, cut->origin + 1,
                                                     cut->origin + cut->horizon);
  }
  return any_outcome;
}

gboolean pt_frame_check_cut(const PtFrame *frame, const PtCut *cut, GError **error) {
  const PtSeries *series = cut->series;
  for (int row = 0, targets = count_targets(frame, cut); row < targets; row++) {
    if (pt_cut_has_history(frame, cut, column_of(cut, row)))
      continue;
    g_autofree char *whose =
        *series->id ? g_strdup_printf(" of series \"%s\"", series->id) : g_strdup("");
    g_autofree char *when = pt_samples_through(series->history, cut->origin - cut->context)
                                ? g_strdup_printf(" in its last %d steps", cut->context)
                                : g_strdup("");
    return pt_fail(error, PT_ERROR_INPUT, "%s: column \"%s\"%s has no values%s",
                   frame->table->header->source, frame->names[column_of(cut, row)], whose, when);
  }
  return TRUE;
}
