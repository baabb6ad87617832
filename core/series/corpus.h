/* The datasets to train on, of which the most recently used are in memory. */
#pragma once

#include "core/series/dataset.h"

typedef struct {
  PtDatasetOptions dataset;
  const char *exclude, *hold_out; /* lists of names, or NULL */
  gsize memory;                   /* in bytes; the dataset in use stays even if it is larger */
} PtCorpusOptions;

typedef struct {
  GPtrArray *datasets; /* PtDataset, by frequency and then by name */
  GQueue loaded;       /* the most recently used first */
  gsize memory, used;
} PtCorpus;

/* `location` is a folder of dataset folders, one of those, or a CSV file. No series is read yet. */
PtCorpus *pt_corpus_open(const char *location, const PtCorpusOptions *options, GError **error);

/* Makes sure that a dataset is loaded, until the next call. */
gboolean pt_corpus_use(PtCorpus *corpus, PtDataset *dataset, GError **error);

void pt_corpus_free(PtCorpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtCorpus, pt_corpus_free)
