/* The numbers that go with an event's text and with a covariate's name. docs/pythia.md lists them.
 */
#pragma once

#include "core/pythia/queries.h"

#define PT_EVENT_FEATURES 8
#define PT_SUMMARY_FEATURES 12

gboolean pt_event_touches(const PtEvent *event, int patch, int size);

/* Fills PT_EVENT_FEATURES zeroed numbers and then, unless `patch` is -1, a bit for each of its
 * steps. */
void pt_event_features(float *features, const PtEvent *event, PtScale scale, int patch, int size);

/* Fills PT_SUMMARY_FEATURES zeroed numbers. */
void pt_covariate_features(float *features, const double *history, int length);
