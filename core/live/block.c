#include "core/live/block.h"

#define SIGNATURE "PYTHIAST"

/* The words before a block's contents. The last guards the two before it, so that a damaged size is
 * not taken for an unfinished write. */
enum { SIZE, CONTENTS_SUM, HEAD_SUM, HEAD_WORDS };

/* The first eight bytes of the MD5 digest. */
static guint64 checksum(const guint8 *bytes, gsize size) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
  guint64 digest[2];
  g_checksum_update(sum, bytes, (gssize)size);
  g_checksum_get_digest(sum, (guint8 *)digest, &(gsize){sizeof digest});
  return GUINT64_FROM_LE(digest[0]);
}

char *pt_state_path(const char *folder, const char *name) {
  g_autofree char *file = g_strconcat(name, ".state", NULL);
  return g_build_filename(folder, file, NULL);
}

void pt_block_begin_file(GByteArray *file) {
  g_byte_array_append(file, (const guint8 *)SIGNATURE, 8);
  pt_pack_words(file, &(guint64){PT_STATE_VERSION}, 1);
}

void pt_block_append(GByteArray *file, const guint8 *contents, gsize size) {
  pt_pack_words(file, (guint64[]){size, checksum(contents, size)}, HEAD_SUM);
  pt_pack_words(file, &(guint64){checksum(file->data + file->len - 8 * HEAD_SUM, 8 * HEAD_SUM)}, 1);
  g_byte_array_append(file, contents, size);
}

gboolean pt_fail_damaged(GError **error, const char *path, gsize offset) {
  return pt_fail(error, PT_ERROR_INPUT,
                 "%s is damaged at byte %" G_GSIZE_FORMAT
                 "; restore the state folder from a copy, or name a new one to start afresh",
                 path, offset);
}

static gboolean check_file_head(PtUnpack *unpack, const char *path, GError **error) {
  guint64 head[2];
  if (unpack->left < PT_FILE_HEAD || memcmp(unpack->next, SIGNATURE, 8) != 0)
    return pt_fail_damaged(error, path, 0);
  pt_unpack_words(unpack, head, 2);
  return head[1] == PT_STATE_VERSION ||
         pt_fail(error, PT_ERROR_INPUT,
                 "%s has format version %" G_GUINT64_FORMAT
                 ", and this release reads version %d; upgrade, or name a new state folder",
                 path, head[1], PT_STATE_VERSION);
}

/* A power cut can leave a file longer than what reached the disk. */
static gboolean is_blank(const guint8 *bytes, gsize size) {
  return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

gboolean pt_blocks_read(GBytes *file, const char *path, PtBlockFunc func, gpointer data,
                        gsize *whole, GError **error) {
  PtUnpack rest = pt_unpack_bytes(file);
  if (!check_file_head(&rest, path, error))
    return FALSE;
  for (*whole = PT_FILE_HEAD; rest.left >= PT_BLOCK_HEAD;
       *whole = g_bytes_get_size(file) - rest.left) {
    guint64 head[HEAD_WORDS], head_sum = checksum(rest.next, 8 * HEAD_SUM);
    pt_unpack_words(&rest, head, HEAD_WORDS);
    if (head[HEAD_SUM] != head_sum)
      return is_blank(rest.next, rest.left) || pt_fail_damaged(error, path, *whole);
    if (head[SIZE] > rest.left)
      return TRUE;
    PtUnpack contents = {rest.next, head[SIZE], FALSE};
    rest.next += contents.left;
    rest.left -= contents.left;
    if (head[CONTENTS_SUM] != checksum(contents.next, contents.left))
      return rest.left == 0 || pt_fail_damaged(error, path, *whole);
    if (!func(data, &contents, error))
      return FALSE;
    if (contents.failed)
      return pt_fail_damaged(error, path, *whole);
  }
  return TRUE;
}
