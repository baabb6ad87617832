#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

void pt_fuzz_write(const char *path, const void *data, gsize size) {
  g_unlink(path);
  g_assert_true(
      g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size) {
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  pt_fuzz(data, size);
  return 0;
}
