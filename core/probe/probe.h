/* Diagnostics of states in time order, beside those of a second sequence at the same times. Memory
 * depends on their widths and on the points that are kept, never on how many states there are. */
#pragma once

#include "core/probe/timeline.h"

#define PT_PROBE_MAX_WIDTH 4096 /* of both sequences together */
#define PT_PROBE_PEAKS 3

typedef struct PtProbe PtProbe;

/* Of `count`, 1 or 2, sequences. The first `points` states are kept for a trajectory. */
PtProbe *pt_probe_new(const char *const *names, int count, int points);
void pt_probe_free(PtProbe *self);

/* `states` has a matrix for each sequence. */
gboolean pt_probe_add(PtProbe *self, const PtTimeline *timeline, PtDoubles *const *states,
                      GError **error);

/* What one sequence showed. NaN means that its states were too few, or all equal. */
typedef struct {
  const char *name; /* interned */
  int width;
  double distance, ttc; /* from a state to the next: the means of the length and of the cosine */
  double rank;
  PtDoubles *spectrum;                /* as from pt_spectrum_read(), with periods in steps */
  int n_peaks, peaks[PT_PROBE_PEAKS]; /* its rows */
  PtDoubles *trajectory;              /* [points, 2] */
} PtTraits;

typedef enum { PT_PROJECTION_TSNE, PT_PROJECTION_PCA } PtProjection;

typedef struct {
  double states;
  int steps; /* from one to the next */
  int count;
  PtTraits of[2];
  double cka;
  PtProjection projection;
  gboolean *joined; /* for each point: it follows the one before in time */
} PtFindings;

/* NULL if there have been no states. */
PtFindings *pt_probe_findings(const PtProbe *self, PtProjection projection);
void pt_findings_free(PtFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtFindings, pt_findings_free)
