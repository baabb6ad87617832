#include "core/latent/epochs.h"

#define USUAL_SPLIT "0.7,0.1,0.2"
#define USUAL_CONTEXT 720
#define USUAL_HORIZON 96
#define PERIOD 24

/* Of all series and channels together, gaps included. */
#define MAX_VALUES 200000000

static void epochs_clear(PtEpochs *epochs) {
  pt_frame_unref(epochs->frame);
  g_array_unref(epochs->columns);
  g_free(epochs->split);
  for (PtPart *part = epochs->parts; part < epochs->parts + PT_N_PARTS; part++) {
    g_ptr_array_unref(part->stretches);
    g_array_unref(part->starts);
    g_array_unref(part->cuts);
  }
}

PT_DEFINE_SHARED(PtEpochs, pt_epochs, epochs_clear)

static void slices_clear(PtSlices *slices) {
  pt_epochs_unref(slices->epochs);
  g_array_unref(slices->starts);
}

PT_DEFINE_SHARED(PtSlices, pt_slices, slices_clear)

PtSlices *pt_slices_of(const PtEpochs *epochs, PtPartKind part, const GArray *order, guint first,
                       guint end) {
  PtSlices *slices = g_atomic_rc_box_new0(PtSlices);
  *slices =
      (PtSlices){pt_epochs_ref(epochs), part, g_array_new(FALSE, FALSE, sizeof(int)), first, FALSE};
  g_array_append_vals(slices->starts, &g_array_index(order, int, first), end - first);
  return slices;
}

static gint64 length_of(const PtSeries *series) {
  return pt_series_last(series) - pt_series_first(series) + 1;
}

static gboolean has_ett_columns(char **columns) {
  static const char *const names[] = {"HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT"};
  gsize found = 0;
  while (found < G_N_ELEMENTS(names) && pt_find_name(columns, names[found]) >= 0)
    found++;
  return found == G_N_ELEMENTS(names) && g_strv_length(columns) == found;
}

/* The ETT files have 12, 4 and 4 months of 30 days. */
static const char *usual_split(const PtFrame *frame, const PtSeries *series) {
  double step = pt_step_length(series->grid.step);
  if (!has_ett_columns(frame->table->header->columns) ||
      (double)length_of(series) * step < 600 * PT_DAY)
    return USUAL_SPLIT;
  return step == PT_HOUR          ? "8640,2880,2880"
         : step == 15 * PT_MINUTE ? "34560,11520,11520"
                                  : USUAL_SPLIT;
}

static gboolean parse_split(const char *text, double *sizes, GError **error) {
  g_auto(GStrv) items = pt_split_list(text);
  gboolean valid = g_strv_length(items) == PT_N_PARTS;
  for (int i = 0; valid && i < PT_N_PARTS; i++)
    valid = pt_parse_number(items[i], sizes + i) && sizes[i] > 0 && sizes[i] <= MAX_VALUES &&
            (sizes[0] < 1 || sizes[i] == floor(sizes[i]));
  return (valid && (sizes[0] >= 1 || fabs(sizes[0] + sizes[1] + sizes[2] - 1) < 1e-6)) ||
         pt_fail(error, PT_ERROR_SETTING,
                 "the split \"%s\" is neither three shares that add up to 1, such as " USUAL_SPLIT
                 ", nor three numbers of steps",
                 text);
}

static void find_ends(const double *sizes, gint64 length, gint64 *ends) {
  gboolean shares = sizes[0] < 1;
  ends[0] = (gint64)(shares ? (double)length * sizes[0] : sizes[0]);
  ends[1] = shares ? length - (gint64)((double)length * sizes[2]) : ends[0] + (gint64)sizes[1];
  ends[2] = shares ? length : ends[1] + (gint64)sizes[2];
  for (int i = 0; i < PT_N_PARTS; i++)
    ends[i] = MIN(ends[i], length);
}

static gint64 whole_periods(gint64 room, int most) {
  return room < PERIOD ? MAX(room, 1) : MIN(room / PERIOD * PERIOD, most);
}

static gboolean choose_lengths(PtEpochs *self, const PtEpochOptions *options, PtStep step,
                               GError **error) {
  gint64 held = MIN(self->ends[1] - self->ends[0], self->ends[2] - self->ends[1]);
  gint64 context =
      pt_span_steps(options->context, step, whole_periods(self->ends[0] / 4, USUAL_CONTEXT));
  gint64 horizon = pt_span_steps(options->horizon, step, whole_periods(held / 2, USUAL_HORIZON));
  self->context = (int)(options->reconstruct ? CLAMP(held, 1, PERIOD) : context);
  self->horizon = options->reconstruct ? 0 : (int)horizon;
  return context <= PT_MAX_LATENT_LENGTH ||
         pt_fail(error, PT_ERROR_SETTING,
                 "a context of %" G_GINT64_FORMAT " steps is past the limit of %d", context,
                 PT_MAX_LATENT_LENGTH);
}

/* For each step, how many before it have some value. */
static int *count_observed(const PtWindow *stretch) {
  int *counts = g_new0(int, stretch->length + 1);
  for (int step = 0; step < stretch->length; step++) {
    int row = 0;
    while (row < stretch->n_rows && isnan(pt_window_history(stretch, row)[step]))
      row++;
    counts[step + 1] = counts[step] + (row < stretch->n_rows);
  }
  return counts;
}

/* The windows whose outcomes lie in the steps from `from` to before `end`, and are not all missing.
 * `offset` is the length of the part's stretches so far. */
static void add_stretch(PtEpochs *self, PtPart *part, const PtSeries *series, gint64 from,
                        gint64 end, int stride, int *offset) {
  gint64 first = self->horizon ? MAX(from - self->context, 0) : from;
  int span = self->context + self->horizon, length = (int)(end - first);
  if (length < span)
    return;
  PtCut whole = {series, pt_series_first(series) + end - 1, length, .columns = self->columns};
  PtWindow *stretch = pt_frame_cut(self->frame, &whole);
  g_autofree int *observed = count_observed(stretch);
  for (gint64 start = 0; start + span <= length; start += stride) {
    if (observed[start + span] == observed[start + (self->horizon ? self->context : 0)])
      continue;
    PtCut cut = {series,        whole.origin - length + start + self->context,
                 self->context, self->horizon,
                 self->columns, .outcome = TRUE};
    g_array_append_val(part->cuts, cut);
    g_array_append_vals(part->starts, &(int){*offset + (int)start}, 1);
  }
  g_ptr_array_add(part->stretches, stretch);
  *offset += length;
}

static gboolean fill_part(PtEpochs *self, PtPartKind kind, const double *sizes, int stride,
                          GError **error) {
  static const char *const uses[] = {"training", "validation", "testing"};
  PtPart *part = self->parts + kind;
  int offset = 0;
  for (guint i = 0; i < self->frame->series->len; i++) {
    const PtSeries *series = pt_frame_series(self->frame, i);
    gint64 ends[PT_N_PARTS];
    find_ends(sizes, length_of(series), ends);
    add_stretch(self, part, series, kind ? ends[kind - 1] : 0, ends[kind],
                kind && !self->horizon ? self->context : stride, &offset);
  }
  return part->starts->len > 0 ||
         pt_fail(error, PT_ERROR_INPUT,
                 "%s leaves %" G_GINT64_FORMAT " steps for %s, which hold no window with a context "
                 "of %d and a horizon of %d; give more rows, shorter lengths or another split",
                 self->frame->table->header->source,
                 self->ends[kind] - (kind ? self->ends[kind - 1] : 0), uses[kind], self->context,
                 self->horizon);
}

static const PtSeries *find_longest(const PtFrame *frame, GError **error) {
  const PtSeries *longest = pt_frame_series(frame, 0);
  double values = 0;
  for (guint i = 0; i < frame->series->len; i++) {
    const PtSeries *series = pt_frame_series(frame, i);
    values += (double)length_of(series) * frame->columns->len;
    if (!pt_step_equal(series->grid.step, longest->grid.step))
      return pt_fail_null(
          error, PT_ERROR_INPUT,
          "the series \"%s\" and \"%s\" have different steps; choose one with --freq", longest->id,
          series->id);
    longest = length_of(series) > length_of(longest) ? series : longest;
  }
  return values <= MAX_VALUES
             ? longest
             : pt_fail_null(error, PT_ERROR_INPUT,
                            "%s spans %.0f values, past the limit of %d; give a coarser --freq",
                            frame->table->header->source, values, MAX_VALUES);
}

PtEpochs *pt_epochs_new(const PtFrame *frame, const PtEpochOptions *options, GError **error) {
  const PtSeries *longest = find_longest(frame, error);
  if (!longest)
    return NULL;
  const char *split = options->split ? options->split : usual_split(frame, longest);
  double sizes[PT_N_PARTS] = {0};
  if (!parse_split(split, sizes, error))
    return NULL;
  g_autoptr(PtEpochs) self = g_atomic_rc_box_new0(PtEpochs);
  self->split = g_strdup(split);
  self->frame = pt_frame_ref(frame);
  self->columns = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < frame->columns->len; i++)
    if (!pt_frame_column(frame, i)->categories)
      g_array_append_val(self->columns, i);
  for (int kind = 0; kind < PT_N_PARTS; kind++)
    self->parts[kind] = (PtPart){pt_windows_new(), g_array_new(FALSE, FALSE, sizeof(int)),
                                 g_array_new(FALSE, FALSE, sizeof(PtCut))};
  find_ends(sizes, length_of(longest), self->ends);
  gboolean sound = choose_lengths(self, options, longest->grid.step, error);
  for (int kind = 0; sound && kind < PT_N_PARTS; kind++)
    sound = fill_part(self, kind, sizes, options->stride, error);
  return sound ? g_steal_pointer(&self) : NULL;
}
