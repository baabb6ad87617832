#include "core/pythia/objective.h"

#include "core/tensor/gradient.h"
#include "core/tensor/loss.h"
#include "core/tensor/mix.h"
#include "core/tensor/rows.h"

#include <math.h>

/* In deviations: no window counts for more than one whose naive error is this. */
#define EASIEST 0.1

void pt_latent_loss_clear(PtLatentLoss *loss) {
  pt_tensor_unref(loss->jepa);
  pt_tensor_unref(loss->scale);
  pt_tensor_unref(loss->reference);
}

/* Terms that average the supervised queries of each subject that has any; returns how many do. */
static int supervise(const PtLatentProblem *problem, GArray *terms) {
  g_autoptr(GRand) random = NULL;
  int subjects = 0, window = 0;
  for (guint s = 0; s < problem->queries->subjects->len; s++) {
    const PtSubject *subject = pt_queries_subject(problem->queries, s);
    if (s == 0 || subject->window != subject[-1].window) {
      g_clear_pointer(&random, g_rand_free);
      random = pt_ticket_random(problem->ticket, "supervision", window++);
    }
    g_autoptr(GArray) known = pt_indices_new();
    for (int j = 0; j < subject->count; j++)
      if (pt_subject_has_truth(subject, j, problem->queries->patch_size))
        pt_indices_add(known, subject->first + j);
    int count = MIN((int)known->len, problem->most_patches);
    int first = g_rand_int_range(random, 0, (int)known->len - count + 1);
    for (int i = 0; i < count; i++)
      pt_terms_add(terms, subjects, g_array_index(known, int, first + i), 1.F / (float)count);
    subjects += count > 0;
  }
  return subjects;
}

static PtTensor *sum_of(const PtTensor *column, float weight) {
  g_autoptr(GArray) terms = pt_terms_new();
  for (int row = 0; row < column->rows; row++)
    pt_terms_add(terms, 0, row, weight);
  return pt_mix(column, terms, 1, NULL);
}

/* The paper's angle brackets. Takes `errors`. */
static PtTensor *average(PtTensor *errors, const GArray *terms, int subjects) {
  g_autoptr(PtTensor) means = pt_mix(errors, terms, subjects, NULL);
  pt_tensor_unref(errors);
  return sum_of(means, 1.F / (float)subjects);
}

static PtTensor *corrected_error(const PtCorrection *correction, const PtTensor *n,
                                 const PtTensor *t) {
  g_autoptr(PtTensor) w = pt_correct(correction, n);
  return pt_direction_error(w, t);
}

/* Lowers `b` to the error with a context of zeros, and with that of the other half of the batch. */
static void try_wrong_contexts(const PtLatentProblem *problem, const PtTensor *n, const PtTensor *t,
                               PtTensor **b) {
  const PtTensor *tokens = problem->context->tokens;
  g_autoptr(GArray) rotated = pt_indices_new();
  for (int row = 0; row < tokens->rows; row++)
    pt_indices_add(rotated, (row + tokens->rows / 2) % tokens->rows);
  for (int random = 0; random < 2; random++) {
    g_autoptr(PtTensor) wrong =
        random ? pt_gather(tokens, NULL, rotated)
               : pt_tensor_zeros(pt_tensor_device(n), tokens->rows, tokens->columns);
    g_autoptr(PtContext) context = pt_context_new(wrong, problem->context->addresses);
    g_autoptr(PtCorrection) correction =
        pt_correction_new(problem->correction->scope.store, problem->queries, context);
    g_autoptr(PtTensor) errors = corrected_error(correction, n, t);
    pt_tensor_replace(b, pt_smaller(*b, errors));
  }
}

/* With n detached, this reaches only the context module and the correction. */
static PtTensor *reference_loss(const PtLatentProblem *problem, const PtTensor *t,
                                const GArray *terms, int subjects) {
  g_autoptr(PtTensor) n = pt_detach(problem->prediction);
  g_autoptr(PtTensor) a = corrected_error(problem->correction, n, t);
  g_autoptr(PtTensor) b = pt_direction_error(n, t);
  if (problem->reference == PT_REFERENCE_MINIMUM)
    try_wrong_contexts(problem, n, t, &b);
  if (problem->reference != PT_REFERENCE_FIXED)
    return average(pt_reference_penalty(a, b, FALSE), terms, subjects);
  pt_tensor_replace(&a, pt_mix(a, terms, subjects, NULL));
  pt_tensor_replace(&b, pt_mix(b, terms, subjects, NULL));
  g_autoptr(PtTensor) penalties = pt_reference_penalty(a, b, TRUE);
  return sum_of(penalties, 1.F / (float)subjects);
}

void pt_latent_loss(const PtLatentProblem *problem, PtLatentLoss *loss) {
  g_autoptr(GArray) terms = pt_terms_new();
  int subjects = loss->subjects = supervise(problem, terms);
  if (subjects == 0)
    return;
  g_autoptr(PtTensor) t = pt_gather(problem->targets, NULL, problem->queries->tokens);
  loss->jepa = average(pt_direction_error(problem->world, t), terms, subjects);
  loss->scale = average(pt_scale_error(problem->world, t), terms, subjects);
  if (problem->reference != PT_REFERENCE_NONE && problem->correction &&
      problem->correction->answers)
    loss->reference = reference_loss(problem, t, terms, subjects);
}

/* The scaled error that seasonal naive makes in the history, about half a horizon ahead. */
static float difficulty(const PtSubject *subject) {
  const PtWindow *window = subject->window;
  const double *history = pt_window_history(window, subject->row);
  int season = pt_step_season(window->grid.step), count = 0;
  season = season > 0 && season <= window->length / 2 ? season : 1;
  int lag = season * (1 + (window->horizon - 1) / 2 / season);
  double total = 0;
  for (int i = lag; i < window->length; i++) {
    double miss = pt_scale_apply(subject->tokens->scale, history[i]) -
                  pt_scale_apply(subject->tokens->scale, history[i - lag]);
    total += isnan(miss) ? 0 : fabs(miss);
    count += !isnan(miss);
  }
  return total > 0 ? (float)MAX(total / count, EASIEST) : 1;
}

PtTensor *pt_pinball_loss(const PtBackbone *backbone, const PtQueries *queries,
                          const PtTensor *scaled, gboolean relative, int *count) {
  g_autoptr(GArray) terms = pt_terms_new();
  int size = queries->patch_size, observed = 0, patch = 0;
  g_autofree float *truth = g_new(float, (gsize)scaled->rows *size);
  for (int i = 0; i < scaled->rows * size; i++)
    truth[i] = NAN;
  const PtSubject *subject = pt_queries_subject(queries, 0),
                  *end = subject + queries->subjects->len;
  for (guint r = 0; r < queries->layout->rows->len && subject < end; r++) {
    const PtTokenRow *row = pt_tokens_row(queries->layout, r);
    for (int step = 0; row == subject->tokens && step < row->n_future * size; step++) {
      truth[patch * size + step] =
          (float)pt_scale_apply(row->scale, pt_subject_truth(subject, step));
      observed += !isnan(truth[patch * size + step]);
    }
    float weight = relative && row == subject->tokens ? 1 / difficulty(subject) : 1;
    for (int i = 0; row == subject->tokens && i < row->n_future; i++)
      pt_terms_add(terms, 0, patch + i, weight);
    subject += row == subject->tokens;
    patch += row->forecast ? row->n_future : 0;
  }
  *count = observed;
  if (observed == 0)
    return NULL;
  float levels[PT_MAX_LEVELS];
  for (int i = 0; i < backbone->n_levels; i++)
    levels[i] = (float)backbone->levels[i];
  g_autoptr(PtTensor) outcomes = pt_tensor_upload(backbone->device, truth, scaled->rows, size);
  g_autoptr(PtTensor) taus = pt_tensor_upload(backbone->device, levels, 1, backbone->n_levels);
  g_autoptr(PtTensor) sums = pt_pinball(scaled, outcomes, taus);
  g_autoptr(PtTensor) total = pt_mix(sums, terms, 1, NULL);
  return sum_of(total, 1.F / (float)observed / (float)backbone->n_levels);
}
