/* Operations on tensors whose rows are series in time. */
#pragma once

#include "core/tensor/tensor.h"

/* Transposes each of `blocks` equal runs of rows: [blocks * m, n] becomes [blocks * n, m]. */
PtTensor *pt_turn(const PtTensor *x, int blocks);

/* The `length` rows from each of `starts` (int) plus `offset` on, end to end. */
PtTensor *pt_runs(const PtTensor *x, const GArray *starts, int offset, int length);

/* pt_turn() of pt_runs(), which makes a series of each column of each run. */
PtTensor *pt_turned_runs(const PtTensor *x, const GArray *starts, int length);

/* [rows, 2]: each row's mean and the root of its variance plus `epsilon`; if that is 0, then 1. */
PtTensor *pt_moments(const PtTensor *x, float epsilon);

/* (x - mean) / deviation, and its reverse. */
PtTensor *pt_standardise(const PtTensor *x, const PtTensor *moments);
PtTensor *pt_destandardise(const PtTensor *x, const PtTensor *moments);

typedef struct {
  int first, size, stride, count;
  int period; /* a value past the end is the one this far before it or, if 0, the last */
} PtPatches;

/* [rows * count, size] */
PtTensor *pt_patches(const PtTensor *x, PtPatches patches);

/* A linear layer across the periods of a row, the same for each phase: [rows, n * period] and a
 * weight [m, n] give [rows, m * period]. */
PtTensor *pt_across_periods(const PtTensor *x, const PtTensor *weight, const PtTensor *bias);

/* [rows, columns / 4]: a filter of four taps at a stride of four. The rows take turns among those
 * of `taps` [channels, 4] and the values of `bias` [1, channels]. */
PtTensor *pt_filter_fours(const PtTensor *x, const PtTensor *taps, const PtTensor *bias);

/* The mean of the four quarters of each row, weighted by the softmax of `scores` [rows, 4]. */
PtTensor *pt_blend_four(const PtTensor *experts, const PtTensor *scores);
