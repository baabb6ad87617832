/* Times a pipeline's batches, each several times over, on their way from one pad to the end. */
#pragma once

#include "core/model/model.h"

#include <gst/gst.h>

typedef struct {
  int series, longest; /* the targets that were forecast, and the most steps of history */
  double milliseconds; /* for all batches: the median of the repeats */
  double operations;   /* in dense products, for all batches, a multiply-add counting two */
  PtDevice *device;    /* NULL if the model has no backbone */
  PtPrecision precision;
} PtTiming;

/* Runs `pipeline`, in which the elements "windows" and "end" have no queue between them. */
gboolean pt_time_batches(GstElement *pipeline, int repeats, PtTiming *timing, GError **error);
