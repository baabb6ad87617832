/* Splitting series among workers by their ids. */
#pragma once

#include "core/common.h"

typedef struct {
  guint index, count; /* a count of 0 or 1 takes every series */
} PtShard;

/* Reads "i/N", with i from 0. NULL is the only shard of one. */
gboolean pt_shard_parse(const char *text, PtShard *shard, GError **error);

/* The hash is part of the interface, and is given in docs/live.md. */
gboolean pt_shard_has(PtShard shard, const char *id);
