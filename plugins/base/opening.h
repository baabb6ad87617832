/* For the stage that loads a pipeline's model. */
#pragma once

#include "core/model/model.h"
#include "plugins/base/stage.h"

typedef struct {
  PtModel *shared; /* NULL unless the application has given the pipeline one that is loaded */
  gboolean learns; /* a trainer follows, and has said how */
  PtTraining training;
  GstStructure *answer; /* holds the training's strings */
} PtOpening;

PtOpening pt_opening_ask(gpointer stage);
void pt_opening_clear(PtOpening *opening);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtOpening, pt_opening_clear)

/* Answers PT_CHAIN_QUESTION and PT_MODEL_QUESTION, unless `model` is NULL. */
gboolean pt_answer_for_model(GstStructure *question, const PtModel *model, const char *chain);

/* The model in the element's context, or NULL. */
PtModel *pt_shared_model(gpointer element);
