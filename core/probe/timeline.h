/* Which rows of a batch's tensors follow each other in time. */
#pragma once

#include "core/probe/doubles.h"
#include "core/pythia/queries.h"

/* States at consecutive times of one series. */
typedef struct {
  int count;
  gboolean continues; /* it begins where the strand before it ended */
} PtStrand;

typedef struct {
  GPtrArray *windows; /* borrowed */
  gboolean horizon;   /* the states are of the horizon, not of the history */
  int count, steps;   /* of states, and from one to the next */
  GArray *strands;    /* PtStrand */
  int n_rows;         /* of a tensor that has every token, or every step */
  GArray *rows;       /* int: which of them each state is */
  PtQueries *queries; /* if a state is a patch of one target, else NULL */
} PtTimeline;

void pt_timeline_free(PtTimeline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtTimeline, pt_timeline_free)

/* A backbone's patches of each target, which in the history are `stride` steps apart. */
PtTimeline *pt_timeline_of_patches(GPtrArray *windows, const PtTokens *tokens, int stride,
                                   gboolean horizon);

/* A state for each step, as far as it is among the `rows`, which hold the whole histories or are
 * shared equally; 0 means every step. `before`, or NULL, came before the first window. */
PtTimeline *pt_timeline_of_steps(GPtrArray *windows, int rows, const PtWindow *before,
                                 gboolean horizon);

/* The states that `tensor` holds. It is called `name` in errors. */
PtDoubles *pt_timeline_read(const PtTimeline *self, const PtTensor *tensor, const char *name,
                            GError **error);

/* Whether the windows say what the series did in that part. */
gboolean pt_are_observed(const GPtrArray *windows, gboolean horizon);

/* For each state: its patch as the backbone scales it, or every target at its step,
 * standardised by the window's history unless `raw`. A missing value is the history's mean. */
PtDoubles *pt_timeline_series(const PtTimeline *self, gboolean raw, GError **error);
