/* A suite: groups of rolling windows at the ends of datasets, as Pythia's appendix C cuts them. */
#pragma once

#include "core/series/dataset.h"

typedef struct {
  const char *name; /* interned; "dataset/horizon" unless the suite gives one */
  char *folder;     /* of its dataset */
  char *targets;    /* "a,b", or NULL for the dataset's own */
  int horizon, windows;
  int season, context; /* 0 for the usual ones */
} PtSuiteGroup;

/* The PtSuiteGroup of a suite's file whose dataset or name contains one of `only`, a list such as
 * "a,b". NULL takes them all. */
GArray *pt_suite_load(const char *path, const char *only, GError **error);

typedef struct {
  enum { PT_COVARIATES_NONE, PT_COVARIATES_PAST, PT_COVARIATES_KNOWN } covariates;
  gboolean entities;
  int max_events;
  int max_context;
  int max_windows; /* of a series, the last ones; 0 for all */
  int warm_up;     /* further windows before those, which have no outcomes */
} PtSuiteOptions;

/* The group's dataset, loaded, with its rows taken as consecutive steps. */
PtDataset *pt_suite_open(const PtSuiteGroup *group, const PtSuiteOptions *options, GError **error);

/* A PtCut for each window of the group, oldest first within each series. */
GArray *pt_suite_plan(const PtSuiteGroup *group, const PtDataset *dataset,
                      const PtSuiteOptions *options);

/* Nothing before its context affects the window. */
PtWindow *pt_suite_cut(const PtSuiteGroup *group, const PtDataset *dataset, const PtCut *cut);
