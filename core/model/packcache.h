/* Packed weights, kept on disk so that later runs only map them. */
#pragma once

#include "core/model/safetensors.h"
#include "core/tensor/linear.h"

typedef struct PtPackCache PtPackCache;

/* The cache for the checkpoint at `source` in one `variant`, such as a precision. It starts empty
 * if the checkpoint, the packed layout or `recipe`, which is whatever else decides the weights,
 * has changed. */
PtPackCache *pt_pack_cache_open(PtDevice *device, const char *source, const char *variant,
                                const char *recipe);

/* A digest of all that the cached weights depend on, but the variant. */
const char *pt_pack_cache_stamp(const PtPackCache *cache);

/* NULL if absent. */
PtWeight *pt_pack_cache_find(PtPackCache *cache, const char *name, PtPrecision precision,
                             gboolean sparse);

/* Reads `weight` back from the device, to be found and saved. */
gboolean pt_pack_cache_add(PtPackCache *cache, const char *name, const PtWeight *weight,
                           GError **error);

/* Saves any additions, and drops the caches of checkpoints that are gone. Failing to is harmless.
 */
void pt_pack_cache_save(PtPackCache *cache);

void pt_pack_cache_free(PtPackCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtPackCache, pt_pack_cache_free)
