/* The OpenCL 1.2 API, and its status codes as GErrors. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <glib.h>

/* The codes of this domain are OpenCL's own. */
#define PT_CL_ERROR (pt_cl_error_quark())
GQuark pt_cl_error_quark(void);

/* TRUE for CL_SUCCESS. Otherwise sets "OpenCL could not <action> (CL_...)". */
gboolean pt_cl_check(cl_int status, const char *action, GError **error);

/* The folder `name` in the user's cache, created if possible. All of it is disposable. */
char *pt_cache_folder(const char *name);

/* Removes the files of such a folder that do not fit in `most` bytes, in which those last changed
 * or touched have the first claim. Returns the bytes that are left. */
guint64 pt_cache_trim(const char *folder, guint64 most);
