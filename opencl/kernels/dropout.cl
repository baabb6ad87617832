/* Operations that end in dropout (mask.cl). One team a ROW_BLOCK. HEAD is the width of an attention
 * head. */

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

/* Attention over short sequences: one work-item a sequence, with a query in each of 16 lanes, so
 * that no sum runs across lanes. A GPU uses team_attention.cl instead. */

#if TEAM == 1

INLINE float16 exp16(float16 x) {
#if LANES == 16
  return exp_negative(x);
#else
  return (float16)(exp_negative(x.lo), exp_negative(x.hi));
#endif
}

/* As many of a head's channels as make whole vectors. */
#if HEAD % 16 == 0
#define PART 16
#elif HEAD % 8 == 0
#define PART 8
#endif
#ifdef PART
typedef JOIN(float, PART) part;
#define load_part(i, from) LOAD(float, PART, i, from)
#define store_part(values, i, to) STORE(float, PART, values, i, to)
#else
#define PART 1
typedef float part;
#define load_part(i, from) (from)[i]
#define store_part(values, i, to) ((to)[i] = (values))
#endif

/* PART channels of `count` rows, each turned into a vector; the other lanes are zero. */
INLINE void load_lanes(float16 *channels, global const float *from, size_t stride, int count) {
#if PART == 1
  float some[16];
  for (int i = 0; i < 16; i++)
    some[i] = i < count ? from[i * stride] : 0;
  *channels = vload16(0, some);
#else
  float16 square[PART];
  UNROLL
  for (int i = 0; i < PART; i++) {
#if PART == 16
    square[i] = i < count ? load_part(0, from + i * stride) : 0;
#else
    square[i] = (float16)(2 * i < count ? load_part(0, from + 2 * i * stride) : 0,
                          2 * i + 1 < count ? load_part(0, from + (2 * i + 1) * stride) : 0);
#endif
  }
  TRANSPOSE(float16, PART, square);
  UNROLL
  for (int i = 0; i < PART; i++)
    channels[i] = square[i];
#endif
}

/* The reverse. Each stage of TRANSPOSE rotates the bits of a value's place by one, and 16 x 8
 * values have seven, of which it has used three. */
INLINE void store_lanes(const float16 *channels, global float *to, size_t stride, int count) {
#if PART == 1
  float some[16];
  vstore16(*channels, 0, some);
  for (int i = 0; i < count; i++)
    to[i * stride] = some[i];
#else
  float16 square[PART], next[PART];
  UNROLL
  for (int i = 0; i < PART; i++) {
    float16 a = channels[2 * i % PART], b = channels[2 * i % PART + 1];
    next[i] = i < PART / 2 ? (float16)(a.even, b.even) : (float16)(a.odd, b.odd);
    square[i] = PART == 16 ? channels[i] : next[i];
  }
  TRANSPOSE(float16, PART, square);
  UP_TO (i, count, 16) {
#if PART == 16
    store_part(square[i], 0, to + i * stride);
#else
    store_part(i % 2 ? square[i / 2].hi : square[i / 2].lo, 0, to + i * stride);
#endif
  }
#endif
}

#define EACH_PART(j) for (int j = 0; j < HEAD; j += PART)

INLINE float16 along(const float16 *channels, global const float *row) {
  float16 total = 0;
  _Pragma("unroll 16") for (int j = 0; j < HEAD; j++) total += channels[j] * row[j];
  return total;
}

INLINE void add_along(float16 *channels, float16 weights, global const float *row) {
  _Pragma("unroll 16") for (int j = 0; j < HEAD; j++) channels[j] += weights * row[j];
}

/* A tile is 16 queries of one head of one sequence. Its weights for key k are at the places from
 * 16 (tile * keys + k) on, and `softmaxes` has its largest scores and inverse totals. */
kernel void drop_attend(global float *y, global float *softmaxes, global const float *q,
                        int q_stride, global const float *memory, int stride, int queries, int keys,
                        int heads, int seed, float rate) {
  size_t sequence = get_global_id(0), tile = sequence * heads * PIECES(queries, 16);
  int width = heads * HEAD;
  for (int column = 0; column < width; column += HEAD)
    for (int first = 0; first < queries; first += 16, tile++) {
      global const float *k = memory + (sequence * keys + 1) * stride - 2 * width + column;
      size_t row = sequence * queries + first;
      int count = min(16, queries - first);
      float16 asks[HEAD], mixed[HEAD], most = -INFINITY, total = 0;
      EACH_PART(j) load_lanes(asks + j, q + row * q_stride + column + j, q_stride, count);
      for (int j = 0; j < HEAD; j++) {
        asks[j] *= 1 / sqrt((float)HEAD);
        mixed[j] = 0;
      }
      for (size_t key = 0; key < keys; key++) {
        float16 score = along(asks, k + key * stride);
        most = LARGER(most, score);
      }
      for (size_t key = 0; key < keys; key++) {
        float16 weight = exp16(along(asks, k + key * stride) - most);
        total += weight;
        add_along(mixed, weight * kept(16 * (tile * keys + key), seed, rate),
                  k + key * stride + width);
      }
      total = 1 / total;
      for (int j = 0; j < HEAD; j++)
        mixed[j] *= total;
      EACH_PART(j) store_lanes(mixed + j, y + row * width + column + j, width, count);
      store16(most, 2 * tile, softmaxes);
      store16(total, 2 * tile + 1, softmaxes);
    }
}

#define KEY_RUN 4 /* keys whose gradients are summed side by side */

/* For `n` keys, adds the sum over the queries of `weights` times `rows` to `to`, or starts it. */
INLINE void add_to_keys(global float *to, size_t to_stride, int n, bool fresh,
                        float weights[KEY_RUN][16], global const float *rows, size_t stride,
                        int count) {
  for (int p = 0; p < HEAD / PART; p++) {
    part totals[KEY_RUN] = {0};
    for (int i = 0; i < count; i++) {
      part row = load_part(p, rows + i * stride);
      UNROLL
      for (int r = 0; r < KEY_RUN; r++)
        totals[r] += weights[r][i] * row;
    }
    UP_TO (r, n, KEY_RUN) {
      global float *at = to + r * to_stride;
      store_part(fresh ? totals[r] : totals[r] + load_part(p, at), p, at);
    }
  }
}

/* `dq` and `dmemory` are laid out as `q` and `memory`, and may be one. */
kernel void drop_attend_backward(global float *dmemory, global float *dq, global const float *dy,
                                 global const float *y, global const float *softmaxes,
                                 global const float *q, int q_stride, global const float *memory,
                                 int stride, int queries, int keys, int heads, int seed,
                                 float rate) {
  size_t sequence = get_global_id(0), tile = sequence * heads * PIECES(queries, 16);
  int width = heads * HEAD;
  float scale = 1 / sqrt((float)HEAD);
  for (int column = 0; column < width; column += HEAD)
    for (int first = 0; first < queries; first += 16, tile++) {
      size_t row = sequence * queries + first;
      size_t k = (sequence * keys + 1) * stride - 2 * width + column;
      size_t in_q = row * q_stride + column, in_y = row * width + column;
      int count = min(16, queries - first);
      float16 asks[HEAD], dmixed[HEAD], dasks[HEAD], mean = 0;
      float16 most = load16(2 * tile, softmaxes), share = load16(2 * tile + 1, softmaxes);
      EACH_PART(j) {
        load_lanes(asks + j, q + in_q + j, q_stride, count);
        load_lanes(dmixed + j, dy + in_y + j, width, count);
        load_lanes(dasks + j, y + in_y + j, width, count);
      }
      for (int j = 0; j < HEAD; j++) {
        asks[j] *= scale;
        mean += dmixed[j] * dasks[j];
        dasks[j] = 0;
      }
      for (int key = 0; key < keys; key += KEY_RUN, k += KEY_RUN * stride) {
        union {
          float16 vectors[KEY_RUN];
          float values[KEY_RUN][16];
        } weights = {0}, dscores = {0};
        int n = min(KEY_RUN, keys - key);
        for (int r = 0; r < n; r++) {
          global const float *own = memory + k + r * stride;
          float16 weight = exp16(along(asks, own) - most) * share;
          float16 factor = kept(16 * (tile * keys + key + r), seed, rate);
          weights.vectors[r] = weight * factor;
          dscores.vectors[r] = scale * weight * (factor * along(dmixed, own + width) - mean);
          add_along(dasks, dscores.vectors[r], own);
        }
        add_to_keys(dmemory + k, stride, n, !first, dscores.values, q + in_q, q_stride, count);
        add_to_keys(dmemory + k + width, stride, n, !first, weights.values, dy + in_y, width,
                    count);
      }
      EACH_PART(j) store_lanes(dasks + j, dq + in_q + j, q_stride, count);
    }
}

#endif
