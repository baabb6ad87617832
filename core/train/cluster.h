/* The processes, or ranks, that train one model together. A process is alone until it connects.
 *
 * Every rank must make the calls marked "together" in the same order, one thread at a time. Once
 * any rank has left a run, the others' next meeting fails, so no rank waits for ever. */
#pragma once

#include "core/tensor/tensor.h"

/* How ranks reach each other. Both functions are made together. */
typedef struct {
  int rank, size;
  GPtrArray *(*gather)(GBytes *own);       /* the GBytes of each rank, in order */
  void (*add)(float *values, gsize count); /* replaces each by its sum over the ranks */
} PtTransport;

/* Once in a process. `transport` is borrowed for good. */
void pt_cluster_connect(const PtTransport *transport);

int pt_cluster_rank(void);

/* The ranks of the run in progress, or else 1. */
int pt_cluster_size(void);

/* Starts a run, of which a cluster has one at a time. */
gboolean pt_cluster_enter(GError **error);

/* Together: the GVariant of each rank, all of the type of `own`, which may be floating. NULL once a
 * rank has left. */
GPtrArray *pt_cluster_meet(GVariant *own);

/* Together: the sum of `own` over the ranks, or `own` once a rank has left. */
double pt_cluster_total(double own);

/* Together. A trainer gives each rank's loss the `weight` of its share of the windows. This is the
 * further factor for a mean over a `count` of something else, or NaN if no rank has any. */
double pt_cluster_reweigh(int count, double weight);

/* Together: fails unless every rank has the same `description` of its run. */
gboolean pt_cluster_agree(const char *description, GError **error);

/* Together, after a meeting that succeeded: the sum of `own`, for which NULL counts as zero, times
 * `weight`. It has the shape of `like`. */
PtTensor *pt_cluster_add(const PtTensor *like, const PtTensor *own, float weight);

/* Ends the run, unless that is done already, and waits until every rank has. It fails if any did so
 * without having `finished`. */
gboolean pt_cluster_leave(gboolean finished, GError **error);

/* For a process that exits: waits until all do. FALSE, at once, if it is in the middle of a run. */
gboolean pt_cluster_disconnect(void);
