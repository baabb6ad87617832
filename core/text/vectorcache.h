/* Vectors that were computed before, in memory and in a file that processes share.
 *
 * A cache forgets entries in order to stay within its size, and never fails: without a file that it
 * can use, it works from memory. */
#pragma once

#include "core/common.h"

typedef struct PtVectorCache PtVectorCache;

PtVectorCache *pt_vector_cache_open(const char *folder, int width, gsize memory_bytes,
                                    gsize disk_bytes);

/* The `width` floats kept under `key`, or NULL. */
GBytes *pt_vector_cache_find(PtVectorCache *self, const char *key);

void pt_vector_cache_add(PtVectorCache *self, const char *key, GBytes *vector);

void pt_vector_cache_free(PtVectorCache *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtVectorCache, pt_vector_cache_free)
