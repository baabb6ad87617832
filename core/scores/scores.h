/* Scores: sums pooled within each group, and groups averaged with equal weight (Pythia's appendix
 * C.1). A score that nothing supports is NaN. */
#pragma once

#include "core/scores/sums.h"

typedef enum {
  PT_SCORE_WINDOWS, /* totals; a window counts once for each target */
  PT_SCORE_POINTS,
  PT_SCORE_MASE, /* relative to seasonal naive's; across groups, the geometric mean */
  PT_SCORE_WSQL,
  PT_SCORE_MODEL_MASE, /* the two sides of those ratios; geometric means too */
  PT_SCORE_NAIVE_MASE,
  PT_SCORE_MODEL_WSQL,
  PT_SCORE_NAIVE_WSQL,
  PT_SCORE_MSE, /* the rest have arithmetic means */
  PT_SCORE_MAE,
  PT_SCORE_BIAS,
  PT_SCORE_COVERAGE,
  PT_SCORE_CROSSING,
  PT_SCORE_SPAN,
  PT_SCORE_BELOW, /* one for each decile */
  PT_SCORE_LATENT_CORRECTED = PT_SCORE_BELOW + PT_DECILES,
  PT_SCORE_LATENT_NUMERICAL,
  PT_SCORE_LATENT_WEIGHT,
  PT_N_SCORES,
} PtScore;

extern const char *const pt_score_names[PT_N_SCORES];

/* One score of one group. */
double pt_score(const PtSums *sums, PtScore score);

/* One score across groups, leaving out those that lack it. So that one group cannot decide a
 * geometric mean, those where seasonal naive made no error are left out too, and among several a
 * ratio to it counts as at least 0.01 and at most 100. */
typedef struct {
  PtScore score;
  double total, last;
  guint count;
} PtOverall;

void pt_overall_add(PtOverall *overall, const PtSums *group);
double pt_overall_result(const PtOverall *overall);

/* The same, for an array of groups. */
double pt_score_overall(const PtSums *groups, guint count, PtScore score);

/* Named groups, in the order of their first windows. */
typedef struct {
  GPtrArray *names;
  GArray *sums;       /* PtSums, for each name */
  GHashTable *places; /* name -> its place + 1 */
} PtScoreboard;

PtScoreboard *pt_scoreboard_new(void);
void pt_scoreboard_add(PtScoreboard *board, const char *group, const PtSums *sums);
void pt_scoreboard_free(PtScoreboard *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtScoreboard, pt_scoreboard_free)

static inline const PtSums *pt_scoreboard_sums(const PtScoreboard *board) {
  return (const PtSums *)board->sums->data;
}
