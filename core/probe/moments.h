/* The mean and the centred products of a stream of rows, in memory that depends only on their
 * width. */
#pragma once

#include "core/probe/doubles.h"

typedef struct {
  int width;
  double count;
  double *mean;
  PtDoubles *products; /* [width, width]: only on and above the diagonal */
} PtMoments;

/* Neighbouring columns. */
typedef struct {
  int first, count;
} PtColumnSpan;

PtMoments *pt_moments_new(int width);
void pt_moments_free(PtMoments *self);

/* Adds rows that consist of `count` parts side by side. */
void pt_moments_add(PtMoments *self, PtDoubles *const *parts, int count);

/* The covariance of some columns over its trace, or NULL if they never vary. */
PtDoubles *pt_moments_shares(const PtMoments *self, PtColumnSpan span);

/* The linear centred kernel alignment of two spans; NaN if one never varies. */
double pt_moments_cka(const PtMoments *self, PtColumnSpan a, PtColumnSpan b);
