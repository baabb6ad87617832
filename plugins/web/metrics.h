/* The figures that the stages of a pipeline keep, gathered for Prometheus and for the page. */
#pragma once

#include <gst/gst.h>

/* Those of every stage in the pipeline that holds `element`, and of the process, as doubles. */
GstStructure *pt_metrics_gather(GstElement *element);

/* As the members of a JSON object, or in Prometheus' format with names that start with pythia_. */
void pt_metrics_write(GString *text, const GstStructure *figures, gboolean json);
