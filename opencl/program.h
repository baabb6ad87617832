/* Compiling the embedded kernel files, through a cache on disk. */
#pragma once

#include "opencl/device.h"

/* Builds `files` of kernels/, a list with spaces, behind those that every program starts with. */
cl_program pt_program_build(PtDevice *device, const char *files, const char *options,
                            GError **error);

/* The text that pt_program_build() compiles. */
char *pt_program_source(const char *files);
