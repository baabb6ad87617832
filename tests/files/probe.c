/* Prints the columns and rows of a file, as dump.h writes them: probe FILE [CHUNK] */
#include "tests/files/dump.h"

#include <stdio.h>

int main(int argc, char **argv) {
  g_autoptr(GBytes) file = argc > 1 ? pt_map_file(argv[1], NULL) : NULL;
  if (!file)
    return 2;
  gsize size, chunk = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 65536;
  const char *bytes = g_bytes_get_data(file, &size);
  g_autofree char *text = dump_bytes(bytes, size, MAX(chunk, 1), &(PtReadOptions){0}, 0);
  puts(text);
  return 0;
}
