/* Products that follow one another on the same rows share a launch, since waking a driver's threads
 * costs as much as a small product. kernels/relay.cl shares out the work. */
#pragma once

#include "opencl/matrix.h"

/* As Sizes in kernels/product.cl. */
typedef struct {
  cl_int kind;
  cl_int width, inputs, outputs, depth, stride, activation;
  cl_int parts, room, lists, windows;
  cl_float epsilon;
} PtSizes;

enum { PT_RELAY_DENSE, PT_RELAY_SPARSE };

/* As the fields of Step in kernels/product.cl. */
enum {
  PT_RELAY_Y,
  PT_RELAY_X,
  PT_RELAY_RESIDUAL,
  PT_RELAY_PACKED,
  PT_RELAY_GAIN,
  PT_RELAY_BIAS,
  PT_RELAY_BUFFERS
};

/* How a product's rows fall into blocks, and how many threads each block needs. */
typedef struct {
  int rows, blocks, crew;
} PtShares;

typedef struct {
  PtPrecision precision;
  PtShares shares;
  PtSizes sizes;
  const PtBuffer *buffers[PT_RELAY_BUFFERS]; /* NULL where there is none */
  gsize row_words, spare_words;              /* of scratch: for each row of a block, and besides */
} PtRelayStep;

/* Queues a product. Its y takes on any failure, once it has been launched. */
void pt_relay_add(const PtRelayStep *step);

/* Launches the products that wait. Every other launch, and every wait, starts with this. */
void pt_relay_flush(PtDevice *device);
