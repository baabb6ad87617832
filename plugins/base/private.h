/* What the files of the base class share. Subclasses need only stage.h. */
#pragma once

#include "core/model/model.h"
#include "plugins/base/stage.h"

typedef struct {
  GstPad *sink, *source;
  gboolean opened, changed;
  guint64 given;       /* a bit for each property that the user set */
  GCancellable *stop;  /* of a live source */
  GstStructure *stats; /* doubles; the object lock guards it */
  /* A bin closes a stage while those before it may still stream, and questions pass pads that are
   * shut. So answer() holds this to read, and close() and reset() to write. */
  GRWLock teardown;
  /* The stream lock guards these. */
  gboolean started; /* caps and a segment have gone downstream */
  gboolean failed;
  GstFlowReturn flow;
  PtModel *model; /* the last that it took properties from */
} PtStagePrivate;

PtStagePrivate *pt_stage_private(gpointer self);

static inline const PtStageInfo *pt_stage_info(gpointer self) {
  return PT_STAGE_GET_CLASS(self)->info;
}

const char *pt_element_factory_name(gpointer element);

/* Calls a close() or reset(), which may be NULL, once no question is being answered. */
void pt_stage_tear_down(PtStage *self, void (*step)(gpointer self));

/* In pads.c. */
void pt_stage_add_pads(PtStage *self);
GstPad *pt_stage_add_side_pad(PtStage *self);
void pt_stage_reset(PtStage *self);

/* In needs.c. Checks the input's caps, which are NULL if upstream sent none, and announces the
 * output's. */
gboolean pt_stage_start_stream(PtStage *self, const GstCaps *input, GError **error);

/* Fails unless `batch` has every name that the stage reads. */
gboolean pt_stage_check_needs(PtStage *self, GstBuffer *batch, GError **error);
