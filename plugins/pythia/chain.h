/* The stages that run one model, in a bin with the pads "sink" and "src". */
#pragma once

#include "plugins/base/stage.h"

GType pt_patch_get_type(void);
GType pt_encode_get_type(void);
GType pt_decode_get_type(void);

typedef struct {
  GstElement *bin, *patch, *encode, *decode;
  GstElement *scale, *bands; /* for a LatentTSF, these run instead, with those three's properties */
  GList *middle;             /* the model's own stages, last first */
} PtChain;

PtChain *pt_chain_new(void);

/* Stops the bin, which must have no parent that is still in use. */
void pt_chain_free(PtChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtChain, pt_chain_free)

/* The stage that has a property. */
GObject *pt_chain_owner(const PtChain *chain, const char *property);

/* Loads the model, and puts the stages that it names between the encoder and the decoder, with
 * `context_module`, unless that is NULL, in place of its own. An error is posted on the bus. */
gboolean pt_chain_load(PtChain *chain, const char *context_module);

void pt_chain_unload(PtChain *chain);
