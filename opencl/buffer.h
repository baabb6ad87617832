/* Device memory.
 *
 * Creating a buffer or launching a kernel never reports failure. The buffer carries the error
 * instead, kernels pass it from their inputs to their outputs, and reading a result reports it.
 * A chain of operations therefore needs one check, at its end. */
#pragma once

#include "opencl/device.h"

/* The widest alignment that a driver asks of host memory. */
#define PT_BUFFER_ALIGNMENT 128

typedef struct {
  PtDevice *device;
  cl_mem memory;
  gsize size;
  gsize capacity; /* its size class in the pool, or 0 if it does not return there */
  GError *error;
} PtBuffer;

/* Uninitialised memory from the device's pool. */
PtBuffer *pt_buffer_new(PtDevice *device, gsize size);

/* A copy of host memory. It does not wait for the queue. */
PtBuffer *pt_buffer_upload(PtDevice *device, const void *data, gsize size);

/* Read-only memory holding `bytes`. A CPU uses aligned bytes in place, such as a mapped file. */
PtBuffer *pt_buffer_wrap(PtDevice *device, GBytes *bytes);

/* Waits for the queue, then copies the buffer to the host. */
GBytes *pt_buffer_read(const PtBuffer *buffer, GError **error);

/* Reports a failure known so far, without waiting. */
gboolean pt_buffer_check(const PtBuffer *buffer, GError **error);

PtBuffer *pt_buffer_ref(PtBuffer *buffer);
void pt_buffer_unref(PtBuffer *buffer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtBuffer, pt_buffer_unref)
