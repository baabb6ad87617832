/* Compiling the embedded kernel files, through a cache on disk. */
#pragma once

#include "opencl/device.h"

/* Builds kernels/<file> behind kernels/vector.cl, for the device's target. */
cl_program pt_program_build(PtDevice *device, const char *file, const char *options,
                            GError **error);

/* The text that pt_program_build() compiles for `file`. */
char *pt_program_source(const char *file);
