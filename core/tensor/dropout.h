/* Dropout, and the parts of a transformer that it is fused with. */
#pragma once

#include "core/tensor/tensor.h"

/* Each operation takes the next mask of the sequence that `seed` stands at. */
typedef struct {
  float rate; /* the share of values dropped; 0 outside training */
  guint32 seed;
} PtDropout;

/* dropout(x + offsets). The rows of `offsets`, which may be NULL and gets no gradient, repeat. */
PtTensor *pt_dropout(const PtTensor *x, const PtTensor *offsets, PtDropout *dropout);

/* dropout(gelu(x)), with the error function's GELU. */
PtTensor *pt_dropout_gelu(const PtTensor *x, PtDropout *dropout);

/* pt_layer_norm() of residual + dropout(x). `residual` may be NULL. */
PtTensor *pt_dropout_norm(const PtTensor *x, const PtTensor *residual, const PtTensor *gain,
                          const PtTensor *bias, float epsilon, PtDropout *dropout);

/* pt_attention() with dropout on its weights, within each of `sequences` equal runs of rows. It is
 * made for narrow heads and few tokens. `memory` is either `queries`, with q, k and v in each row,
 * or has only k and v. */
PtTensor *pt_dropout_attention(const PtTensor *queries, const PtTensor *memory, int sequences,
                               int heads, PtDropout *dropout);
