/* The uncertainty of a paired comparison, from resampling blocks of time within each group. */
#pragma once

#include "core/scores/scores.h"
#include "core/scores/sumfile.h"

/* Some of a test's records, divided into units that are taken to be independent. */
typedef struct {
  char *name;
  GArray *rows;  /* guint: places among the records */
  GArray *units; /* guint: the unit of each of those */
  guint n_units;
} PtSlice;

/* A PtSlice for each group of `records` or, with `by_series`, each target of each series. */
GPtrArray *pt_slices_new(const GArray *records, gboolean by_series);

/* The two sides of a comparison each have the records of one seed, or of the same seeds. */
typedef struct {
  const GPtrArray *variant, *base; /* GArray of PtSumRecord, all for the same windows */
  PtSlice *const *slices;          /* scored alone, and then averaged */
  guint n_slices;
  PtScore score;
} PtComparison;

/* In logarithms of the score, and of the variant's over the base's. */
typedef struct {
  double score, change;
  double margin; /* half of the 95% interval, for windows and seeds together; or NaN */
  double noise;  /* the widest gap between two seeds of one side; NaN if both have one */
  gboolean identical;
} PtEstimate;

PtEstimate pt_estimate(const PtComparison *comparison);
