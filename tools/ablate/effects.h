/* What each variant changes: its scores against its base's, on the same windows. */
#pragma once

#include "tools/ablate/schedule.h"

typedef enum {
  PT_VERDICT_BASELINE,
  PT_VERDICT_BETTER,
  PT_VERDICT_WORSE,
  PT_VERDICT_NOT_RESOLVED,
  PT_VERDICT_IDENTICAL,
} PtVerdict;

extern const char *const pt_verdict_names[];
extern const char *const pt_metric_names[PT_N_METRICS];

/* All but `score` are logarithms of the variant's score over its base's. NaN means unknown. */
typedef struct {
  double score;             /* relative to seasonal naive; the geometric mean over seeds */
  double change, low, high; /* with a 95% interval */
  double noise;             /* the widest gap between two seeds of either, if they train apart */
  PtVerdict verdict;
} PtEffect;

typedef struct {
  GPtrArray *groups; /* their names; the first is "overall" */
  guint windows;
  GArray *effects; /* PtEffect [variants, groups, metrics] */
} PtResults;

/* Reads the scores of a schedule that has run. */
PtResults *pt_results_new(const PtSchedule *schedule, GError **error);
void pt_results_free(PtResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtResults, pt_results_free)

/* One for each metric. */
static inline PtEffect *pt_effects_of(const PtResults *results, const PtVariant *variant,
                                      guint group) {
  return &g_array_index(results->effects, PtEffect,
                        (variant->number * results->groups->len + group) * PT_N_METRICS);
}

/* The change that the variant's paper found, or NaN. */
double pt_paper_change(const PtVariant *variant, int metric);
