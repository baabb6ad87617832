/* The base class of elements that make windows. It asks a trainer downstream what batches the run
 * needs, and has the subclass make each from its ticket. Without a trainer it makes `batches`. */
#pragma once

#include "plugins/base/schedule.h"

/* A PT_FLOW_SOURCE stage starts with this, and lists PT_SOURCE_PROPERTIES first. */
typedef struct {
  PtStage parent;
  int seed, batches;
  gboolean held_out;
} PtSource;

#define PT_SOURCE_PROPERTIES                                    \
  {"seed",                                                      \
   PT_INTEGER,                                                  \
   offsetof(PtSource, seed),                                    \
   "42",                                                        \
   "Decides every random choice, unless a trainer's seed does", \
   0,                                                           \
   G_MAXINT,                                                    \
   NULL},                                                       \
      {"batches",                                               \
       PT_INTEGER,                                              \
       offsetof(PtSource, batches),                             \
       "1",                                                     \
       "How many batches to make, unless a trainer says",       \
       1,                                                       \
       G_MAXINT,                                                \
       NULL},                                                   \
  {                                                             \
    "held-out", PT_BOOLEAN, offsetof(PtSource, held_out),       \
        .blurb = "Without a trainer: make validation batches"   \
  }

/* Pushes every batch of the run. For pads.c. */
gboolean pt_source_run(PtSource *self, GError **error);
