/* Where a batch stands in a run. */
#pragma once

#include "core/common.h"

typedef struct {
  guint64 seed;        /* every random choice about the batch is a function of this alone */
  gboolean validation; /* it must come from held-out data; its seed is the same at every step */
  int step;            /* updates made before it */
  int index;           /* among the batches of that update, or of that validation */
} PtTicket;

PT_DECLARE_SHARED(PtTicket, pt_ticket)

PtTicket *pt_ticket_new(guint64 run_seed, gboolean validation, int step, int index);

/* A generator for one `purpose`, such as an element's name, so that stages draw independently. */
GRand *pt_random_new(guint64 seed, const char *purpose);

/* A draw from the standard normal distribution. */
double pt_random_normal(GRand *random);
