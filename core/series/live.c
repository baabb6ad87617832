#include "core/series/live.h"

/* The rows of a series that its step is inferred from; the first to have them picks the columns. */
#define SETTLING_ROWS 16

typedef struct {
  PtTable *rows;
  PtFrameOptions options; /* with the grid and lengths fixed, once `settled` */
  gboolean settled;
  gint64 next; /* the next origin's cell, or its row's number if taken by rows */
  gint64 due;  /* likewise, of what completes its window */
} Tail;

struct PtLive {
  PtLiveOptions options;
  GPtrArray *tails; /* in order of arrival */
  GHashTable *by_id;
  char *lists[3]; /* the targets, covariates and known ones, once picked */
  PtAnnotations *annotations;
};

static void tail_free(gpointer tail) {
  pt_table_unref(((Tail *)tail)->rows);
  g_free(tail);
}

PtLive *pt_live_new(const PtLiveOptions *options) {
  PtLive *live = g_new0(PtLive, 1);
  live->options = *options;
  live->options.frame.endless = TRUE;
  live->tails = g_ptr_array_new_with_free_func(tail_free);
  live->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return live;
}

void pt_live_free(PtLive *live) {
  g_ptr_array_unref(live->tails);
  g_hash_table_unref(live->by_id);
  for (gsize i = 0; i < G_N_ELEMENTS(live->lists); i++)
    g_free(live->lists[i]);
  pt_annotations_unref(live->annotations);
  g_free(live);
}

const PtAnnotations *pt_live_annotations(const PtLive *live) {
  return live->annotations;
}

gsize pt_live_count_rows(const PtLive *live) {
  gsize count = 0;
  for (guint i = 0; i < live->tails->len; i++)
    count += ((const Tail *)live->tails->pdata[i])->rows->stamps->len;
  return count;
}

static char *list_role(const PtFrame *frame, PtRole role) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < frame->columns->len; i++)
    if (pt_frame_column(frame, i)->role == role)
      g_string_append_printf(list, "%s%s", list->len ? "," : "", frame->names[i]);
  return g_string_free(list, list->len == 0);
}

static gboolean settle_stream(PtLive *live, const PtFrame *frame, GError **error) {
  char **lists = live->lists;
  live->annotations = pt_annotations_load(&live->options.annotations, frame, error);
  if (!live->annotations)
    return FALSE;
  lists[0] = list_role(frame, PT_ROLE_TARGET);
  lists[1] = list_role(frame, PT_ROLE_PAST);
  lists[2] = list_role(frame, PT_ROLE_KNOWN);
  live->options.frame.columns = (PtColumnOptions){lists[0], lists[1] ? lists[1] : "none", lists[2],
                                                  live->options.frame.columns.counters};
  return TRUE;
}

static void settle_tail(Tail *tail, const PtFrame *frame) {
  const PtSeries *series = pt_frame_series(frame, 0);
  tail->options.by_rows = frame->by_rows;
  tail->options.step = series->grid.step;
  tail->options.grid = series->grid;
  tail->options.horizon = (PtSpan){.steps = series->horizon};
  tail->options.context = (PtSpan){.steps = series->context};
  tail->settled = TRUE;
}

/* A frame rewrites its table, so it gets a copy. */
static PtFrame *understand(PtLive *live, Tail *tail, GError **error) {
  PtTable *copy = pt_table_new(tail->rows->header);
  pt_table_append(copy, tail->rows);
  tail->options.columns = live->options.frame.columns;
  g_autoptr(PtFrame) frame = pt_frame_new(copy, NULL, &tail->options, error);
  if (!frame || (!live->annotations && !settle_stream(live, frame, error)))
    return NULL;
  return g_steal_pointer(&frame);
}

/* Keeps the last row regardless, for the tail to be a series still. */
static void forget_through(Tail *tail, const PtSeries *series, gint64 cell) {
  guint dropped = MIN(pt_samples_through(series->history, cell), series->history->len - 1);
  PtTable *kept = pt_table_new(tail->rows->header);
  for (guint i = dropped; i < series->history->len; i++)
    pt_table_append_row(kept, tail->rows, g_array_index(series->history, PtSample, i).row);
  for (guint i = 0; i < series->ahead->len; i++)
    pt_table_append_row(kept, tail->rows, g_array_index(series->ahead, PtSample, i).row);
  pt_table_unref(tail->rows);
  tail->rows = kept;
  tail->options.first_row += dropped;
}

/* The next origin that has a row in its context, so that a long silence is crossed at once. */
static gint64 step_on(const PtCut *cut, gint64 stride) {
  const GArray *samples = cut->series->history;
  gint64 origin = cut->origin + stride;
  guint first = pt_samples_through(samples, origin - cut->context);
  gint64 silence = first < samples->len ? g_array_index(samples, PtSample, first).cell - origin : 0;
  return silence > 0 ? origin + (silence + stride - 1) / stride * stride : origin;
}

static gboolean advance(PtLive *live, Tail *tail, gboolean ended, GPtrArray *windows,
                        GError **error) {
  g_autoptr(PtFrame) frame = understand(live, tail, error);
  if (!frame)
    return FALSE;
  const PtSeries *series = pt_frame_series(frame, 0);
  gint64 stride =
      MIN(pt_span_steps(live->options.stride, series->grid.step, series->horizon), PT_MAX_HORIZON);
  gint64 shift = frame->by_rows ? tail->options.first_row : 0;
  PtCut cut = {series,
               tail->settled ? tail->next - shift : pt_series_first(series) + stride - 1,
               series->context,
               series->horizon,
               .outcome = live->options.outcomes,
               .forgetful = TRUE};
  settle_tail(tail, frame);

  /* A bin is only complete once the next has begun. */
  gint64 wait = (cut.outcome ? cut.horizon : 0) + (series->grid.binned && !ended);
  for (; cut.origin + wait <= pt_series_last(series); cut.origin = step_on(&cut, stride))
    if (pt_cut_can_teach(frame, &cut))
      g_ptr_array_add(windows, pt_annotations_cut(live->annotations, frame, &cut));
  tail->next = cut.origin + shift;
  tail->due = tail->next + wait;
  forget_through(tail, series, cut.origin - cut.context);
  return TRUE;
}

static Tail *find_tail(PtLive *live, const PtTable *rows, guint row) {
  const char *id = pt_table_label(rows, pt_table_stamp(rows, row)->series);
  Tail *tail = g_hash_table_lookup(live->by_id, id);
  if (!tail) {
    tail = g_new(Tail, 1);
    *tail = (Tail){.rows = pt_table_new(rows->header), .options = live->options.frame};
    g_ptr_array_add(live->tails, tail);
    g_hash_table_insert(live->by_id, g_strdup(id), tail);
  }
  return tail;
}

static gboolean is_due(const Tail *tail) {
  guint last = tail->rows->stamps->len - 1;
  if (!tail->settled)
    return last + 1 >= SETTLING_ROWS;
  if (tail->options.by_rows)
    return tail->options.first_row + last >= tail->due;
  return pt_grid_cell(&tail->options.grid, pt_table_stamp(tail->rows, last)->time) >= tail->due;
}

gboolean pt_live_feed(PtLive *live, const PtTable *rows, GPtrArray *windows, GError **error) {
  if (rows->time_fault && !live->options.frame.by_rows)
    return pt_fail(error, PT_ERROR_INPUT, "%s", rows->time_fault);
  for (guint row = 0; row < rows->stamps->len; row++) {
    Tail *tail = find_tail(live, rows, row);
    if (!pt_table_check_room(tail->rows, 1, error))
      return FALSE;
    pt_table_append_row(tail->rows, rows, row);
    if (is_due(tail) && !advance(live, tail, FALSE, windows, error))
      return FALSE;
  }
  return TRUE;
}

gboolean pt_live_finish(PtLive *live, GPtrArray *windows, GError **error) {
  for (guint i = 0; i < live->tails->len; i++) {
    Tail *tail = live->tails->pdata[i];
    if ((tail->settled || tail->rows->stamps->len > 1) &&
        !advance(live, tail, TRUE, windows, error))
      return FALSE;
  }
  return TRUE;
}
