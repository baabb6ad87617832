#include "plugins/forecast/keeper.h"

#include "core/live/keep.h"

#include <errno.h>

/* The most that saving writes, on average, which spares a disk over years. */
#define BYTES_PER_SECOND 50000

gboolean pt_keeper_load(PtKeeper *keeper, const PtKeptFile *file, gpointer contents,
                        GError **error) {
  g_autoptr(GBytes) bytes = NULL;
  keeper->changed = 0;
  keeper->size = 0;
  if (keeper->folder && !pt_keep_load(keeper->folder, file->name, &bytes, error))
    return FALSE;
  if (!bytes)
    return TRUE;
  PtUnpack unpack = pt_unpack_bytes(bytes);
  gint64 version = pt_unpack_int(&unpack);
  if (version != file->version)
    return pt_fail(error, PT_ERROR_INPUT,
                   "the %s in %s has format %" G_GINT64_FORMAT
                   ", and this version reads %d; upgrade, or delete that file",
                   file->name, keeper->folder, version, file->version);
  file->unpack(&unpack, contents);
  return (!unpack.failed && unpack.left == 0) ||
         pt_fail(error, PT_ERROR_INPUT, "the %s file in %s is damaged; delete it to start afresh",
                 file->name, keeper->folder);
}

void pt_keeper_touch(PtKeeper *keeper) {
  if (!keeper->changed)
    keeper->changed = g_get_monotonic_time();
}

gboolean pt_keeper_save(PtKeeper *keeper, const PtKeptFile *file, gconstpointer contents,
                        gboolean end, GError **error) {
  gint64 wait = MAX(file->seconds, (gint64)keeper->size / BYTES_PER_SECOND) * G_USEC_PER_SEC;
  if (!keeper->folder || !keeper->changed ||
      (!end && g_get_monotonic_time() - keeper->changed < wait))
    return TRUE;
  if (g_mkdir_with_parents(keeper->folder, 0700) != 0)
    return pt_fail(error, PT_ERROR_INPUT, "cannot make the state folder %s: %s", keeper->folder,
                   g_strerror(errno));
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  pt_pack_int(bytes, file->version);
  file->pack(bytes, contents);
  keeper->changed = 0;
  keeper->size = bytes->len;
  return pt_keep_save(keeper->folder, file->name, bytes, error);
}
