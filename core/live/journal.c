#include "core/live/journal.h"

#include "core/live/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

static const char *name_of(gboolean copying) {
  return copying ? "next" : "journal";
}

static gboolean fail_to(const char *action, const PtJournal *journal, GError **error) {
  int code = errno;
  gboolean full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  g_set_error(error, G_IO_ERROR, g_io_error_from_errno(code), "cannot %s the state folder %s: %s%s",
              action, journal->folder, g_strerror(code),
              full ? "; what it holds is intact, so make room and start again" : "");
  return FALSE;
}

static gboolean take_lock(PtJournal *journal, GError **error) {
  if (g_mkdir_with_parents(journal->folder, 0700) != 0 ||
      (journal->lock = open(journal->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
    return fail_to("open", journal, error);
  if (flock(journal->lock, LOCK_EX | LOCK_NB) == 0)
    return TRUE;
  return errno != EWOULDBLOCK
             ? fail_to("lock", journal, error)
             : pt_fail(error, PT_ERROR_INPUT,
                       "the state folder %s is locked by another stream; stop that one, or give "
                       "each its own folder",
                       journal->folder);
}

/* A file is made with its first block, and "journal" is whole before "next" is made. */
static gboolean read_file(PtJournal *journal, const char *path, gboolean last, PtBlockFunc func,
                          gpointer data, GError **error) {
  g_autoptr(GBytes) file = pt_map_file(path, error);
  if (!file || !pt_blocks_read(file, path, func, data, &journal->size, error))
    return FALSE;
  journal->torn = g_bytes_get_size(file) - journal->size;
  return (journal->size > PT_FILE_HEAD && (last || !journal->torn)) ||
         pt_fail_damaged(error, path, journal->size);
}

static gboolean open_for_appending(PtJournal *journal, GError **error) {
  g_autofree char *path = pt_state_path(journal->folder, name_of(journal->copying));
  journal->file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  return (journal->file >= 0 && ftruncate(journal->file, (off_t)journal->size) == 0 &&
          fsync(journal->lock) == 0) ||
         fail_to("write to", journal, error);
}

/* What pt_write_file() had begun when a process was killed. */
static void remove_leftovers(const PtJournal *journal) {
  g_autoptr(GDir) folder = g_dir_open(journal->folder, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (g_pattern_match_simple("*.state.partial-??????", name))
      unlinkat(journal->lock, name, 0);
}

static gboolean restore(PtJournal *journal, PtBlockFunc func, gpointer data, GError **error) {
  g_autofree char *path = pt_state_path(journal->folder, name_of(FALSE));
  g_autofree char *next = pt_state_path(journal->folder, name_of(TRUE));
  journal->copying = g_file_test(next, G_FILE_TEST_EXISTS);
  if ((journal->copying || g_file_test(path, G_FILE_TEST_EXISTS)) &&
      (!read_file(journal, path, !journal->copying, func, data, error) ||
       (journal->copying && !read_file(journal, next, TRUE, func, data, error)) ||
       !open_for_appending(journal, error)))
    return FALSE;
  remove_leftovers(journal);
  return TRUE;
}

PtJournal *pt_journal_open(const char *folder, PtBlockFunc func, gpointer data, GError **error) {
  PtJournal *journal = g_new(PtJournal, 1);
  *journal = (PtJournal){g_strdup(folder), -1, -1};
  if (take_lock(journal, error) && restore(journal, func, data, error))
    return journal;
  pt_journal_free(journal);
  return NULL;
}

static void close_file(PtJournal *journal) {
  if (journal->file >= 0)
    close(journal->file);
  journal->file = -1;
}

void pt_journal_free(PtJournal *journal) {
  close_file(journal);
  if (journal->lock >= 0)
    close(journal->lock);
  g_free(journal->folder);
  g_free(journal);
}

gboolean pt_journal_begin(PtJournal *journal, const GByteArray *block, GError **error) {
  journal->copying = journal->size > 0;
  journal->size = PT_FILE_HEAD + PT_BLOCK_HEAD + block->len;
  close_file(journal);
  return pt_keep_save(journal->folder, name_of(journal->copying), block, error) &&
         open_for_appending(journal, error);
}

/* What a failed write leaves is an unfinished block, which the next opening drops. */
gboolean pt_journal_append(PtJournal *journal, const GByteArray *block, GError **error) {
  g_autoptr(GByteArray) bytes = g_byte_array_sized_new(PT_BLOCK_HEAD + block->len);
  pt_block_append(bytes, block->data, block->len);
  journal->size += bytes->len;
  if (pt_write_all(journal->file, bytes->data, bytes->len) && fdatasync(journal->file) == 0)
    return TRUE;
  fail_to("write to", journal, error);
  close_file(journal);
  return FALSE;
}

gboolean pt_journal_end_copy(PtJournal *journal, GError **error) {
  g_autofree char *path = pt_state_path(journal->folder, name_of(FALSE));
  g_autofree char *next = pt_state_path(journal->folder, name_of(TRUE));
  if (g_rename(next, path) != 0 || fsync(journal->lock) != 0)
    return fail_to("write to", journal, error);
  journal->copying = FALSE;
  return TRUE;
}
