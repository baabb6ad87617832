#include "core/live/keep.h"

#include "core/live/block.h"

static gboolean copy_block(gpointer data, PtUnpack *contents, G_GNUC_UNUSED GError **error) {
  GBytes **copy = data;
  contents->failed = *copy != NULL;
  if (!*copy)
    *copy = g_bytes_new(contents->next, contents->left);
  return TRUE;
}

gboolean pt_keep_load(const char *folder, const char *name, GBytes **contents, GError **error) {
  g_autofree char *path = pt_state_path(folder, name);
  g_autoptr(GBytes) found = NULL;
  gsize whole;
  *contents = NULL;
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr(GBytes) file = pt_map_file(path, error);
  if (!file || !pt_blocks_read(file, path, copy_block, &found, &whole, error))
    return FALSE;
  *contents = g_steal_pointer(&found);
  return *contents || pt_fail_damaged(error, path, whole);
}

gboolean pt_keep_save(const char *folder, const char *name, const GByteArray *contents,
                      GError **error) {
  g_autofree char *path = pt_state_path(folder, name);
  g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  GByteArray *file = g_byte_array_new();
  pt_block_begin_file(file);
  pt_block_append(file, contents->data, contents->len);
  g_ptr_array_add(pieces, g_byte_array_free_to_bytes(file));
  return pt_write_file(path, pieces, error);
}
