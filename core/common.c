#include "core/common.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>

G_DEFINE_QUARK(pt_error, pt_error)

GStrv pt_split_list(const char *list) {
  GStrv items = g_strsplit(list ? list : "", ",", -1);
  for (char **item = items; *item; item++)
    g_strstrip(*item);
  return items;
}

gboolean pt_is_any_of(const char *text, const char *const *words) {
  for (; *words; words++)
    if ((**words | 0x20) == (*text | 0x20) && g_ascii_strcasecmp(text, *words) == 0)
      return TRUE;
  return FALSE;
}

gboolean pt_parse_number(const char *text, double *number) {
  char *end;
  *number = g_ascii_strtod(text, &end);
  return end != text && *end == '\0';
}

GBytes *pt_map_file(const char *path, GError **error) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  return file ? g_mapped_file_get_bytes(file) : NULL;
}

gboolean pt_write_all(int fd, gconstpointer bytes, gsize size) {
  for (gsize done = 0; done < size;) {
    gssize written = write(fd, (const char *)bytes + done, size - done);
    if (written < 0 && errno != EINTR)
      return FALSE;
    done += MAX(written, 0);
  }
  return TRUE;
}

static gboolean write_pieces(int fd, const GPtrArray *pieces) {
  for (guint i = 0; i < pieces->len; i++)
    if (!pt_write_all(fd, g_bytes_get_data(pieces->pdata[i], NULL),
                      g_bytes_get_size(pieces->pdata[i])))
      return FALSE;
  return g_fsync(fd) == 0;
}

gboolean pt_write_file(const char *path, const GPtrArray *pieces, GError **error) {
  g_autofree char *partial = g_strconcat(path, ".partial-XXXXXX", NULL);
  int fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0666);
  gboolean written = fd >= 0 && write_pieces(fd, pieces) && g_rename(partial, path) == 0;
  if (!written) {
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "cannot write %s: %s", path,
                g_strerror(errno));
    g_unlink(partial);
  }
  if (fd >= 0)
    close(fd);
  return written;
}
