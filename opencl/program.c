#include "opencl/program.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DIGEST_LENGTH 64
/* Every release, driver and shape of model adds programs, and the least recently used make way. */
#define CACHE_BYTES ((guint64)256 << 20)
#define POCL_ROOM ((guint64)16 << 20)

char *pt_program_source(const char *files) {
  g_autofree char *all =
      g_strconcat("vector.cl team.cl gates.cl halves.cl precision.cl head.cl ", files, NULL);
  g_auto(GStrv) parts = g_strsplit(all, " ", -1);
  GString *source = g_string_new(NULL);
  for (gsize i = 0; parts[i]; i++) {
    g_autofree char *path = g_strconcat("/pythia/kernels/", parts[i], NULL);
    g_autoptr(GBytes) text = g_resources_lookup_data(path, 0, NULL);
    g_assert(text);
    g_string_append_printf(source, "#line 1 \"%s\"\n%s", parts[i],
                           (const char *)g_bytes_get_data(text, NULL));
  }
  return g_string_free(source, FALSE);
}

/* PoCL aborts the process when it cannot write a kernel to its own cache. */
static gboolean check_driver_cache(const PtDevice *device, GError **error) {
  if (!g_str_equal(device->info->platform, "Portable Computing Language"))
    return TRUE;
  const char *chosen = g_getenv("POCL_CACHE_DIR");
  g_autofree char *folder =
      chosen ? g_strdup(chosen) : g_build_filename(g_get_user_cache_dir(), "pocl", NULL);
  struct statvfs disk;
  if (statvfs(folder, &disk) != 0 ||
      (access(folder, W_OK) == 0 && (guint64)disk.f_bavail * disk.f_frsize >= POCL_ROOM))
    return TRUE;
  g_set_error(error, PT_CL_ERROR, CL_OUT_OF_RESOURCES,
              "the OpenCL driver's cache %s is full or read-only; make room or set POCL_CACHE_DIR",
              folder);
  return FALSE;
}

static char *cache_path(const PtDeviceInfo *info, const char *source, const char *options) {
  g_autofree char *key =
      g_strjoin("\n", info->platform, info->name, info->driver, options, source, NULL);
  g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
  g_autofree char *folder = pt_cache_folder("programs");
  return g_build_filename(folder, name, NULL);
}

/* A cached file is the binary's digest and then the binary: drivers crash on damaged ones. */
static cl_program load_cached(PtDevice *device, const char *path, const char *options) {
  g_autofree char *contents = NULL;
  gsize size;
  if (!g_file_get_contents(path, &contents, &size, NULL) || size <= DIGEST_LENGTH)
    return NULL;
  const guchar *binary = (const guchar *)contents + DIGEST_LENGTH;
  size -= DIGEST_LENGTH;
  g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, binary, size);
  if (memcmp(digest, contents, DIGEST_LENGTH) != 0)
    return NULL;
  const cl_device_id *id = &device->info->id;
  cl_program program =
      clCreateProgramWithBinary(device->context, 1, id, &size, &binary, NULL, NULL);
  if (program && clBuildProgram(program, 1, id, options, NULL, NULL) != CL_SUCCESS)
    g_clear_pointer(&program, clReleaseProgram);
  g_utime(path, NULL);
  return program;
}

static void save_cached(cl_program program, const char *path) {
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  g_autofree char *contents = g_malloc0(DIGEST_LENGTH + size);
  guchar *binary = (guchar *)contents + DIGEST_LENGTH;
  if (!size || clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
    return;
  g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, binary, size);
  memcpy(contents, digest, DIGEST_LENGTH);
  g_autofree char *folder = g_path_get_dirname(path);
  pt_cache_trim(folder, CACHE_BYTES);
  g_file_set_contents(path, contents, (gssize)(DIGEST_LENGTH + size), NULL);
}

static cl_program compile(PtDevice *device, const char *source, const char *options,
                          GError **error) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
  if (!pt_cl_check(status, "create a program", error))
    return NULL;
  status = clBuildProgram(program, 1, &device->info->id, options, NULL, NULL);
  if (status == CL_SUCCESS)
    return program;

  size_t size = 0;
  clGetProgramBuildInfo(program, device->info->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  g_autofree char *log = g_malloc0(size + 1);
  clGetProgramBuildInfo(program, device->info->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  g_set_error(error, PT_CL_ERROR, status, "the OpenCL driver could not compile a kernel\n%s", log);
  clReleaseProgram(program);
  return NULL;
}

cl_program pt_program_build(PtDevice *device, const char *files, const char *options,
                            GError **error) {
  if (!check_driver_cache(device, error))
    return NULL;
  g_autofree char *source = pt_program_source(files);
  g_autofree char *target = pt_target_options(device->target);
  g_autofree char *all = g_strdup_printf("-w -cl-denorms-are-zero %s %s", target, options);
  g_autofree char *path = cache_path(device->info, source, all);
  cl_program program = load_cached(device, path, all);
  if (!program && (program = compile(device, source, all, error)))
    save_cached(program, path);
  return program;
}
