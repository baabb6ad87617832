/* Pooling what the ranks of a cluster have learnt from their shares of a batch. */
#pragma once

#include "core/model/model.h"

/* Together (cluster.h), at the end of an update or a validation. Every rank then has the sums of
 * the numbers in `record` and of `gradients` (gradient.h), the means of the store's new statistics,
 * and every parameter that any rank has needed. FALSE, with no change, once a rank has left. */
gboolean pt_pool(PtModel *model, JsonObject *record, GHashTable *gradients);
