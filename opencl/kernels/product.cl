/* y = activation(x W^T + bias) + residual, at the precision PER_WORD selects (precision.cl).
 * dense.cl and sparse.cl both build on this file and lists.cl, and relay.cl runs their tasks. */

/* Inlined into one kernel, the two products would crowd each other's sums out of the registers. */
#define APART static __attribute__((noinline))

enum { DENSE, SPARSE };

typedef struct {
  int kind;
  int width;           /* of x */
  int inputs, outputs; /* of W */
  int depth, stride;   /* the words of a narrowed row, and from one to the next */
  int activation;
  int parts;       /* into which the panels fall */
  int room, lists; /* of each list between two products, and how many a row has */
  int windows;     /* into which a sparse panel's inputs fall */
  float epsilon;
} Sizes;

typedef struct {
  global float *y;
  global const float *x, *residual;
  global const uint *packed;
  global const float *gain, *bias;
} Step;

typedef struct {
  int first, end;
} Share;

INLINE Share share(long count, int item, int items) {
  return (Share){count * item / items, count * (item + 1) / items};
}

typedef struct {
  Share rows;
  int part;
  global uint *scratch; /* the work-item's own */
  bool fresh;           /* its last task was of another step or block */
  bool goes_on;         /* it is likely to take the next part too */
} Task;

INLINE global const uint *fetch_lines(global const uint *from, int lines) {
  ROLLED
  for (int i = 0; i < lines; i++, from += 16)
    FETCH(from);
  return from;
}

typedef struct {
  global float *y;
  global const float *bias, *residual;
  int activation, outputs;
} Epilogue;

/* Rows of y lie too far apart for the processor to foresee, so each is fetched before its turn. */
INLINE void fetch_row(Epilogue e, size_t row, int column, int width) {
  UP_TO (i, width / 16, 16) {
    FETCH(e.y + row * e.outputs + column + i * 16);
    if (e.residual)
      FETCH(e.residual + row * e.outputs + column + i * 16);
  }
}

/* Chunk `i` of the sums that start at `column`, scaled, biased and rectified. */
INLINE float16 conclude(Epilogue e, int column, const sums *totals, int i, int count,
                        float row_scale, global const float *scales) {
#if LANES == 16
  float16 y = convert_float16(totals[i]);
#else
  float16 y = (float16)(convert_float8(totals[2 * i]), convert_float8(totals[2 * i + 1]));
#endif
  if (INT8)
    y *= row_scale * load16(i, scales);
  if (e.bias)
    y += load_some(e.bias + column + i * 16, count);
  return e.activation == RELU ? LARGER((float16)0, y) : y;
}

/* Of the first `count` of 16 sums. */
INLINE void store_chunk_of_sums(Epilogue e, size_t row, int column, const sums *totals, int i,
                                int count, float row_scale, global const float *scales) {
  size_t at = row * e.outputs + column + i * 16;
  float16 y = conclude(e, column, totals, i, count, row_scale, scales);
#if TEAM == 1
  float16 slope;
  if (e.activation > RELU)
    y *= gate_of(e.activation, y, &slope);
#endif
  store_some(e.residual ? y + load_some(e.residual + at, count) : y, e.y + at, count);
}

/* A whole panel needs no checks. */
INLINE void store_sums(Epilogue e, size_t row, int column, int width, const sums *totals,
                       float row_scale, global const float *scales) {
  if (column + width <= e.outputs) {
    UP_TO (i, width / 16, 8) {
      store_chunk_of_sums(e, row, column, totals, i, 16, row_scale, scales);
    }
    return;
  }
  ROLLED
  for (int i = 0; column + i * 16 < e.outputs; i++)
    store_chunk_of_sums(e, row, column, totals, i, e.outputs - column - i * 16, row_scale, scales);
}
