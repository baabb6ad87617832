/* The latent predictor: queries that attend to each other and to their row's states. */
#pragma once

#include "core/model/scope.h"
#include "core/pythia/queries.h"

/* [queries, outputs], from `states` [tokens, any width]. */
PtTensor *pt_predict(PtScope scope, const PtQueries *queries, const PtTensor *states, int layers,
                     gboolean task_id, int outputs);
