/* What Pythia is asked: one sample for each target row, and one query for each of its future
 * patches. Every latent tensor has a row for each query. */
#pragma once

#include "core/model/tokens.h"

typedef struct {
  const PtWindow *window;
  int row; /* of the window */
  const PtTokenRow *tokens;
  int first, count; /* its queries */
} PtSubject;

typedef struct {
  GPtrArray *windows;
  PtTokens *layout;
  int patch_size;
  GArray *subjects; /* PtSubject */
  GArray *tokens;   /* int: the backbone's token for each query */
  /* The size of Pythia's own layers, which the predictor decides. */
  int width, context_layers;
} PtQueries;

PT_DECLARE_SHARED(PtQueries, pt_queries)

PtQueries *pt_queries_new(GPtrArray *windows, const PtTokens *tokens);

static inline const PtSubject *pt_queries_subject(const PtQueries *queries, guint index) {
  return &g_array_index(queries->subjects, PtSubject, index);
}

/* The outcome at a step from 0, if the model was not shown it; else NaN. */
double pt_subject_truth(const PtSubject *subject, int step);

/* Whether some step of a patch of `size` steps has one. */
gboolean pt_subject_has_truth(const PtSubject *subject, int patch, int size);

/* [queries, features]: position, calendar, frequency, lead and, with `task_id`, the task. */
PtTensor *pt_queries_describe(const PtQueries *queries, gboolean task_id);

/* sign(x) log(1 + |x|) / 4, which brings counts of steps near 1. */
float pt_signed_log(double x);
