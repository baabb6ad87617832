/* The layout of every file in a state folder: a signature, a version and checksummed blocks. */
#pragma once

#include "core/live/pack.h"

#define PT_STATE_VERSION 1

/* The bytes before the first block, and before the contents of each. */
#define PT_FILE_HEAD 16
#define PT_BLOCK_HEAD 24

/* Such as "folder/journal.state". */
char *pt_state_path(const char *folder, const char *name);

/* Appends what a file starts with. */
void pt_block_begin_file(GByteArray *file);

void pt_block_append(GByteArray *file, const guint8 *contents, gsize size);

/* Contents that make no sense are reported by `contents->failed`, and other faults by `error`. */
typedef gboolean (*PtBlockFunc)(gpointer data, PtUnpack *contents, GError **error);

/* Hands each block of `file` to `func`. A last block that was only partly written is no error:
 * `whole` is then less than the file's size. */
gboolean pt_blocks_read(GBytes *file, const char *path, PtBlockFunc func, gpointer data,
                        gsize *whole, GError **error);

/* The error for a file that cannot be read from byte `offset` on. */
gboolean pt_fail_damaged(GError **error, const char *path, gsize offset);
