/* A checkpoint: every array that is accepted must be readable to its end. */
#include "core/model/manifest.h"
#include "tests/fuzz/fuzz.h"

void pt_fuzz(const guint8 *data, gsize size) {
  pt_fuzz_write("input.safetensors", data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(PtSafetensors) file = pt_safetensors_open("input.safetensors", &error);
  g_assert_true(!file != !error);
  if (!file)
    return;
  g_free(pt_fingerprint(file));
  GHashTableIter each;
  gpointer name, value;
  for (g_hash_table_iter_init(&each, file->arrays); g_hash_table_iter_next(&each, &name, &value);) {
    const PtArray *array = value;
    if (!pt_safetensors_find(file, name, (int)array->rows, (int)array->columns, NULL))
      continue;
    g_autoptr(GBytes) floats = pt_array_floats(array);
    g_assert_cmpuint(g_bytes_get_size(floats), ==, sizeof(float) * array->rows * array->columns);
  }
}
