/* Where a batch stands in a run. */
#pragma once

#include "core/common.h"

typedef struct {
  guint64 seed;        /* every random choice about the batch is a function of this alone */
  gboolean validation; /* it must come from held-out data; its seed is the same at every step */
  int step;            /* updates made before it */
  int index;           /* among the batches of that update, or of that validation */

  /* Several processes may each take a share of the batch, which is then `ranks` times as large. */
  int rank, ranks;
  int first;     /* the place of this share's first window in the whole batch */
  double weight; /* its part of all the windows */
} PtTicket;

PT_DECLARE_SHARED(PtTicket, pt_ticket)

PtTicket *pt_ticket_new(guint64 run_seed, gboolean validation, int step, int index);

/* Whether window `index` of a whole batch of `total` is in this share. A share that would be empty
 * has one window, and no weight. */
gboolean pt_ticket_takes(const PtTicket *ticket, int index, int total);

/* Cuts a whole batch down to this share, and sets `first` and `weight`. */
void pt_ticket_take(PtTicket *ticket, GPtrArray *windows);

/* A generator for one `purpose` and for window `index` of the share. It is the same however the
 * batch is shared. */
GRand *pt_ticket_random(const PtTicket *ticket, const char *purpose, int index);

/* A generator for one `purpose`, such as an element's name, so that stages draw independently. */
GRand *pt_random_new(guint64 seed, const char *purpose);

/* A draw from the standard normal distribution. */
double pt_random_normal(GRand *random);
