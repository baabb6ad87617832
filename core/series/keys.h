/* Records that name their own fields, as those of JSON and the line protocol do, to rows. */
#pragma once

#include "core/series/fields.h"

#define PT_MAX_KEYS 1000
#define PT_MAX_KEY_BYTES 1024

typedef struct {
  GString *text; /* a name, its value, the next name and so on, each ending in a zero byte */
  guint count;
  guint line;
} PtPairs;

typedef void (*PtPairsFunc)(gpointer data, const PtPairs *pairs);

void pt_pairs_start(PtPairs *pairs, guint line);
void pt_pairs_add(PtPairs *pairs, const char *name, const char *value);

/* The text after the one at `text`. */
static inline char *pt_pairs_next(const char *text) {
  return strchr(text, '\0') + 1;
}

typedef struct PtKeys PtKeys;

/* With room for `most` names. */
PtKeys *pt_keys_new(guint most);

/* Every name so far, in the order that they came. */
const PtTextRow *pt_keys_names(const PtKeys *keys);

/* Each value at the place of its name, until the next call. NULL if there would be too many names,
 * which is reported. */
const PtTextRow *pt_keys_arrange(PtKeys *keys, const PtPairs *pairs, PtFaults *faults);

void pt_keys_free(PtKeys *keys);
