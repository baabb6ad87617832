/* The folder of a training run:
 *
 *   config.json, model.safetensors   the best model so far
 *   state.safetensors                all that is needed to continue
 *   log.jsonl                        a line for each update and each validation
 *
 * Each is replaced atomically and the state comes last, so a run may be killed at any moment. */
#pragma once

#include "core/json.h"
#include "core/model/safetensors.h"

#include <stdio.h>

typedef struct {
  char *folder, *state_path, *log_path;
  FILE *log; /* locked, which keeps a second run out; NULL for a follower */
  char *identity;

  int step;    /* updates made */
  double best; /* the lowest validation loss, or infinity */
  int best_step;
  int setbacks; /* validations since then */
} PtRun;

/* A run at its start, which has touched no file. */
PtRun *pt_run_new(const char *folder);

/* Starts a run, or continues the one in `folder` and cuts its log back to its state. */
PtRun *pt_run_open(const char *folder, GError **error);

/* Reads where the run that another process has opened stands. A follower writes nothing. */
PtRun *pt_run_follow(const char *folder, GError **error);

static inline gboolean pt_run_writes(const PtRun *run) {
  return run->log != NULL;
}

void pt_run_free(PtRun *run);

/* Fails if the run was begun with another `identity`: whatever must not change on the way. */
gboolean pt_run_identify(PtRun *run, const char *identity, GError **error);

gboolean pt_run_log(PtRun *run, JsonObject *record, GError **error);

/* Adds the run's position to the optimiser's `state`, and saves that. */
gboolean pt_run_save(PtRun *run, PtSafetensors *state, GError **error);

/* The steps and the values of the log's records that have `key`, as pairs of doubles. */
GArray *pt_run_curve(const PtRun *run, const char *key);
