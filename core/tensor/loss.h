/* Losses. Each gives a column with one value for each row, and has a gradient in its first argument
 * only. The equations are those of Pythia's paper. */
#pragma once

#include "core/tensor/tensor.h"

/* Equation 2: the mean absolute difference of z and t, each scaled to unit length. */
PtTensor *pt_direction_error(const PtTensor *z, const PtTensor *t);

/* Equation 3: the smooth L1 distance of the logarithms of their root mean squares. */
PtTensor *pt_scale_error(const PtTensor *z, const PtTensor *t);

/* Equation 6, for columns: softplus(a - b) at the temperature b, or at 1 if `fixed`. */
PtTensor *pt_reference_penalty(const PtTensor *a, const PtTensor *b, gboolean fixed);

/* The smaller of two columns, with no gradient. */
PtTensor *pt_smaller(const PtTensor *a, const PtTensor *b);

/* The pinball loss, summed over `levels` [1, Q] and over those of `truth` [rows, P] that are not
 * NaN. A row of `quantiles` has P values for each level in turn. */
PtTensor *pt_pinball(const PtTensor *quantiles, const PtTensor *truth, const PtTensor *levels);

/* -log(sum(softmax(scores) exp(fits))): the cross-entropy, where `fits` holds the log-likelihood of
 * what happened under each choice. */
PtTensor *pt_choice_error(const PtTensor *scores, const PtTensor *fits);
