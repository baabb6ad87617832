/* A live stream that survives its process, through a journal. */
#pragma once

#include "core/live/journal.h"
#include "core/live/live.h"

#define PT_STATE_RECEIPTS 60000

typedef struct {
  PtLive *live;
  PtJournal *journal;
  GStrv settings;     /* names and values, in turn */
  char *identity;     /* random, and as old as the folder */
  PtQueue receipts;   /* guint64: the newest PT_STATE_RECEIPTS, oldest first */
  guint64 stored;     /* samples taken since the folder was made, as of the last block */
  guint64 counted;    /* the stream's own count then */
  GPtrArray *to_copy; /* ids of the sensors that the file being written may lack */
  /* Prepared blocks, or empty: one for the present file, and one to start the next. */
  GByteArray *changes, *head;
} PtState;

/* Restores a new `live`, which is borrowed, and has it log its changes. `settings` are those that
 * give the stored rows their meaning: a folder that was made with others is refused. */
PtState *pt_state_open(const char *folder, PtLive *live, const char *const *settings,
                       GError **error);
void pt_state_free(PtState *state);

/* Turns the log and `receipts`, which may be NULL, into blocks. It uses the stream, but not the
 * disk. */
void pt_state_prepare(PtState *state, GBytes *receipts);

/* Puts those on the disk. It does not use the stream, so windows can be cut meanwhile. */
gboolean pt_state_write(PtState *state, GError **error);

/* Writes the sensors that did not come through the log, as preloaded ones do not. */
gboolean pt_state_catch_up(PtState *state, GError **error);

/* Restores from one block. A PtBlockFunc. */
gboolean pt_state_read_block(gpointer state, PtUnpack *block, GError **error);
