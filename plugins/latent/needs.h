/* What LatentTSF's stages ask of each other. */
#pragma once

#include "plugins/base/stage.h"

/* A question that latentloss answers with the booleans "estimates" and "reconstruction": whether it
 * reads those of a training batch. */
#define PT_DECODING_QUESTION "pythia-latent-decoding"

/* Whether the batch is one that weights learn from. */
static inline gboolean pt_batch_teaches(GstBuffer *batch) {
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  return pt_batch_get(batch, "slices") && !ticket->validation;
}

/* One of latentdecode's tensors, for a stage that only sometimes needs it. An earlier error stays.
 */
static inline const PtTensor *pt_batch_decoded(GstBuffer *batch, const char *name, GError **error) {
  const PtTensor *tensor = pt_batch_get(batch, name);
  if (!tensor && !*error)
    g_set_error(error, PT_ERROR, PT_ERROR_PIPELINE, "no stage has written `%s`; add latentdecode",
                name);
  return tensor;
}
