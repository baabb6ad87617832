/* Layer and RMS norms, one work-item a row, and the sums that their gains' gradients need. */

/* The mean of a row, or 0 unless `centre`, and the reciprocal of its deviation about that. */
INLINE float2 measure(global const float *x, int width, int centre, float epsilon) {
  float16 total = 0, squares = 0;
  for (int i = 0; centre && i < width; i += 16)
    total += load_some(x + i, width - i);
  float mean = sum16(total) / width;
  for (int i = 0; i < width; i += 16) {
    float16 distance = keep_some(load_some(x + i, width - i) - mean, width - i);
    squares += distance * distance;
  }
  return (float2)(mean, 1 / sqrt(sum16(squares) / width + epsilon));
}

kernel void norm_rows(global float *y, global const float *x, global const float *gain,
                      global const float *bias, int width, int centre, float epsilon) {
  x += get_global_id(0) * width;
  y += get_global_id(0) * width;
  float2 scale = measure(x, width, centre, epsilon);
  for (int i = 0; i < width; i += 16) {
    float16 z = (load_some(x + i, width - i) - scale.x) * scale.y;
    z = gain ? z * load_some(gain + i, width - i) : z;
    store_some(bias ? z + load_some(bias + i, width - i) : z, y + i, width - i);
  }
}

kernel void norm_rows_backward(global float *dx, global const float *dy, global const float *x,
                               global const float *gain, int width, int centre, float epsilon) {
  size_t row = get_global_id(0) * width;
  float2 scale = measure(x + row, width, centre, epsilon);
  float mean = 0, along = 0;
  UNROLL
  for (int pass = 0; pass < 2; pass++) {
    float16 total = 0, products = 0;
    for (int i = 0; i < width; i += 16) {
      float16 z = (load_some(x + row + i, width - i) - scale.x) * scale.y;
      float16 dz = load_some(dy + row + i, width - i) * (gain ? load_some(gain + i, width - i) : 1);
      total += dz;
      products += dz * z;
      if (pass == 1)
        store_some((dz - mean - z * along) * scale.y, dx + row + i, width - i);
    }
    mean = centre ? sum16(total) / width : 0;
    along = sum16(products) / width;
  }
}

/* One work-item 64 columns. */
kernel void sum_rows(global float *y, global const float *x, global const float *factors, int rows,
                     int width) {
  int first = get_global_id(0) * 64;
  float16 totals[4] = {0};
  for (size_t at = first; at < (size_t)rows * width; at += width) {
    UNROLL
    for (int i = 0; i < 4; i++) {
      int count = width - first - 16 * i;
      totals[i] += load_some(x + at + 16 * i, count) *
                   (factors ? load_some(factors + at + 16 * i, count) : 1);
    }
  }
  UNROLL
  for (int i = 0; i < 4; i++)
    store_some(totals[i], y + first + 16 * i, width - first - 16 * i);
}
