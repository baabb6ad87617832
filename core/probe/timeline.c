#include "core/probe/timeline.h"

#include "core/series/place.h"
#include "core/tensor/rows.h"

#include <math.h>

static PtTimeline *timeline_new(GPtrArray *windows, gboolean horizon) {
  PtTimeline *self = g_new(PtTimeline, 1);
  *self = (PtTimeline){windows, horizon, .steps = 1,
                       .strands = g_array_new(FALSE, FALSE, sizeof(PtStrand)),
                       .rows = pt_indices_new()};
  return self;
}

void pt_timeline_free(PtTimeline *self) {
  g_array_unref(self->strands);
  g_array_unref(self->rows);
  pt_queries_unref(self->queries);
  g_free(self);
}

static void add_strand(PtTimeline *self, int first, int count, gboolean continues) {
  PtStrand strand = {count, continues && count > 0};
  g_array_append_val(self->strands, strand);
  for (int row = first; row < first + count; row++)
    pt_indices_add(self->rows, row);
  self->count += count;
}

/* A patch with no observation has no token, and so ends a strand. */
static void add_tokens(PtTimeline *self, int first, int count) {
  const int *positions = (const int *)self->queries->layout->positions->data;
  for (int token = first, start = first; token < first + count; token++)
    if (token + 1 == first + count || positions[token + 1] != positions[token] + 1) {
      add_strand(self, start, token + 1 - start, FALSE);
      start = token + 1;
    }
}

PtTimeline *pt_timeline_of_patches(GPtrArray *windows, const PtTokens *tokens, int stride,
                                   gboolean horizon) {
  PtTimeline *self = timeline_new(windows, horizon);
  self->queries = pt_queries_new(windows, tokens);
  self->n_rows = (int)tokens->positions->len;
  self->steps = horizon ? self->queries->patch_size : stride;
  for (guint s = 0; s < self->queries->subjects->len; s++) {
    const PtSubject *subject = pt_queries_subject(self->queries, s);
    int future = g_array_index(self->queries->tokens, int, subject->first);
    int patches = subject->tokens->n_context - subject->tokens->n_prefix;
    add_tokens(self, horizon ? future : future - 1 - patches, horizon ? subject->count : patches);
  }
  return self;
}

static gboolean follows(const PtWindow *before, const PtWindow *window, int steps) {
  return before && before->group == window->group && g_strcmp0(before->id, window->id) == 0 &&
         pt_steps_since(pt_window_place(before), window) == steps;
}

static gint64 total_length(const GPtrArray *windows) {
  gint64 total = 0;
  for (guint i = 0; i < windows->len; i++)
    total += ((const PtWindow *)windows->pdata[i])->length;
  return total;
}

PtTimeline *pt_timeline_of_steps(GPtrArray *windows, int rows, const PtWindow *before,
                                 gboolean horizon) {
  PtTimeline *self = timeline_new(windows, horizon);
  gboolean whole = !horizon && rows == total_length(windows);
  for (int i = 0; i < (int)windows->len; before = windows->pdata[i++]) {
    const PtWindow *window = windows->pdata[i];
    int each = whole ? window->length : rows / (int)windows->len;
    int count = MIN(rows ? each : G_MAXINT, horizon ? window->horizon : window->length);
    add_strand(self, self->n_rows + (horizon ? 0 : each - count), count,
               !horizon && follows(before, window, count));
    self->n_rows += each;
  }
  return self;
}

PtDoubles *pt_timeline_read(const PtTimeline *self, const PtTensor *tensor, const char *name,
                            GError **error) {
  gboolean of_queries = self->queries && self->horizon && tensor->rows == self->count;
  if (!of_queries && (tensor->rows != self->n_rows || self->n_rows == 0))
    return pt_fail_null(error, PT_ERROR_PIPELINE,
                        "`%s` has no row for each %s of the %s; choose another tensor or part",
                        name, self->queries ? "patch" : "step",
                        self->horizon ? "horizon" : "history");
  g_autoptr(GBytes) bytes = pt_tensor_read(tensor, error);
  if (!bytes)
    return NULL;
  const float *values = g_bytes_get_data(bytes, NULL);
  PtDoubles *states = pt_doubles_new(self->count, tensor->columns);
  for (int i = 0; i < self->count; i++) {
    gsize row = of_queries ? i : g_array_index(self->rows, int, i);
    for (int column = 0; column < tensor->columns; column++)
      pt_doubles_row(states, i)[column] = values[row * tensor->columns + column];
  }
  return states;
}

gboolean pt_are_observed(const GPtrArray *windows, gboolean horizon) {
  for (guint i = 0; horizon && i < windows->len; i++)
    if (!((const PtWindow *)windows->pdata[i])->outcome)
      return FALSE;
  return TRUE;
}

static PtDoubles *past_patches(const PtTimeline *self) {
  const PtTokens *layout = self->queries->layout;
  int size = self->queries->patch_size;
  PtDoubles *series = pt_doubles_new(self->count, size);
  for (int i = 0; i < self->count; i++) {
    gsize patch = g_array_index(layout->sources, int, g_array_index(self->rows, int, i));
    for (int step = 0; step < size; step++)
      pt_doubles_row(series, i)[step] =
          g_array_index(layout->features, float, (3 * patch + 1) * size + step);
  }
  return series;
}

static PtDoubles *future_patches(const PtTimeline *self) {
  PtDoubles *series = pt_doubles_new(self->count, self->queries->patch_size);
  for (guint s = 0; s < self->queries->subjects->len; s++) {
    const PtSubject *subject = pt_queries_subject(self->queries, s);
    for (int step = 0; step < subject->count * series->columns; step++) {
      double truth = pt_subject_truth(subject, step);
      pt_doubles_row(series, subject->first)[step] =
          isnan(truth) ? 0 : pt_scale_apply(subject->tokens->scale, truth);
    }
  }
  return series;
}

/* Fills `count` rows from `to` on. */
static void copy_steps(double *to, const PtWindow *window, int count, gboolean horizon,
                       gboolean raw) {
  for (int row = 0; row < window->n_targets; row++) {
    const double *history = pt_window_history(window, row);
    const double *values =
        horizon ? pt_window_outcome(window, row) : history + window->length - count;
    PtScale scale = pt_scale_fit(history, window->length, FALSE);
    for (int i = 0; i < count; i++) {
      double value = isnan(values[i]) ? scale.mean : values[i];
      to[(gsize)i * window->n_targets + row] = raw ? value : pt_scale_apply(scale, value);
    }
  }
}

PtDoubles *pt_timeline_series(const PtTimeline *self, gboolean raw, GError **error) {
  if (!pt_are_observed(self->windows, self->horizon))
    return pt_fail_null(error, PT_ERROR_PIPELINE,
                        "the series is not known in the horizon; ask for outcomes");
  if (self->queries)
    return self->horizon ? future_patches(self) : past_patches(self);
  const PtWindow *first = self->windows->pdata[0];
  g_autoptr(PtDoubles) series = pt_doubles_new(self->count, first->n_targets);
  for (guint i = 0, row = 0; i < self->strands->len; i++) {
    const PtWindow *window = self->windows->pdata[i];
    int count = g_array_index(self->strands, PtStrand, i).count;
    if (window->n_targets != first->n_targets)
      return pt_fail_null(error, PT_ERROR_INPUT,
                          "one series has %d targets and another %d; probe them apart",
                          first->n_targets, window->n_targets);
    copy_steps(pt_doubles_row(series, (int)row), window, count, self->horizon, raw);
    row += count;
  }
  return g_steal_pointer(&series);
}
