/* A file split in time for training, validation and testing, and every window of each part. */
#pragma once

#include "core/series/cut.h"

/* Of a context. */
#define PT_MAX_LATENT_LENGTH PT_MAX_HORIZON

typedef enum { PT_PART_TRAINING, PT_PART_VALIDATION, PT_PART_TEST, PT_N_PARTS } PtPartKind;

typedef struct {
  const char *split; /* three shares or numbers of steps, as "0.7,0.1,0.2"; NULL for the usual */
  PtSpan context, horizon;
  int stride;
  gboolean reconstruct; /* windows are short, and have no horizon */
} PtEpochOptions;

typedef struct {
  GPtrArray *stretches; /* PtWindow: as its history, all that the part has of one series */
  GArray *starts;       /* int: each window's first step, among those of all stretches end to end */
  GArray *cuts;         /* PtCut: the same windows in the frame */
} PtPart;

typedef struct {
  PtFrame *frame;
  GArray *columns; /* guint: the channels, which are the frame's columns of numbers */
  char *split;
  int context, horizon;
  gint64 ends[PT_N_PARTS]; /* of the parts of the longest series, in steps */
  PtPart parts[PT_N_PARTS];
} PtEpochs;

PT_DECLARE_SHARED(PtEpochs, pt_epochs)

/* Fails unless every part has a window. */
PtEpochs *pt_epochs_new(const PtFrame *frame, const PtEpochOptions *options, GError **error);

/* A batch's `slices`: some windows of a part, by their places instead of their values. */
typedef struct {
  PtEpochs *epochs;
  PtPartKind part;
  GArray *starts; /* int, among the part's */
  guint first;    /* how many windows of this pass over the part came before */
  gboolean last;  /* its batch ends the pass */
} PtSlices;

PT_DECLARE_SHARED(PtSlices, pt_slices)

/* Those from `first` to before `end` in `order`, which has all the starts of the part. */
PtSlices *pt_slices_of(const PtEpochs *epochs, PtPartKind part, const GArray *order, guint first,
                       guint end);
