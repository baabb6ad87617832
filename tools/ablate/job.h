/* One pipeline of an ablation: a training run, or the test of a model. */
#pragma once

#include "tools/ablate/plan.h"

#include <gst/gst.h>

typedef struct {
  char *key;                /* a digest of all that decides its result */
  char *path;               /* named after that: a run's folder, or a test's file of scores */
  const PtVariant *variant; /* the first that needs it */
  int position;             /* in that variant's chain of runs, from 0; the test comes last */
  char *label, *description;
  GHashTable *parameters;
  GStrv changes; /* of a test, in pairs: ELEMENT.PROPERTY and a value, or ELEMENT and another */
  int steps, accumulate, validated; /* of a run; the last is its validation batches in all */
  gboolean in_epochs;      /* then those count as its steps, and as its batches in the cost */
  double setup, per_batch; /* seconds, once measured */
} PtJob;

typedef struct {
  const char *folder;
  double steps; /* a factor for each run's steps */
  int divisor;  /* of each run's batches to an update */
  int probe;    /* if not 0, the one seed for only a few batches, which measure the cost */
} PtJobOptions;

/* `parent` is the run whose model it starts from, or NULL. Both check the settings, as far as that
 * can be done without running anything. */
PtJob *pt_job_new_run(const PtVariant *variant, const char *recipe, int seed, const PtJob *parent,
                      PtJobOptions options, GError **error);
PtJob *pt_job_new_test(const PtVariant *variant, const PtJob *parent, PtJobOptions options,
                       GError **error);
void pt_job_free(PtJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtJob, pt_job_free)

/* Fails if `run` trains on the part of their data that `test` draws from. */
gboolean pt_job_check_unseen(const PtJob *test, const PtJob *run, GError **error);

GstElement *pt_job_pipeline(const PtJob *job, GError **error);

/* Names the job in the error, which is already set if `pipeline` is NULL. */
gboolean pt_job_play(const PtJob *job, GstElement *pipeline, GError **error);

/* Whether its result is on disk. A run's result is a model with no state left to continue from. */
gboolean pt_job_is_done(const PtJob *job);

/* Makes that so, once its pipeline has ended well. */
gboolean pt_job_finish(const PtJob *job, GError **error);

static inline int pt_scale_count(int count, double factor) {
  return (int)CLAMP(count * factor + 0.5, 1, G_MAXINT - 1);
}
