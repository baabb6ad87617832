/* Operations on rows that are series in time. Unless it says otherwise, a task is a row. */

/* One team a block of `length` rows of x, from starts[block] on or else end to end, which
 * becomes `width` rows of y. */
TEAM_KERNEL void turn_blocks(global float *y, global const float *x, global const int *starts,
                             int length, int width) {
  size_t block = TASK;
  x += (starts ? starts[block] : block * length) * width;
  y += block * width * length;
#if TEAM == 1
  for (size_t column = 0; column < width; column += 16)
    for (size_t first = 0; first < length; first += 16) {
      float16 square[16];
      UNROLL
      for (int i = 0; i < 16; i++) {
        /* What lies beyond a row's end is never stored, so it need only lie within the block. */
        int at = min((int)first + i, length - 1) * width + column;
        square[i] = load_some(x + at, length * width - at);
      }
      TRANSPOSE(float16, 16, square);
      UP_TO (i, width - column, 16) {
        store_some(square[i], y + (column + i) * length + first, length - first);
      }
    }
#else
  EACH_VALUE (i, width * length)
    y[i] = x[i % length * width + i / length];
#endif
}

/* The mean, and the root of the variance plus epsilon. */
TEAM_KERNEL void moments(global float2 *y, global const float *x, int width, float epsilon) {
  FORM_TEAM(team);
  x += TASK * width;
  span total = 0, squares = 0;
  EACH_SPAN (i, width)
    total += keep_span(load_span(x, i, width) - x[0], i, width);
  float mean = x[0] + sum_spans(team, total) / width;
  EACH_SPAN (i, width) {
    span distance = keep_span(load_span(x, i, width) - mean, i, width);
    squares += distance * distance;
  }
  float variance = sum_spans(team, squares) / width;
  if (MEMBER == 0)
    y[TASK] = (float2)(mean, epsilon > 0 ? sqrt(variance + epsilon) : 1);
}

TEAM_KERNEL void moments_backward(global float *dx, global const float2 *dy, global const float2 *y,
                                  global const float *x, int width, float epsilon) {
  size_t row = TASK, at = row * width;
  float2 d = dy[row] / width;
  float slope = epsilon > 0 ? d.y / y[row].y : 0;
  EACH_SPAN (i, width)
    store_span(d.x + slope * (load_span(x + at, i, width) - y[row].x), dx + at, i, width);
}

/* (x - mean) / deviation or, with `back`, the reverse. */
TEAM_KERNEL void rescale(global float *y, global const float *x, global const float2 *moments,
                         int width, int back) {
  float2 m = moments[TASK];
  size_t at = TASK * width;
  EACH_SPAN (i, width) {
    span value = load_span(x + at, i, width);
    store_span(back ? value * m.y + m.x : (value - m.x) * (1 / m.y), y + at, i, width);
  }
}

TEAM_KERNEL void rescale_backward(global float *dx, global float2 *dmoments, global const float *dy,
                                  global const float *standard, global const float2 *moments,
                                  int width, int back) {
  FORM_TEAM(team);
  float factor = back ? moments[TASK].y : 1 / moments[TASK].y;
  span total = 0, products = 0;
  size_t at = TASK * width;
  EACH_SPAN (i, width) {
    span d = load_span(dy + at, i, width);
    store_span(d * factor, dx + at, i, width);
    total += d;
    products += d * load_span(standard + at, i, width);
  }
  float sum = sum_spans(team, total), along = sum_spans(team, products);
  if (MEMBER == 0)
    dmoments[TASK] = (float2)(sum, along) * (back ? 1 : -factor);
}

INLINE int place_within(int place, int width, int period) {
  return place < width ? place : period ? place - period : width - 1;
}

kernel void patches(global float *y, global const float *x, int width, int first, int size,
                    int stride, int count, int period) {
  x += get_global_id(0) * width;
  y += get_global_id(0) * count * size;
  for (int patch = 0; patch < count; patch++, first += stride, y += size) {
    int inside = clamp(width - first, 0, size), i = 0;
    for (; inside >= 16 && i < inside; i += 16)
      store16(load16(0, x + first + min(i, inside - 16)), 0, y + min(i, inside - 16));
    for (i = min(i, inside); i < size; i++)
      y[i] = x[place_within(first + i, width, period)];
  }
}

kernel void patches_backward(global float *dx, global const float *dy, int width, int first,
                             int size, int stride, int count, int period) {
  dx += get_global_id(0) * width;
  dy += get_global_id(0) * count * size;
  for (int i = 0; i < width; i++)
    dx[i] = 0;
  for (int patch = 0; patch < count; patch++, first += stride, dy += size)
    for (int i = 0; i < size; i++)
      dx[place_within(first + i, width, period)] += dy[i];
}

#define load8(from) LOAD(float, 8, 0, from)

/* y[i, r] = bias[i] + sum over j of w(i, j) x[j, r], for each phase r of the period; w(i, j) is
 * weights[i * down + j * along]. */
kernel void across_periods(global float *y, global const float *x, global const float *weights,
                           global const float *bias, int inputs, int outputs, int down, int along,
                           int period) {
  x += get_global_id(0) * inputs * period;
  y += get_global_id(0) * outputs * period;
  int whole = period / 8 * 8;
  for (int i = 0; i < outputs; i += 4)
    for (int r = 0; r < whole; r += 8) {
      float8 totals[4] = {0};
      for (int j = 0; j < inputs; j++) {
        UNROLL
        for (int o = 0; o < 4; o++)
          totals[o] +=
              weights[min(i + o, outputs - 1) * down + j * along] * load8(x + j * period + r);
      }
      UP_TO (o, outputs - i, 4) {
        STORE(float, 8, totals[o] + (bias ? bias[i + o] : 0), 0, y + (i + o) * period + r);
      }
    }
  for (int r = whole; r < period; r++)
    for (int i = 0; i < outputs; i++) {
      float total = bias ? bias[i] : 0;
      for (int j = 0; j < inputs; j++)
        total += weights[i * down + j * along] * x[j * period + r];
      y[i * period + r] = total;
    }
}

/* One work-item a `block` of rows, whose shares of the gradients are a row of each output. */
kernel void across_periods_shares(global float *weights, global float *biases,
                                  global const float *dy, global const float *x, int inputs,
                                  int outputs, int period, int rows, int block) {
  size_t share = get_global_id(0), first = share * block, end = min((int)first + block, rows);
  int whole = period / 8 * 8;
  for (int i = 0; i < outputs; i++)
    for (int j = 0; j < inputs; j += 6) {
      float8 totals[6] = {0}, bias = 0;
      for (size_t row = first; row < end; row++) {
        global const float *d = dy + (row * outputs + i) * period, *v = x + row * inputs * period;
        for (int r = 0; r < whole; r += 8) {
          bias += load8(d + r);
          UNROLL
          for (int o = 0; o < 6; o++)
            totals[o] += load8(d + r) * load8(v + min(j + o, inputs - 1) * period + r);
        }
        for (int r = whole; r < period; r++) {
          bias.s0 += d[r];
          UNROLL
          for (int o = 0; o < 6; o++)
            totals[o].s0 += d[r] * v[min(j + o, inputs - 1) * period + r];
        }
      }
      biases[share * outputs + i] = sum8(bias);
      UP_TO (o, inputs - j, 6) {
        weights[(share * outputs + i) * inputs + j + o] = sum8(totals[o]);
      }
    }
}

#define load4(i, from) LOAD(float, 4, i, from)

/* Each four values give one, through the filter of channel `row % channels`. */
kernel void filter_fours(global float *y, global const float *x, global const float *taps,
                         global const float *bias, int width, int channels) {
  size_t row = get_global_id(0);
  float4 own = load4(row % channels, taps);
  float start = bias[row % channels];
  for (int i = 0; i < width / 4; i++) {
    float4 terms = own * load4(i, x + row * width);
    y[row * (width / 4) + i] = start + (terms.x + terms.z) + (terms.y + terms.w);
  }
}

/* One work-item a channel. `dx` may be NULL. */
kernel void filter_fours_backward(global float *dtaps, global float *dbias, global float *dx,
                                  global const float *dy, global const float *x,
                                  global const float *taps, int rows, int width, int channels) {
  size_t channel = get_global_id(0);
  float4 totals = 0;
  float bias = 0;
  for (size_t row = channel; row < rows; row += channels) {
    global const float *d = dy + row * (width / 4);
    float4 own = 0;
    float sum = 0;
    for (int i = 0; i < width / 4; i++) {
      own += d[i] * load4(i, x + row * width);
      sum += d[i];
    }
    totals += own;
    bias += sum;
    for (int i = 0; dx && i < width; i++)
      dx[row * width + i] = i / 4 < width / 4 ? d[i / 4] * taps[4 * channel + i % 4] : 0;
  }
  STORE(float, 4, totals, channel, dtaps);
  dbias[channel] = bias;
}

INLINE float4 softmax4(float4 scores) {
  float4 e = exp(scores - fmax(fmax(scores.x, scores.y), fmax(scores.z, scores.w)));
  return e / (e.x + e.y + e.z + e.w);
}

/* The mean of a row's four `experts`, weighted by the softmax of its `scores`. */
kernel void blend_four(global float *y, global const float *experts, global const float *scores,
                       int width) {
  size_t row = get_global_id(0);
  float4 g = softmax4(load4(row, scores));
  for (int i = 0; i < width; i += 16) {
    global const float *e = experts + 4 * row * width + i;
    int n = width - i;
    store_some(g.x * load_some(e, n) + g.y * load_some(e + width, n) +
                   g.z * load_some(e + 2 * width, n) + g.w * load_some(e + 3 * width, n),
               y + row * width + i, n);
  }
}

kernel void blend_four_backward(global float *dexperts, global float *dscores,
                                global const float *dy, global const float *experts,
                                global const float *scores, int width) {
  size_t row = get_global_id(0);
  float4 gates = softmax4(load4(row, scores));
  float g[4], dg[4];
  vstore4(gates, 0, g);
  for (int k = 0; k < 4; k++) {
    float16 total = 0;
    for (size_t at = (4 * row + k) * width, i = 0; i < width; i += 16, at += 16) {
      float16 d = load_some(dy + row * width + i, width - i);
      store_some(g[k] * d, dexperts + at, width - i);
      total += d * load_some(experts + at, width - i);
    }
    dg[k] = sum16(total);
  }
  STORE(float, 4, gates *(vload4(0, dg) - dot(gates, vload4(0, dg))), row, dscores);
}
