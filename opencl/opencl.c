#include "opencl/opencl.h"

#include <glib/gstdio.h>

G_DEFINE_QUARK(pt_cl_error, pt_cl_error)

static const char *status_name(cl_int status) {
#define NAME(code) \
  case code:       \
    return #code
  switch (status) {
    NAME(CL_DEVICE_NOT_AVAILABLE);
    NAME(CL_COMPILER_NOT_AVAILABLE);
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME(CL_OUT_OF_RESOURCES);
    NAME(CL_OUT_OF_HOST_MEMORY);
    NAME(CL_BUILD_PROGRAM_FAILURE);
    NAME(CL_INVALID_VALUE);
    NAME(CL_INVALID_BUFFER_SIZE);
    NAME(CL_INVALID_KERNEL_NAME);
    NAME(CL_INVALID_KERNEL_ARGS);
    NAME(CL_INVALID_WORK_GROUP_SIZE);
  default:
    return "status";
  }
#undef NAME
}

gboolean pt_cl_check(cl_int status, const char *action, GError **error) {
  if (status == CL_SUCCESS)
    return TRUE;
  g_set_error(error, PT_CL_ERROR, status, "OpenCL could not %s (%s %d)", action,
              status_name(status), status);
  return FALSE;
}

char *pt_cache_folder(const char *name) {
  char *folder = g_build_filename(g_get_user_cache_dir(), "gst-pythia", name, NULL);
  g_mkdir_with_parents(folder, 0700);
  return folder;
}

typedef struct {
  char *path;
  gint64 used;
  gsize size;
} Entry;

static int newest_first(gconstpointer a, gconstpointer b) {
  gint64 left = ((const Entry *)a)->used, right = ((const Entry *)b)->used;
  return (left < right) - (left > right);
}

guint64 pt_cache_trim(const char *folder, guint64 most) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    Entry entry = {g_build_filename(folder, name, NULL), 0, 0};
    GStatBuf status = {0};
    g_stat(entry.path, &status);
    entry.used = status.st_mtime;
    entry.size = status.st_size;
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, newest_first);
  guint64 kept = 0;
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index(entries, Entry, i);
    if (kept + entry->size <= most)
      kept += entry->size;
    else
      g_unlink(entry->path);
    g_free(entry->path);
  }
  return kept;
}
