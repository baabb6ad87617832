/* Sums over a whole batch: batch norm and mean distances. One work-item a BLOCK of rows. */

#define BLOCK 64 /* as in core/tensor/batch.c */
#define EACH_ROW(row, rows) \
  for (size_t row = get_global_id(0) * BLOCK, end = min((int)row + BLOCK, rows); row < end; row++)

/* `moments` is a row of means and a row of variances, or NULL for 0 and 1. */
INLINE float16 mean_at(global const float *moments, int i, int width) {
  return moments ? load_some(moments + i, width - i) : 0;
}

INLINE float16 scale_at(global const float *moments, int i, int width, float epsilon) {
  return moments ? 1 / sqrt(load_some(moments + width + i, width - i) + epsilon) : 1;
}

/* The block's column sums of a, and then of a times the normalised x. */
kernel void column_shares(global float *shares, global const float *a, global const float *x,
                          global const float *moments, float epsilon, int rows, int width) {
  shares += get_global_id(0) * 2 * width;
  for (int i = 0; i < width; i += 16) {
    float16 total = 0, products = 0, mean = mean_at(moments, i, width);
    EACH_ROW(row, rows) {
      float16 value = load_some(a + row * width + i, width - i);
      total += value;
      products += value * (load_some(x + row * width + i, width - i) - mean);
    }
    store_some(total, shares + i, width - i);
    store_some(products * scale_at(moments, i, width, epsilon), shares + width + i, width - i);
  }
}

/* One work-item a column. `next` follows `running` towards the batch's mean and unbiased variance.
 */
kernel void column_moments(global float *moments, global float *next, global const float *running,
                           global const float *sums, float momentum, int rows, int width) {
  size_t i = get_global_id(0), j = width + i;
  moments[i] = sums[i] / rows;
  moments[j] = fmax(sums[j] / rows - moments[i] * moments[i], 0);
  next[i] = mix(running[i], moments[i], momentum);
  next[j] = mix(running[j], moments[j] * rows / max(rows - 1, 1), momentum);
}

/* The norm of x or, with `dy`, the gradient of x. `sums` are those of dy's column_shares, unless
 * the moments are constants. */
kernel void batch_norm(global float *out, global const float *x, global const float *moments,
                       global const float *gain, global const float *bias, global const float *dy,
                       global const float *sums, float epsilon, int rows, int width) {
  for (int i = 0; i < width; i += 16) {
    int n = width - i;
    float16 mean = mean_at(moments, i, width), scale = scale_at(moments, i, width, epsilon);
    float16 factor = load_some(gain + i, n), shift = load_some(bias + i, n);
    float16 dmean = sums ? load_some(sums + i, n) / rows : 0;
    float16 slope = sums ? load_some(sums + width + i, n) / rows : 0;
    EACH_ROW(row, rows) {
      size_t at = row * width + i;
      float16 z = (load_some(x + at, n) - mean) * scale;
      store_some(dy ? (load_some(dy + at, n) - dmean - z * slope) * factor * scale
                    : z * factor + shift,
                 out + at, n);
    }
  }
}

/* A distance's kernel gives each block's share of the mean or, with `dy`, the gradient of a. */

kernel void mean_difference(global float *out, global const float *dy, global const float *a,
                            global const float *b, int rows, int width, int squared) {
  size_t at = get_global_id(0) * BLOCK * width;
  float share = 1 / ((float)rows * width);
  float16 total = 0;
  for (int left = min(BLOCK, rows - (int)get_global_id(0) * BLOCK) * width; left > 0;
       left -= 16, at += 16) {
    float16 truth = load_some(b + at, left);
    float16 d = truth == truth ? load_some(a + at, left) - truth : 0;
    float16 slope = squared ? d : d > 0 ? (float16)1 : d < 0 ? (float16)-1 : (float16)0;
    total += d * slope;
    if (dy)
      store_some(slope * (*dy * share * (1 + squared)), out + at, left);
  }
  if (!dy)
    out[get_global_id(0)] = sum16(total) * share;
}

#define LEAST_LENGTH 1e-8f

kernel void mean_cosine(global float *out, global const float *dy, global const float *a,
                        global const float *b, int rows, int width, int unused) {
  float total = 0;
  EACH_ROW(row, rows) {
    float16 ab = 0, aa = 0, bb = 0;
    for (size_t at = row * width, i = 0; i < width; i += 16, at += 16) {
      float16 u = load_some(a + at, width - i), v = load_some(b + at, width - i);
      ab += u * v;
      aa += u * u;
      bb += v * v;
    }
    float length = sqrt(sum16(aa)), other = sqrt(sum16(bb));
    float scale = 1 / (LARGER(LEAST_LENGTH, length) * LARGER(LEAST_LENGTH, other));
    float cosine = sum16(ab) * scale;
    float own = length > LEAST_LENGTH ? cosine / (length * length) : 0;
    total += 1 - cosine;
    for (size_t at = row * width, i = 0; dy && i < width; i += 16, at += 16)
      store_some((own * load_some(a + at, width - i) - scale * load_some(b + at, width - i)) *
                     (*dy / rows),
                 out + at, width - i);
  }
  if (!dy)
    out[get_global_id(0)] = total / rows;
}
