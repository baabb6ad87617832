#include "core/pythia/latentscores.h"

#include "core/tensor/loss.h"
#include "core/tensor/rows.h"

#include <math.h>

static GBytes *read_errors(const PtTensor *states, const PtTensor *targets, GError **error) {
  g_autoptr(PtTensor) errors = pt_direction_error(states, targets);
  return pt_tensor_read(errors, error);
}

/* `a` and `b` are the corrected and the numerical error of every query. */
static void average_patches(double *sums, const PtSubject *subject, int size, const float *a,
                            const float *b) {
  int patches = 0;
  for (int patch = 0; patch < subject->count; patch++) {
    if (!pt_subject_has_truth(subject, patch, size))
      continue;
    int query = subject->first + patch;
    sums[PT_SUM_LATENT_CORRECTED] += a[query];
    sums[PT_SUM_LATENT_NUMERICAL] += b[query];
    sums[PT_SUM_LATENT_WEIGHT] += b[query] > 0 ? 1 / (1 + exp(1.0 - a[query] / b[query])) : 1;
    patches++;
  }
  for (int i = PT_SUM_LATENT_CORRECTED; patches && i <= PT_SUM_LATENT_WEIGHT; i++)
    sums[i] /= patches;
  sums[PT_SUM_LATENT] = patches > 0;
}

gboolean pt_score_latents(GArray *scored, const PtLatentStates *states, GError **error) {
  const PtQueries *queries = states->queries;
  g_autoptr(PtTensor) targets = pt_gather(states->targets, NULL, queries->tokens);
  g_autoptr(GBytes) a = read_errors(states->world, targets, error);
  g_autoptr(GBytes) b = a ? read_errors(states->prediction, targets, error) : NULL;
  guint next = 0;
  for (guint i = 0; b && i < scored->len && next < queries->subjects->len; i++) {
    PtScored *target = &g_array_index(scored, PtScored, i);
    while (next + 1 < queries->subjects->len && !pt_queries_subject(queries, next)->window->outcome)
      next++;
    const PtSubject *subject = pt_queries_subject(queries, next);
    if (subject->window != target->window || subject->row != target->row)
      continue;
    average_patches(target->sums.of, subject, queries->patch_size, g_bytes_get_data(a, NULL),
                    g_bytes_get_data(b, NULL));
    next++;
  }
  return b != NULL;
}
