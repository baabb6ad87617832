/* Products of plain row-major matrices, for layers too narrow to repay packing and transposing. */

#define TALL (2 * TILE_ROWS)

/* c [m, n] = relu(a b + bias), where b is [depth, n] and a(i, k) is a[i * down + k * along]. */
typedef struct {
  global float *c;
  global const float *a, *b, *bias;
  int m, n, depth, down, along, relu;
} Product;

INLINE floats load_first(global const float *from, int count) {
  float some[LANES];
  for (int i = 0; i < LANES; i++)
    some[i] = i < count ? from[i] : 0;
  return JOIN(vload, LANES)(0, some);
}

/* The last three are constants at each call. With `narrow`, n is less than a vector. */
INLINE void affine_tile(Product p, size_t row, int column, int height, int vectors, bool narrow) {
  floats totals[TALL][TILE_VECTORS];
  UP_TO (v, vectors, TILE_VECTORS) {
    floats start = !p.bias ? 0 : narrow ? load_first(p.bias, p.n) : load(v, p.bias + column);
    UP_TO (r, height, TALL) {
      totals[r][v] = start;
    }
  }
  global const float *a = p.a + row * p.down, *b = p.b + column;
  for (int k = 0; k < p.depth; k++, a += p.along, b += p.n) {
    floats right[TILE_VECTORS];
    UP_TO (v, vectors, TILE_VECTORS) {
      right[v] = narrow ? load_first(b, p.n) : load(v, b);
    }
    UP_TO (r, height, TALL) {
      UP_TO (v, vectors, TILE_VECTORS) {
        totals[r][v] += a[(size_t)r * p.down] * right[v];
      }
    }
  }
  UP_TO (r, height, TALL) {
    UP_TO (v, vectors, TILE_VECTORS) {
      global float *to = p.c + (row + r) * p.n + column;
      floats y = p.relu ? LARGER((floats)0, totals[r][v]) : totals[r][v];
      float some[LANES];
      if (narrow)
        JOIN(vstore, LANES)(y, 0, some);
      else
        store(y, v, to);
      for (int i = 0; narrow && i < p.n; i++)
        to[i] = some[i];
    }
  }
}

INLINE void affine_strip(Product p, int column, int height, int vectors, bool narrow) {
  int row = 0;
  for (; row + height <= p.m; row += height)
    affine_tile(p, row, column, height, vectors, narrow);
  for (; row + 4 <= p.m; row += 4)
    affine_tile(p, row, column, 4, vectors, narrow);
  for (; row < p.m; row++)
    affine_tile(p, row, column, 1, vectors, narrow);
}

/* A last vector that would overhang is moved back, and so repeats some columns. */
INLINE void affine_block(Product p) {
  int column = 0;
  for (; column + TILE_VECTORS * LANES <= p.n; column += TILE_VECTORS * LANES)
    affine_strip(p, column, TILE_ROWS, TILE_VECTORS, false);
  for (; TILE_VECTORS > 2 && column + 2 * LANES <= p.n; column += 2 * LANES)
    affine_strip(p, column, 8, 2, false);
  for (; p.n >= LANES && column < p.n; column += LANES)
    affine_strip(p, min(column, p.n - LANES), TALL, 1, false);
  if (p.n < LANES)
    affine_strip(p, 0, TALL, 1, true);
}

/* y = relu(x right + bias). One work-item a `block` of rows. */
kernel void affine(global float *y, global const float *x, global const float *right,
                   global const float *bias, int relu, int rows, int inputs, int outputs,
                   int block) {
  size_t first = get_global_id(0) * block;
  affine_block((Product){y + first * outputs, x + first * inputs, right, bias,
                         min(block, rows - (int)first), outputs, inputs, inputs, 1, relu});
}

/* One work-item a `block` of rows, whose share of dy^T x, and of dy's column sums, is a row of
 * `weights` and of `biases`. */
kernel void affine_shares(global float *weights, global float *biases, global const float *dy,
                          global const float *x, int rows, int inputs, int outputs, int block) {
  size_t share = get_global_id(0), first = share * block;
  int count = min(block, rows - (int)first);
  dy += first * outputs;
  for (int i = 0; biases && i < outputs; i += 16) {
    float16 total = 0;
    for (size_t row = 0; row < count; row++)
      total += load_some(dy + row * outputs + i, outputs - i);
    store_some(total, biases + share * outputs + i, outputs - i);
  }
  affine_block((Product){weights + share * outputs * inputs, dy, x + first * inputs, 0, outputs,
                         inputs, count, 1, outputs, 0});
}
