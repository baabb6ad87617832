#include "core/scores/scores.h"

#include <math.h>

#define MOST_RATIO 100.0

const char *const pt_score_names[PT_N_SCORES] = {
    "windows",          "points",        "mase",     "wsql",     "model_mase", "naive_mase",
    "model_wsql",       "naive_wsql",    "mse",      "mae",      "bias",       "coverage80",
    "crossing",         "span",          "below0.1", "below0.2", "below0.3",   "below0.4",
    "below0.5",         "below0.6",      "below0.7", "below0.8", "below0.9",   "latent_corrected",
    "latent_numerical", "latent_weight",
};

static gboolean is_relative(PtScore score) {
  return score == PT_SCORE_MASE || score == PT_SCORE_WSQL;
}

double pt_score(const PtSums *sums, PtScore score) {
  static const struct {
    PtSum top, bottom;
  } ratios[PT_N_SCORES] = {
      [PT_SCORE_MASE] = {PT_SUM_SCALED, PT_SUM_NAIVE_SCALED},
      [PT_SCORE_WSQL] = {PT_SUM_PINBALL, PT_SUM_NAIVE_ABSOLUTE},
      [PT_SCORE_MODEL_MASE] = {PT_SUM_SCALED, PT_SUM_POINTS},
      [PT_SCORE_NAIVE_MASE] = {PT_SUM_NAIVE_SCALED, PT_SUM_POINTS},
      [PT_SCORE_MODEL_WSQL] = {PT_SUM_PINBALL, PT_SUM_MAGNITUDE},
      [PT_SCORE_NAIVE_WSQL] = {PT_SUM_NAIVE_ABSOLUTE, PT_SUM_MAGNITUDE},
      [PT_SCORE_MSE] = {PT_SUM_SQUARED, PT_SUM_POINTS},
      [PT_SCORE_MAE] = {PT_SUM_ABSOLUTE, PT_SUM_POINTS},
      [PT_SCORE_BIAS] = {PT_SUM_BIAS, PT_SUM_POINTS},
      [PT_SCORE_COVERAGE] = {PT_SUM_COVERED, PT_SUM_POINTS},
      [PT_SCORE_CROSSING] = {PT_SUM_CROSSED, PT_SUM_POINTS},
      [PT_SCORE_SPAN] = {PT_SUM_SPAN, PT_SUM_POINTS},
      [PT_SCORE_LATENT_CORRECTED] = {PT_SUM_LATENT_CORRECTED, PT_SUM_LATENT},
      [PT_SCORE_LATENT_NUMERICAL] = {PT_SUM_LATENT_NUMERICAL, PT_SUM_LATENT},
      [PT_SCORE_LATENT_WEIGHT] = {PT_SUM_LATENT_WEIGHT, PT_SUM_LATENT},
  };
  const double *of = sums->of;
  if (score <= PT_SCORE_POINTS)
    return of[score == PT_SCORE_POINTS ? PT_SUM_POINTS : PT_SUM_WINDOWS];
  if (score >= PT_SCORE_BELOW && score < PT_SCORE_BELOW + PT_DECILES)
    return of[PT_SUM_BELOW + score - PT_SCORE_BELOW] / of[PT_SUM_POINTS];
  double top = of[ratios[score].top], bottom = of[ratios[score].bottom];
  return bottom > 0 ? top / bottom : NAN;
}

static gboolean is_geometric(PtScore score) {
  return score >= PT_SCORE_MASE && score <= PT_SCORE_NAIVE_WSQL;
}

void pt_overall_add(PtOverall *overall, const PtSums *group) {
  double value = pt_score(group, overall->score);
  double bounded = is_relative(overall->score) ? CLAMP(value, 1 / MOST_RATIO, MOST_RATIO) : value;
  gboolean flawless = bounded == 0 || group->of[PT_SUM_NAIVE_SCALED] == 0;
  if (isnan(value) || (is_geometric(overall->score) && flawless))
    return;
  overall->total += is_geometric(overall->score) ? log(bounded) : bounded;
  overall->last = value;
  overall->count++;
}

double pt_overall_result(const PtOverall *overall) {
  if (overall->score <= PT_SCORE_POINTS)
    return overall->total;
  if (overall->count <= 1)
    return overall->count ? overall->last : NAN;
  double mean = overall->total / overall->count;
  return is_geometric(overall->score) ? exp(mean) : mean;
}

double pt_score_overall(const PtSums *groups, guint count, PtScore score) {
  PtOverall overall = {.score = score};
  for (guint i = 0; i < count; i++)
    pt_overall_add(&overall, groups + i);
  return pt_overall_result(&overall);
}

PtScoreboard *pt_scoreboard_new(void) {
  PtScoreboard *board = g_new(PtScoreboard, 1);
  *board = (PtScoreboard){g_ptr_array_new_with_free_func(g_free),
                          g_array_new(FALSE, TRUE, sizeof(PtSums)),
                          g_hash_table_new(g_str_hash, g_str_equal)};
  return board;
}

void pt_scoreboard_add(PtScoreboard *board, const char *group, const PtSums *sums) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(board->places, group));
  if (!place) {
    char *name = g_strdup(group);
    g_ptr_array_add(board->names, name);
    place = g_array_set_size(board->sums, board->names->len)->len;
    g_hash_table_insert(board->places, name, GUINT_TO_POINTER(place));
  }
  pt_sums_add(&g_array_index(board->sums, PtSums, place - 1), sums);
}

void pt_scoreboard_free(PtScoreboard *board) {
  g_hash_table_unref(board->places);
  g_array_unref(board->sums);
  g_ptr_array_unref(board->names);
  g_free(board);
}
