/* Immutable matrices on a device.
 *
 * An operation borrows its arguments and returns a new reference, never NULL. If it fails, the
 * result carries the error, as does everything computed from it (opencl/buffer.h). */
#pragma once

#include "core/common.h"
#include "opencl/product.h"

typedef struct PtNode PtNode;

typedef struct {
  PtBuffer *buffer;
  int rows, columns;

  PtNode *node;    /* how it was made, if it needs a gradient (gradient.h) */
  gboolean learns; /* it is a parameter that needs one */
  guint version;   /* only a parameter changes, in place, and this counts how often */
} PtTensor;

PT_DECLARE_SHARED(PtTensor, pt_tensor)

/* A tensor that owns `buffer`. */
PtTensor *pt_tensor_take(PtBuffer *buffer, int rows, int columns);

/* Uninitialised, for a kernel to fill. */
PtTensor *pt_tensor_new(PtDevice *device, int rows, int columns);

static inline PtTensor *pt_tensor_like(const PtTensor *x) {
  return pt_tensor_new(x->buffer->device, x->rows, x->columns);
}

PtTensor *pt_tensor_zeros(PtDevice *device, int rows, int columns);

/* A tensor that carries `error`, which it takes. */
PtTensor *pt_tensor_failed(PtDevice *device, int rows, int columns, GError *error);

PtTensor *pt_tensor_upload(PtDevice *device, const float *values, int rows, int columns);

/* Waits for the values, as row-major floats. */
GBytes *pt_tensor_read(const PtTensor *tensor, GError **error);

static inline PtDevice *pt_tensor_device(const PtTensor *tensor) {
  return tensor->buffer->device;
}

/* The buffer of an optional tensor. */
static inline PtBuffer *pt_tensor_buffer(const PtTensor *tensor) {
  return tensor ? tensor->buffer : NULL;
}

/* Replaces the reference in `*tensor` by `next`, which may have been computed from it. */
void pt_tensor_replace(PtTensor **tensor, PtTensor *next);
