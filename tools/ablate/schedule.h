/* The jobs that a plan asks for, each made once however many variants share it. */
#pragma once

#include "tools/ablate/job.h"

typedef struct {
  const PtPlan *plan;
  GPtrArray *runs, *tests; /* PtJob; a run comes after the one that it starts from */
  GPtrArray *trials;
} PtSchedule;

PtSchedule *pt_schedule_new(const PtPlan *plan, PtJobOptions options, GError **error);
void pt_schedule_free(PtSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtSchedule, pt_schedule_free)

/* A variant has a trial for each seed, or one if it is not trained. A trial is an array of jobs:
 * its runs, in order, and then its test. */
static inline GPtrArray *pt_schedule_trials(const PtSchedule *schedule, const PtVariant *variant) {
  return schedule->trials->pdata[variant->number];
}

static inline PtJob *pt_trial_test(const GPtrArray *trial) {
  return trial->pdata[trial->len - 1];
}

/* Fails on a variant whose settings amount to those of its base. */
gboolean pt_schedule_check_distinct(const PtSchedule *schedule, GError **error);

/* Does the jobs that are not done yet. */
gboolean pt_schedule_run(const PtSchedule *schedule, GError **error);
