#include "core/shipped.h"

#include <dlfcn.h>

char *pt_find_shipped(const char *installed, const char *built) {
  static const char anchor;
  Dl_info library = {.dli_fname = ""};
  dladdr(&anchor, &library);
  g_autofree char *home = g_path_get_dirname(library.dli_fname);
  for (const char *const *place = (const char *[]){installed, built, NULL}; *place; place++) {
    g_autofree char *path = g_build_filename(home, *place, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
      return realpath(path, NULL);
  }
  return NULL;
}
