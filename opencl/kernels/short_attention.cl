/* Attention over short sequences: one work-item a sequence, with a query in each of 16 lanes, so
 * that no sum runs across lanes. A GPU uses team_attention.cl instead. HEAD is the width of a
 * head, and its weights are dropped as mask.cl says. */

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
        float16 weight = exp_negative_span(along(asks, k + key * stride) - most);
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
          float16 weight = exp_negative_span(along(asks, own) - most) * share;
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
