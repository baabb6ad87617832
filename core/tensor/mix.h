/* Weighted sums of rows: lookups, pooling, masks and plain sums. */
#pragma once

#include "core/tensor/tensor.h"

typedef struct {
  int to, from; /* a row of the result, and a row of the input */
  float weight;
} PtTerm;

static inline GArray *pt_terms_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(PtTerm));
}

static inline void pt_terms_add(GArray *terms, int to, int from, float weight) {
  g_array_append_vals(terms, &(PtTerm){to, from, weight}, 1);
}

/* `rows` rows, each the sum of its `terms`, in any order, and of the same row of `base`, which may
 * be NULL. There is at least one term. */
PtTensor *pt_mix(const PtTensor *x, const GArray *terms, int rows, const PtTensor *base);

/* a + weight * b. Either may be NULL, which counts as zero. */
PtTensor *pt_add(const PtTensor *a, const PtTensor *b, float weight);

/* The gradient before a ReLU, from its result and that result's gradient. */
PtTensor *pt_where_positive(const PtTensor *y, const PtTensor *dy);
