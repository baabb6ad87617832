/* One dataset of a corpus: what is known of it without reading it, and its data while in memory. */
#pragma once

#include "core/series/annotations.h"

typedef struct {
  PtReadOptions reading;
  PtFrameOptions frame;
  PtAnnotationOptions annotations;
} PtDatasetOptions;

typedef struct {
  char *name;
  const char *frequency; /* datasets that share one are sampled as a group */
  gboolean is_folder;
  gboolean held_out;
  const char *path; /* of its series */
  PtDatasetOptions options;
  GStringChunk *strings;

  PtFrame *frame; /* these two are NULL unless it is loaded */
  PtAnnotations *annotations;
  gsize bytes; /* that they took when it last was */
} PtDataset;

/* A user's CSV file, read as `options` say. Their strings are borrowed. */
PtDataset *pt_dataset_from_file(const char *path, const PtDatasetOptions *options);

/* A folder whose dataset.json decides the columns and the step. Of `options`, only the lengths,
 * `max_events` and covariates of "none" count. */
PtDataset *pt_dataset_from_folder(const char *path, const PtDatasetOptions *options,
                                  GError **error);

gboolean pt_is_dataset_folder(const char *path);

gboolean pt_dataset_load(PtDataset *dataset, GError **error);
void pt_dataset_unload(PtDataset *dataset);

void pt_dataset_free(PtDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtDataset, pt_dataset_free)
