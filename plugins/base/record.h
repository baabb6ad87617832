/* Properties that travel with a model. For stage.c. */
#pragma once

#include "core/model/model.h"
#include "plugins/base/stage.h"

/* Sets the stage's recorded properties from the model and, in training, records them and the
 * stage's place in the chain. Bit i of `given` says that the user set property i. */
gboolean pt_stage_bind(PtStage *stage, const char *element, guint64 given, const PtModel *model,
                       GError **error);
