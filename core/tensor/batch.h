/* Operations that sum over all the rows of a batch. */
#pragma once

#include "core/tensor/tensor.h"

typedef struct {
  PtTensor **mean, **variance; /* [1, columns] */
} PtRunningMoments;

/* Normalises each column by its running moments. While `learning` it takes the batch's own instead,
 * and replaces the running ones by some a tenth of the way to those. */
PtTensor *pt_batch_norm(const PtTensor *x, const PtTensor *gain, const PtTensor *bias,
                        PtRunningMoments running, gboolean learning);

/* [1, 1], with gradients in both arguments. A NaN in `b` counts as no difference. */
PtTensor *pt_mean_squared_error(const PtTensor *a, const PtTensor *b);
PtTensor *pt_mean_absolute_error(const PtTensor *a, const PtTensor *b);

/* One minus the mean cosine of a row of `a` with the same row of `b`. */
PtTensor *pt_mean_cosine_distance(const PtTensor *a, const PtTensor *b);
