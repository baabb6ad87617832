/* Operations that end in dropout (mask.cl). One team a ROW_BLOCK. */

/* y = dropout(x + offsets), where `offsets`, unless it is NULL, repeats every `cycle` rows. */
TEAM_KERNEL void drop(global float *y, global const float *x, global const float *offsets,
                      int cycle, int rows, int width, int seed, float rate) {
  EACH_ROW (row, rows) {
    size_t at = row * width, phase = (uint)row % cycle * width;
    EACH_SPAN (i, width) {
      span value = load_span(x + at, i, width);
      value += offsets ? load_span(offsets + phase, i, width) : 0;
      store_span(value * kept_span(at + i, seed, rate), y + at, i, width);
    }
  }
}

/* dropout(gelu(x)) or, with `dy`, the gradient of x. */
TEAM_KERNEL void drop_gelu(global float *out, global const float *x, global const float *dy,
                           int rows, int width, int seed, float rate) {
  size_t at = TASK * ROW_BLOCK * width;
  int count = min(ROW_BLOCK, rows - (int)TASK * ROW_BLOCK) * width;
  EACH_SPAN (i, count) {
    span value = load_span(x + at, i, count), density, gate = normal_below(value, &density);
    span y = dy ? (gate + value * density) * load_span(dy + at, i, count) : value * gate;
    store_span(y * kept_span(at + i, seed, rate), out + at, i, count);
  }
}

/* The input of the norm, at 16 places. */
INLINE float16 summed(global const float *x, global const float *residual, size_t at, int count,
                      uint seed, float rate) {
  float16 value = load_some(x + at, count) * kept(at, seed, rate);
  return residual ? value + load_some(residual + at, count) : value;
}

/* y = layer_norm(residual + dropout(x)). `moments` gets each row's mean and inverse deviation. Each
 * pass goes over the whole block, so that no row waits for its own sums. */
TEAM_KERNEL void drop_norm(global float *y, global float2 *moments, global const float *x,
                           global const float *residual, global const float *gain,
                           global const float *bias, float epsilon, int rows, int width, int seed,
                           float rate) {
  float share = 1.f / width;
  EACH_OWN_ROW (row, rows) {
    float16 total = 0;
    for (int i = 0; i < width; i += 16) {
      float16 value = summed(x, residual, row * width + i, width - i, seed, rate);
      store_some(value, y + row * width + i, width - i);
      total += value;
    }
    moments[row].x = sum16(total) * share;
  }
  EACH_OWN_ROW (row, rows) {
    float16 squares = 0;
    for (int i = 0; i < width; i += 16) {
      float16 z = keep_some(load_some(y + row * width + i, width - i) - moments[row].x, width - i);
      squares += z * z;
    }
    moments[row].y = 1 / sqrt(sum16(squares) * share + epsilon);
  }
  EACH_OWN_ROW (row, rows) {
    float2 m = moments[row];
    for (int i = 0; i < width; i += 16) {
      float16 z = (load_some(y + row * width + i, width - i) - m.x) * m.y;
      store_some(z * load_some(gain + i, width - i) + load_some(bias + i, width - i),
                 y + row * width + i, width - i);
    }
  }
}

/* `dsum` is the residual's gradient. Each block has a row of `gains` and `biases` for its share of
 * theirs. `dx` holds the normalised rows until the last pass. */
TEAM_KERNEL void drop_norm_backward(global float *dx, global float *dsum, global float *gains,
                                    global float *biases, global const float *dy,
                                    global const float2 *moments, global const float *x,
                                    global const float *residual, global const float *gain,
                                    int rows, int width, int seed, float rate) {
  local float2 means[ROW_BLOCK];
  EACH_OWN_ROW (row, rows) {
    float16 total = 0, products = 0;
    float2 m = moments[row];
    for (int i = 0; i < width; i += 16) {
      size_t at = row * width + i;
      float16 z = (summed(x, residual, at, width - i, seed, rate) - m.x) * m.y;
      float16 dz = load_some(dy + at, width - i) * load_some(gain + i, width - i);
      store_some(z, dx + at, width - i);
      total += dz;
      products += dz * z;
    }
    means[row % ROW_BLOCK] = (float2)(sum16(total), sum16(products)) * (1.f / width);
  }
  MEET();
  EACH_SPAN (i, width) {
    span dgain = 0, dbias = 0, factor = load_span(gain, i, width);
    EACH_ROW (row, rows) {
      size_t at = row * width;
      span z = load_span(dx + at, i, width), d = load_span(dy + at, i, width);
      dgain += d * z;
      dbias += d;
      d = (d * factor - means[row % ROW_BLOCK].x - z * means[row % ROW_BLOCK].y) * moments[row].y;
      store_span(d, dsum + at, i, width);
      store_span(d * kept_span(at + i, seed, rate), dx + at, i, width);
    }
    store_span(dgain, gains + TASK * width, i, width);
    store_span(dbias, biases + TASK * width, i, width);
  }
}
