/* Softmax attention among listed tokens.
 *
 * There are no masks and no padding: sequences of any length are packed into one tensor, and a
 * plan says which rows attend to which. */
#pragma once

#include "core/tensor/tensor.h"

/* The widest head; a task's queries and a block of keys live on a thread's stack. */
#define PT_MAX_HEAD_WIDTH 512

typedef struct {
  int row;      /* in the query tensor, or in the key and value tensors */
  int position; /* for the rotary embedding */
} PtMember;

/* Dropout on the weights, which only a GPU's kernels apply. A weight's place in the mask is the sum
 * of its query's position, its key's, and `head_stride` times its head. */
typedef struct {
  float rate;
  guint32 seed, head_stride;
} PtAttentionMask;

typedef struct {
  PtAttentionMask mask;
  GArray *members;  /* PtMember */
  GArray *segments; /* private */
  PtBuffer *tasks, *device_members;
} PtAttentionPlan;

PT_DECLARE_SHARED(PtAttentionPlan, pt_attention_plan)

PtAttentionPlan *pt_attention_plan_new(void);

/* Lets each of `queries` attend to all of `keys`, of which there is at least one. Every row of the
 * query tensor must be listed exactly once and, for a gradient, no key more than once. */
void pt_attention_plan_add(PtAttentionPlan *plan, const PtMember *queries, int n_queries,
                           const PtMember *keys, int n_keys);

/* The same for two runs of neighbouring rows, without positions. */
void pt_attention_plan_add_runs(PtAttentionPlan *plan, int first_query, int n_queries,
                                int first_key, int n_keys);

/* Call this once, after the last addition. */
void pt_attention_plan_finish(PtAttentionPlan *plan, PtDevice *device);

/* [positions, head_width]: the cosines and then the sines of the rotary embedding. */
PtTensor *pt_rotary_table(PtDevice *device, int positions, int head_width, double theta);

typedef struct {
  int count, width;
  float scale;
} PtHeads;

/* softmax(scale * q k^T) v for each head, with q and k first turned by `rotary` unless it is NULL.
 * The rows of `queries` start with q, and those of `memory` end with k and v, so one tensor from
 * one product can be both. */
PtTensor *pt_attention(const PtTensor *queries, const PtTensor *memory, PtHeads heads,
                       const PtAttentionPlan *plan, const PtTensor *rotary);

/* The same, for layers whose weights are at `precision`. Below f32 its products may be bf16. */
PtTensor *pt_attention_at(PtPrecision precision, const PtTensor *queries, const PtTensor *memory,
                          PtHeads heads, const PtAttentionPlan *plan, const PtTensor *rotary);
