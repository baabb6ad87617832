#include "core/pythia/queries.h"

#include "core/tensor/rows.h"

#include <math.h>

#define POSITION_WAVES 8
#define CYCLES 4
#define FEATURES (2 * POSITION_WAVES + 2 * CYCLES + 5)

static void queries_clear(PtQueries *queries) {
  g_ptr_array_unref(queries->windows);
  pt_tokens_unref(queries->layout);
  g_array_unref(queries->subjects);
  g_array_unref(queries->tokens);
}

PT_DEFINE_SHARED(PtQueries, pt_queries, queries_clear)

PtQueries *pt_queries_new(GPtrArray *windows, const PtTokens *tokens) {
  PtQueries *queries = g_atomic_rc_box_new0(PtQueries);
  queries->windows = g_ptr_array_ref(windows);
  queries->layout = pt_tokens_ref(tokens);
  queries->patch_size = tokens->patches->columns / 3;
  queries->subjects = g_array_new(FALSE, FALSE, sizeof(PtSubject));
  queries->tokens = pt_indices_new();
  const PtTokenRow *rows = pt_tokens_row(tokens, 0);
  for (guint w = 0; w < windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    for (int r = 0; r < window->n_targets; r++) {
      PtSubject subject = {window, r, rows + r, (int)queries->tokens->len, rows[r].n_future};
      g_array_append_val(queries->subjects, subject);
      for (int j = 0; j < subject.count; j++)
        pt_indices_add(queries->tokens, rows[r].first + rows[r].n_context + 1 + j);
    }
    rows += window->n_rows;
  }
  return queries;
}

double pt_subject_truth(const PtSubject *subject, int step) {
  const PtWindow *window = subject->window;
  gboolean hidden = window->outcome && step < window->horizon &&
                    isnan(pt_window_future(window, subject->row)[step]);
  return hidden ? pt_window_outcome(window, subject->row)[step] : NAN;
}

gboolean pt_subject_has_truth(const PtSubject *subject, int patch, int size) {
  for (int i = 0; i < size; i++)
    if (!isnan(pt_subject_truth(subject, patch * size + i)))
      return TRUE;
  return FALSE;
}

float pt_signed_log(double x) {
  return (float)copysign(log1p(fabs(x)) / 4, x);
}

static float *add_wave(float *features, double angle) {
  features[0] = (float)sin(angle);
  features[1] = (float)cos(angle);
  return features + 2;
}

/* The calendar is that of the patch's first step: its place in the day, week, month and year. */
static void describe(float *features, const PtWindow *window, int patch, int size,
                     gboolean task_id) {
  for (int i = 0; i < POSITION_WAVES; i++)
    features = add_wave(features, patch * pow(2, -i));
  if (window->grid.anchor.notation != PT_NOTATION_NUMBER) {
    gint64 wall = pt_time_wall(pt_window_time(window, patch * size + 1)),
           day = pt_floor_divide(wall, PT_DAY);
    PtDate date = pt_date_from_days(day);
    double turns[CYCLES] = {(double)pt_floor_remainder(wall, PT_DAY) / PT_DAY,
                            (double)pt_floor_remainder(day + 3, 7) / 7, (date.day - 1) / 31.0,
                            (date.month - 1) / 12.0};
    for (int i = 0; i < CYCLES; i++)
      add_wave(features + 2 * i, 2 * G_PI * turns[i]);
    features[2 * CYCLES] = 1;
    features[2 * CYCLES + 1] = (float)log(pt_step_length(window->grid.step) / PT_HOUR) / 4;
  }
  features[2 * CYCLES + 2] = pt_signed_log(patch * size + 1);
  features[2 * CYCLES + 3 + (window->gap > 0)] = (float)task_id;
}

PtTensor *pt_queries_describe(const PtQueries *queries, gboolean task_id) {
  g_autofree float *features = g_new0(float, (gsize)queries->tokens->len *FEATURES);
  for (guint s = 0; s < queries->subjects->len; s++) {
    const PtSubject *subject = pt_queries_subject(queries, s);
    for (int j = 0; j < subject->count; j++)
      describe(features + (gsize)(subject->first + j) * FEATURES, subject->window, j,
               queries->patch_size, task_id);
  }
  return pt_tensor_upload(pt_tensor_device(queries->layout->patches), features,
                          (int)queries->tokens->len, FEATURES);
}
