/* Finding and opening OpenCL devices. */
#pragma once

#include "opencl/target.h"

typedef struct {
  cl_device_id id;
  char *name, *platform, *driver;
  gboolean cpu;
  guint compute_units;
  guint64 memory;
} PtDeviceInfo;

typedef struct PtRelay PtRelay;

/* A context with one in-order queue, shared by the whole process and never closed. */
typedef struct {
  const PtDeviceInfo *info;
  const PtTarget *target;
  cl_context context;
  cl_command_queue queue;

  GMutex pool_lock;
  GHashTable *pool; /* size -> GQueue of idle cl_mem; pool_lock */
  gsize pool_bytes; /* pool_lock */
  gsize lent_bytes; /* of pooled sizes, in use; pool_lock */
  gsize pool_limit; /* grows to half more than was ever lent; pool_lock */
  gboolean pooling;

  GMutex relay_lock; /* taken before the other two */
  PtRelay *relay;    /* products that wait for their launch, or NULL; relay_lock */

  GMutex launch_lock;   /* held from setting a kernel's arguments to enqueueing it */
  GHashTable *programs; /* "file options" -> program; launch_lock */

  gsize multiply_adds; /* of the dense products so far; atomic */
} PtDevice;

/* The PtDeviceInfo of every device, GPUs first. Not owned. Having none is an error. */
const GPtrArray *pt_device_list(GError **error);

/* Opens the device that `choice` names: NULL or "auto" for the first, "cpu", "gpu", a position in
 * the list, or part of a name. `target` names a PtTarget; NULL means $PYTHIA_KERNELS, or else the
 * best. Not owned. */
PtDevice *pt_device_open(const char *choice, const char *target, GError **error);

/* Whether work-groups share each task (kernels/team.cl), as on a GPU. */
static inline gboolean pt_device_has_teams(const PtDevice *device) {
  return device->target->team > 1;
}

/* Waits for all queued work. */
void pt_device_finish(PtDevice *device);
