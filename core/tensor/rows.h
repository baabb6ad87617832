/* Choosing and rearranging rows. */
#pragma once

#include "core/tensor/tensor.h"

/* The index that picks row `row` of the second tensor in pt_gather(). */
#define PT_OTHER_ROW(row) (-1 - (row))

static inline GArray *pt_indices_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(int));
}

static inline void pt_indices_add(GArray *indices, int index) {
  g_array_append_val(indices, index);
}

/* One row for each of `indices`, an array of int: of `x`, or of `other`, which may be NULL. */
PtTensor *pt_gather(const PtTensor *x, const PtTensor *other, const GArray *indices);

/* The rows of `top`, which may be NULL, and then those of `bottom`. */
PtTensor *pt_concatenate(const PtTensor *top, const PtTensor *bottom);

/* The same values in the same order, without a copy. */
PtTensor *pt_reshape(const PtTensor *x, int rows, int columns);

/* It has no gradient. */
PtTensor *pt_transpose(const PtTensor *x);
