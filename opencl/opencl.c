#include "opencl/opencl.h"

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
