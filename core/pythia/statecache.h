/* The frozen encoder, with each window's states kept on disk. */
#pragma once

#include "core/model/model.h"

typedef struct PtStateCache PtStateCache;

/* Removes the oldest entries until the cache has room for half of `limit`, in bytes. From then on
 * it only adds, up to the limit: under repeated sweeps, evicting would leave no hits at all. */
PtStateCache *pt_state_cache_open(guint64 limit);
void pt_state_cache_free(PtStateCache *cache);

/* The encoder's states for `tokens`, with no cache. */
PtTensor *pt_encode(const PtBackbone *backbone, const PtTokens *tokens);

/* The same, to the last bit, where `tokens` were made from `windows`. An entry is keyed by the
 * weights, the precision, and the window's patches, which hold its mask. `cache` may be NULL. */
PtTensor *pt_encode_cached(PtStateCache *cache, const PtModel *model, const GPtrArray *windows,
                           const PtTokens *tokens);

typedef struct {
  const GPtrArray *windows;
  const PtTokens *tokens;
  const PtTensor *states;
} PtEncoded;

/* The states of `windows`, of which some have been replaced since `before`; only those are run. */
PtTensor *pt_encode_again(const PtBackbone *backbone, const PtEncoded *before,
                          const GPtrArray *windows, const PtTokens *tokens);
