/* The files that a stream's changes are appended to, in a folder that it has locked.
 *
 * "journal" is always enough to restore the stream as it was at that file's end. To make room, the
 * stream goes on in "next" while it copies all that it holds there, and then that is renamed. */
#pragma once

#include "core/live/block.h"

typedef struct {
  char *folder;
  int lock;         /* the folder's descriptor */
  int file;         /* the one being appended to, or -1 if there is none or a write has failed */
  gsize size;       /* of that */
  gboolean copying; /* it is "next" */
  gsize torn;       /* bytes of an unfinished write that were dropped on opening */
} PtJournal;

/* Makes the folder if need be, and hands every block to `func`. A failure changes no file. */
PtJournal *pt_journal_open(const char *folder, PtBlockFunc func, gpointer data, GError **error);
void pt_journal_free(PtJournal *journal);

/* Starts "next" with a block, or "journal" if there is no file yet. */
gboolean pt_journal_begin(PtJournal *journal, const GByteArray *block, GError **error);

/* Returns once the block is on the disk. */
gboolean pt_journal_append(PtJournal *journal, const GByteArray *block, GError **error);

/* Puts "next" in the place of "journal". */
gboolean pt_journal_end_copy(PtJournal *journal, GError **error);
