/* A cache is a safetensors file. The weight NAME is the array NAME, its optional bias and gain
 * NAME.bias and NAME.gain, and the metadata NAME, which is "outputs inputs". */
#include "core/model/packcache.h"

#include <glib/gstdio.h>
#include <stdlib.h>

/* An unfinished file older than this was left by a process that died. */
#define ABANDONED_SECONDS 3600

struct PtPackCache {
  PtDevice *device;
  char *path;
  PtSafetensors *file;
  gboolean changed;
};

static char *stamp_of(PtDevice *device, const char *source, const char *recipe) {
  GStatBuf status = {0};
  g_stat(source, &status);
  g_autofree char *layout = pt_matrix_layout_id(device);
  g_autofree char *stamp = g_strdup_printf(
      "%s %jd %ju %jd.%ld %s", layout, (intmax_t)status.st_size, (uintmax_t)status.st_ino,
      (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, recipe);
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, stamp, -1);
}

PtPackCache *pt_pack_cache_open(PtDevice *device, const char *source, const char *variant,
                                const char *recipe) {
  g_autofree char *absolute = g_canonicalize_filename(source, NULL);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, absolute, -1);
  g_autofree char *folder = pt_cache_folder("weights");
  g_autofree char *stamp = stamp_of(device, source, recipe);
  PtPackCache *cache = g_new0(PtPackCache, 1);
  cache->device = device;
  cache->path =
      g_strdup_printf("%s/%.24s-%s-%s.safetensors", folder, digest, device->target->name, variant);
  cache->file = pt_safetensors_open(cache->path, NULL);
  if (cache->file && g_strcmp0(g_hash_table_lookup(cache->file->metadata, "stamp"), stamp) == 0)
    return cache;

  pt_safetensors_unref(cache->file);
  cache->file = pt_safetensors_new();
  g_hash_table_insert(cache->file->metadata, g_strdup("stamp"), g_steal_pointer(&stamp));
  g_hash_table_insert(cache->file->metadata, g_strdup("source"),
                      g_filename_to_uri(absolute, NULL, NULL));
  return cache;
}

const char *pt_pack_cache_stamp(const PtPackCache *cache) {
  return g_hash_table_lookup(cache->file->metadata, "stamp");
}

static PtTensor *find_row(PtPackCache *cache, const char *name, const char *part) {
  g_autofree char *full = g_strconcat(name, ".", part, NULL);
  const PtArray *array = g_hash_table_lookup(cache->file->arrays, full);
  return array ? pt_tensor_take(pt_buffer_wrap(cache->device, array->data), 1,
                                (int)(g_bytes_get_size(array->data) / sizeof(float)))
               : NULL;
}

PtWeight *pt_pack_cache_find(PtPackCache *cache, const char *name, PtPrecision precision,
                             gboolean sparse) {
  const PtArray *packed = g_hash_table_lookup(cache->file->arrays, name);
  char *shape = g_hash_table_lookup(cache->file->metadata, name);
  if (!packed || !shape)
    return NULL;
  PtMatrix matrix = {.precision = precision, .sparse = sparse};
  matrix.outputs = (int)strtol(shape, &shape, 10);
  matrix.inputs = (int)strtol(shape, NULL, 10);
  g_autoptr(PtTensor) bias = find_row(cache, name, "bias");
  if (pt_matrix_size(&matrix, cache->device) != g_bytes_get_size(packed->data) ||
      (bias && bias->columns != matrix.outputs))
    return NULL;
  matrix.packed = pt_buffer_wrap(cache->device, packed->data);
  PtWeight *weight = pt_weight_take(matrix, bias);
  weight->gain = find_row(cache, name, "gain");
  return weight;
}

static gboolean add_buffer(PtPackCache *cache, const char *name, const char *dtype,
                           const PtBuffer *buffer, GError **error) {
  g_autoptr(GBytes) bytes = pt_buffer_read(buffer, error);
  if (bytes)
    pt_safetensors_add(cache->file, name, dtype, 1, 1, (gint64)buffer->size / 4, bytes);
  return bytes != NULL;
}

static gboolean add_row(PtPackCache *cache, const char *name, const char *part, const PtTensor *row,
                        GError **error) {
  g_autofree char *full = g_strconcat(name, ".", part, NULL);
  return !row || add_buffer(cache, full, "F32", row->buffer, error);
}

gboolean pt_pack_cache_add(PtPackCache *cache, const char *name, const PtWeight *weight,
                           GError **error) {
  const PtMatrix *matrix = &weight->matrix;

  if (!add_buffer(cache, name, "U32", matrix->packed, error) ||
      !add_row(cache, name, "bias", weight->bias, error) ||
      !add_row(cache, name, "gain", weight->gain, error))
    return FALSE;
  g_hash_table_insert(cache->file->metadata, g_strdup(name),
                      g_strdup_printf("%d %d", matrix->outputs, matrix->inputs));
  cache->changed = TRUE;
  return TRUE;
}

static gboolean is_garbage(const char *path) {
  GStatBuf status;
  if (!g_str_has_suffix(path, ".safetensors"))
    return g_stat(path, &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_SECONDS;
  g_autoptr(PtSafetensors) file = pt_safetensors_open(path, NULL);
  const char *uri = file ? g_hash_table_lookup(file->metadata, "source") : NULL;
  g_autofree char *source = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
  return !source || !g_file_test(source, G_FILE_TEST_EXISTS);
}

void pt_pack_cache_save(PtPackCache *cache) {
  if (!cache->changed)
    return;
  g_autofree char *folder = g_path_get_dirname(cache->path);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (is_garbage(path))
      g_unlink(path);
  }
  g_autoptr(GError) error = NULL;
  if (!pt_safetensors_save(cache->file, cache->path, &error))
    g_debug("%s", error->message);
  cache->changed = FALSE;
}

void pt_pack_cache_free(PtPackCache *cache) {
  pt_safetensors_unref(cache->file);
  g_free(cache->path);
  g_free(cache);
}
