/* Models from the Hugging Face hub, in the cache that huggingface_hub uses. */
#pragma once

#include "core/common.h"

/* Whether `name` has the form "owner/model" or "owner/model@revision". */
gboolean pt_hub_is_name(const char *name);

char *pt_hub_cache_folder(void);

/* The snapshot folder that holds all of `files`, a list ending in NULL, or NULL. */
char *pt_hub_find_cached(const char *name, const char *const *files);

/* The same, downloading whatever is missing. A cached model never touches the network. */
char *pt_hub_fetch(const char *name, const char *const *files, PtProgress progress, GError **error);

/* "owner/model@commit", for the snapshot `folder` that `name` led to. */
char *pt_hub_pin(const char *name, const char *folder);

/* A name for each snapshot in the cache, sorted. All but those of `main` end in "@commit". */
GStrv pt_hub_list_cached(void);
