/* Reading what a scheduled event does from its text: a distribution over gains, the factors by
 * which it multiplies the series. Gain 0 is a stop, and 1 no effect. */
#pragma once

#include "core/model/scope.h"
#include "core/series/ticket.h"
#include "core/text/texts.h"

/* A distribution is kept as this many equally likely gains. */
#define PT_GAINS 16

typedef struct {
  const char *text;
  gboolean pinned;        /* the event has a value, which overrides this in the horizon */
  int window;             /* its place in the batch */
  double gains[PT_GAINS]; /* ascending */
} PtEventReading;

typedef struct {
  PtStore *store;
  const PtTexts *texts;
  double doubt;          /* an event does nothing if that is at least this likely */
  const PtTicket *noise; /* seeds the blurring of texts, in training; or NULL */
} PtEventReader;

/* Fills in the gains of `readings`, a GArray of at least one PtEventReading, and returns their
 * scores [readings, choices]. */
PtTensor *pt_read_events(const PtEventReader *reader, GArray *readings);

/* A column: how unlikely `scores` find each of the true `gains`, and 0 where that is NaN. */
PtTensor *pt_event_reading_errors(const PtTensor *scores, const GArray *readings,
                                  const double *gains);

static inline double pt_event_reading_median(const PtEventReading *reading) {
  return reading->gains[PT_GAINS / 2];
}

/* Such as "a stop" or "a fall of about 30%". */
char *pt_event_reading_describe(const PtEventReading *reading);
