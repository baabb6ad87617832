/* Sums over a whole batch: batch norm and mean distances. One team a ROW_BLOCK. */

/* `moments` is a row of means and a row of variances, or NULL for 0 and 1. */
INLINE span mean_at(global const float *moments, int i, int width) {
  return moments ? load_span(moments, i, width) : 0;
}

INLINE span scale_at(global const float *moments, int i, int width, float epsilon) {
  return moments ? 1 / sqrt(load_span(moments + width, i, width) + epsilon) : 1;
}

/* The block's column sums of a, and then of a times the normalised x. */
TEAM_KERNEL void column_shares(global float *shares, global const float *a, global const float *x,
                               global const float *moments, float epsilon, int rows, int width) {
  shares += TASK * 2 * width;
  EACH_SPAN (i, width) {
    span total = 0, products = 0, mean = mean_at(moments, i, width);
    EACH_ROW (row, rows) {
      span value = load_span(a + row * width, i, width);
      total += value;
      products += value * (load_span(x + row * width, i, width) - mean);
    }
    store_span(total, shares, i, width);
    store_span(products * scale_at(moments, i, width, epsilon), shares + width, i, width);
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
TEAM_KERNEL void batch_norm(global float *out, global const float *x, global const float *moments,
                            global const float *gain, global const float *bias,
                            global const float *dy, global const float *sums, float epsilon,
                            int rows, int width) {
  EACH_SPAN (i, width) {
    span mean = mean_at(moments, i, width), scale = scale_at(moments, i, width, epsilon);
    span factor = load_span(gain, i, width), shift = load_span(bias, i, width);
    span dmean = sums ? load_span(sums, i, width) / rows : 0;
    span slope = sums ? load_span(sums + width, i, width) / rows : 0;
    EACH_ROW (row, rows) {
      size_t at = row * width;
      span z = (load_span(x + at, i, width) - mean) * scale;
      store_span(dy ? (load_span(dy + at, i, width) - dmean - z * slope) * factor * scale
                    : z * factor + shift,
                 out + at, i, width);
    }
  }
}

/* A distance's kernel gives each block's share of the mean or, with `dy`, the gradient of a. */

TEAM_KERNEL void mean_difference(global float *out, global const float *dy, global const float *a,
                                 global const float *b, int rows, int width, int squared) {
  FORM_TEAM(team);
  size_t at = TASK * ROW_BLOCK * width;
  int count = min(ROW_BLOCK, rows - (int)TASK * ROW_BLOCK) * width;
  float share = 1 / ((float)rows * width);
  span total = 0;
  EACH_SPAN (i, count) {
    span truth = load_span(b + at, i, count);
    span d = truth == truth ? load_span(a + at, i, count) - truth : 0;
    span slope = squared ? d : d > 0 ? (span)1 : d < 0 ? (span)-1 : (span)0;
    total += d * slope;
    if (dy)
      store_span(slope * (*dy * share * (1 + squared)), out + at, i, count);
  }
  float sum = sum_spans(team, total);
  if (!dy && MEMBER == 0)
    out[TASK] = sum * share;
}

#define LEAST_LENGTH 1e-8f

TEAM_KERNEL void mean_cosine(global float *out, global const float *dy, global const float *a,
                             global const float *b, int rows, int width, int unused) {
  FORM_TEAM(team);
  float total = 0;
  EACH_OWN_ROW (row, rows) {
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
  total = sum_values(team, total);
  if (!dy && MEMBER == 0)
    out[TASK] = total / rows;
}
