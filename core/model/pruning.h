/* Finding the neurons and input channels that training has left without effect. */
#pragma once

#include <glib.h>

/* A feed-forward layer behind an RMS norm, on the host. `bias` may be NULL. */
typedef struct {
  int inputs, neurons, outputs;
  const float *gain, *hidden, *bias, *output;
} PtNeurons;

/* The numbers of those neurons that can add more than `negligible` times what an ordinary one can:
 * all of them if it is 0. */
GArray *pt_living_neurons(PtNeurons layer, double negligible);

/* For `weights` [outputs, inputs] behind an RMS norm: the numbers of the input channels that a
 * product below f32 needs, or NULL if too few could go to be worth it. */
GArray *pt_living_channels(const float *weights, int outputs, int inputs, const float *gain);
