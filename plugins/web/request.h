/* One POST /forecast: a pipeline of its own, on a model that is already loaded. */
#pragma once

#include "core/common.h"

#include <gst/gst.h>

#define PT_REQUEST_MAX_BYTES (16 << 20)

typedef struct {
  GstStructure *model; /* an answer to PT_MODEL_QUESTION */
  GBytes *body;
  GHashTable *options; /* name -> value, or NULL */
} PtRequest;

/* The forecasts as text, and their media type. Fails with PT_ERROR_SETTING or PT_ERROR_INPUT if the
 * request is at fault. */
GString *pt_request_run(const PtRequest *request, GCancellable *stop, const char **type,
                        GError **error);
