/* Running a filled-in description, and showing what it says on its bus. */
#pragma once

#include "tools/cli/description.h"

#include <gst/gst.h>

/* Parses the arguments of a gst-launch-1.0 line. */
GstElement *pt_pipeline_new(char *const *arguments, GError **error);

/* Plays until the end of the stream or an error. */
gboolean pt_pipeline_run(GstElement *pipeline, GError **error);

typedef struct {
  const char *output; /* a file for what the fdsink called "output" writes, or NULL */
  gboolean print_only;
  gboolean live; /* see signals.h */
} PtRunOptions;

/* Expands and runs a description, or prints the gst-launch-1.0 line that does the same. The output
 * file is only replaced once the run has succeeded. */
gboolean pt_run_description(const char *text, GHashTable *parameters, PtRunOptions options,
                            GError **error);
