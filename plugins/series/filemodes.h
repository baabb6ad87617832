/* The modes of serieswindow that wait for the end of the input: last and gaps. */
#pragma once

#include "core/series/origins.h"
#include "plugins/series/batcher.h"

typedef struct {
  char *future;
  PtRolling rolling;
  gboolean bridge, skip_empty;
  gboolean gaps; /* cut before each gap, not at the end */
} PtFileSettings;

/* clang-format off */

/* For a struct with PtFileSettings in `file`. */
#define PT_FILE_PROPERTIES(Type) \
  {"future", PT_STRING, offsetof(Type, file.future), \
   .blurb = "A CSV file with the future of known covariates"}, \
  {"windows", PT_INTEGER, offsetof(Type, file.rolling.windows), "1", \
   "How many origins each series is forecast from, ending with its last step", 1, G_MAXINT, NULL}, \
  {"bridge", PT_BOOLEAN, offsetof(Type, file.bridge), \
   .blurb = "Bend a gap's forecast to the values after it, instead of showing the model those"}, \
  {"skip-empty", PT_BOOLEAN, offsetof(Type, file.skip_empty), \
   .blurb = "Leave out a series that has a target without values, instead of failing"}

/* clang-format on */

typedef struct PtFileCutter PtFileCutter;

/* All but `header` are borrowed for its life. Windows and notes go to the batcher's stage. */
PtFileCutter *pt_file_cutter_new(const PtHeader *header, const PtFileSettings *file,
                                 const PtSeriesSettings *settings, const PtFrameOptions *options,
                                 PtBatcher *batcher);
void pt_file_cutter_free(PtFileCutter *cutter);

gboolean pt_file_cutter_add(PtFileCutter *cutter, const PtTable *samples, GError **error);

/* Cuts and pushes every window. */
gboolean pt_file_cutter_finish(PtFileCutter *cutter, GError **error);
