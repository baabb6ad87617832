/* The wording of invented events: a CSV with the columns kind, split and text. */
#pragma once

#include "core/common.h"

typedef enum {
  PT_KIND_STOP,
  PT_KIND_SURGE,
  PT_KIND_DIP,
  PT_KIND_SHIFT_UP,
  PT_KIND_SHIFT_DOWN,
  PT_KIND_PERCENT_UP,
  PT_KIND_PERCENT_DOWN,
  PT_KIND_NONE,
  /* A file may lack these. */
  PT_KIND_PERCENT_OF,
  PT_KIND_HALVED,
  PT_KIND_DOUBLED,
  PT_KIND_TRIPLED,

  PT_N_KINDS,
} PtEventKind;

typedef enum { PT_WORDING_TRAINING, PT_WORDING_HELD_OUT, PT_N_WORDINGS } PtWording;

typedef struct PtPhrases PtPhrases;

/* Reads a file, or the built-in phrases for NULL. */
PtPhrases *pt_phrases_load(const char *path, GError **error);

void pt_phrases_free(PtPhrases *phrases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtPhrases, pt_phrases_free)

gboolean pt_phrases_have(const PtPhrases *phrases, PtWording wording, PtEventKind kind);

/* Fails unless every kind that is needed has a phrase in this wording. */
gboolean pt_phrases_check(const PtPhrases *phrases, PtWording wording, GError **error);

/* A new GRefString, with `percent` in place of {percent}. The kind must have a phrase. */
char *pt_phrases_draw(const PtPhrases *phrases, PtWording wording, PtEventKind kind, int percent,
                      GRand *random);
