#include "tools/ablate/effects.h"

#include "tools/ablate/bootstrap.h"

#include <math.h>

/* A lone group, such as one file, is broken down by series if it has no more than this. */
#define MOST_SERIES 50

const char *const pt_verdict_names[] = {"baseline", "better", "worse", "not resolved", "identical"};
const char *const pt_metric_names[PT_N_METRICS] = {"MASE", "WSQL"};

void pt_results_free(PtResults *results) {
  g_ptr_array_unref(results->groups);
  g_array_unref(results->effects);
  g_free(results);
}

double pt_paper_change(const PtVariant *variant, int metric) {
  const PtVariant *base = pt_variant_base(variant);
  return base ? log(variant->paper[metric] / base->paper[metric]) : NAN;
}

static gboolean same_windows(const GArray *these, const GArray *those) {
  for (guint i = 0; these->len == those->len && i < these->len; i++) {
    const PtSumRecord *a = &g_array_index(these, PtSumRecord, i);
    const PtSumRecord *b = &g_array_index(those, PtSumRecord, i);
    if (!g_str_equal(a->group, b->group) || !g_str_equal(a->id, b->id) ||
        !g_str_equal(a->target, b->target) || a->cell != b->cell || a->horizon != b->horizon ||
        a->sums.of[PT_SUM_MAGNITUDE] != b->sums.of[PT_SUM_MAGNITUDE])
      return FALSE;
  }
  return these->len == those->len;
}

/* The records of each seed. */
static GPtrArray *load_variant(const PtSchedule *schedule, const PtVariant *variant,
                               const GArray *model, GError **error) {
  const GPtrArray *trials = pt_schedule_trials(schedule, variant);
  g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (guint i = 0; i < trials->len; i++) {
    GArray *records = pt_sum_records_load(pt_trial_test(trials->pdata[i])->path, error);
    if (!records)
      return NULL;
    g_ptr_array_add(seeds, records);
    if (!same_windows(records, model))
      return pt_fail_null(error, PT_ERROR_SETTING,
                          "[%s] was tested on other windows or outcomes than the baseline; set "
                          "what decides those in [plan] alone",
                          variant->name);
  }
  return g_steal_pointer(&seeds);
}

static const PtJob *last_run(const PtSchedule *schedule, const PtVariant *variant) {
  const GPtrArray *trial = pt_schedule_trials(schedule, variant)->pdata[0];
  return trial->len > 1 ? trial->pdata[trial->len - 2] : NULL;
}

static PtEffect judge(PtEstimate estimate, gboolean is_baseline, gboolean trained_apart) {
  double size = fabs(estimate.change);
  double noise = is_baseline || trained_apart ? estimate.noise : NAN;
  gboolean resolved = size > estimate.margin && !(size <= noise);
  return (PtEffect){
      .score = exp(estimate.score),
      .change = estimate.change,
      .low = estimate.change - estimate.margin,
      .high = estimate.change + estimate.margin,
      .noise = noise,
      .verdict = is_baseline           ? PT_VERDICT_BASELINE
                 : estimate.identical  ? PT_VERDICT_IDENTICAL
                 : !resolved           ? PT_VERDICT_NOT_RESOLVED
                 : estimate.change < 0 ? PT_VERDICT_BETTER
                                       : PT_VERDICT_WORSE,
  };
}

static gboolean has_scores(const GArray *records) {
  for (guint i = 0; i < records->len; i++)
    if (g_array_index(records, PtSumRecord, i).sums.of[PT_SUM_NAIVE_SCALED] > 0)
      return TRUE;
  return FALSE;
}

PtResults *pt_results_new(const PtSchedule *schedule, GError **error) {
  static const PtScore scores[PT_N_METRICS] = {PT_SCORE_MASE, PT_SCORE_WSQL};
  const GPtrArray *variants = schedule->plan->variants;
  g_autoptr(GArray) model = pt_sum_records_load(((PtJob *)schedule->tests->pdata[0])->path, error);
  if (!model)
    return NULL;
  if (!has_scores(model))
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "there is nothing to compare: in every test window the series is constant "
                        "or repeats exactly; test on other series or a larger test-share");
  g_autoptr(GPtrArray) groups = pt_slices_new(model, FALSE);
  g_autoptr(GPtrArray) parts = pt_slices_new(model, groups->len == 1);
  if (parts->len == 1 || (groups->len == 1 && parts->len > MOST_SERIES))
    g_ptr_array_set_size(parts, 0);

  g_autoptr(PtResults) results = g_new(PtResults, 1);
  *results = (PtResults){g_ptr_array_new_with_free_func(g_free), model->len,
                         g_array_new(FALSE, FALSE, sizeof(PtEffect))};
  for (guint g = 0; g <= parts->len; g++)
    g_ptr_array_add(results->groups,
                    g_strdup(g ? ((PtSlice *)parts->pdata[g - 1])->name : "overall"));
  for (guint v = 0; v < variants->len; v++) {
    const PtVariant *variant = variants->pdata[v], *base = v ? pt_variant_base(variant) : variant;
    g_autoptr(GPtrArray) own = load_variant(schedule, variant, model, error);
    g_autoptr(GPtrArray) theirs = own ? load_variant(schedule, base, model, error) : NULL;
    if (!theirs)
      return NULL;
    for (guint g = 0; g <= parts->len; g++)
      for (int metric = 0; metric < PT_N_METRICS; metric++) {
        PtComparison comparison = {own, theirs,
                                   (PtSlice **)(g ? parts->pdata + g - 1 : groups->pdata),
                                   g ? 1 : groups->len, scores[metric]};
        PtEffect effect = judge(pt_estimate(&comparison), v == 0,
                                last_run(schedule, variant) != last_run(schedule, base));
        g_array_append_val(results->effects, effect);
      }
  }
  return g_steal_pointer(&results);
}
