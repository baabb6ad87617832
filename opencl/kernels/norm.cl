/* Layer and RMS norms, one team a row, and the sums that their gains' gradients need. */

/* The mean of a row, or 0 unless `centre`, and the reciprocal of its deviation about that. */
INLINE float2 measure(Team team, global const float *x, int width, int centre, float epsilon) {
  span total = 0, squares = 0;
  EACH_SPAN (i, centre ? width : 0)
    total += load_span(x, i, width);
  float mean = sum_spans(team, total) / width;
  EACH_SPAN (i, width) {
    span distance = keep_span(load_span(x, i, width) - mean, i, width);
    squares += distance * distance;
  }
  return (float2)(mean, 1 / sqrt(sum_spans(team, squares) / width + epsilon));
}

TEAM_KERNEL void norm_rows(global float *y, global const float *x, global const float *gain,
                           global const float *bias, int width, int centre, float epsilon) {
  FORM_TEAM(team);
  x += TASK * width;
  y += TASK * width;
  float2 scale = measure(team, x, width, centre, epsilon);
  EACH_SPAN (i, width) {
    span z = (load_span(x, i, width) - scale.x) * scale.y;
    z = gain ? z * load_span(gain, i, width) : z;
    store_span(bias ? z + load_span(bias, i, width) : z, y, i, width);
  }
}

TEAM_KERNEL void norm_rows_backward(global float *dx, global const float *dy, global const float *x,
                                    global const float *gain, int width, int centre,
                                    float epsilon) {
  FORM_TEAM(team);
  size_t row = TASK * width;
  float2 scale = measure(team, x + row, width, centre, epsilon);
  float mean = 0, along = 0;
  UNROLL
  for (int pass = 0; pass < 2; pass++) {
    span total = 0, products = 0;
    EACH_SPAN (i, width) {
      span z = (load_span(x + row, i, width) - scale.x) * scale.y;
      span dz = load_span(dy + row, i, width) * (gain ? load_span(gain, i, width) : 1);
      total += dz;
      products += dz * z;
      if (pass == 1)
        store_span((dz - mean - z * along) * scale.y, dx + row, i, width);
    }
    if (pass == 0) {
      mean = sum_spans(team, centre ? total : 0) / width;
      along = sum_spans(team, products) / width;
    }
  }
}

#define SUMMED_COLUMNS 64
#define SUMMED_SPANS (SUMMED_COLUMNS / (TEAM * SPAN))

/* One team SUMMED_COLUMNS of a `block` of rows, which makes one row of y. */
TEAM_KERNEL void sum_rows(global float *y, global const float *x, global const float *factors,
                          int rows, int width, int block) {
  int first = TASK * SUMMED_COLUMNS + MEMBER * SPAN, top = get_group_id(1) * block;
  span totals[SUMMED_SPANS] = {0};
  for (size_t row = top; row < min(top + block, rows); row++) {
    UNROLL
    for (int s = 0, i = first; s < SUMMED_SPANS; s++, i += TEAM * SPAN)
      totals[s] += load_span(x + row * width, i, width) *
                   (factors ? load_span(factors + row * width, i, width) : 1);
  }
  UNROLL
  for (int s = 0; s < SUMMED_SPANS; s++)
    store_span(totals[s], y + get_group_id(1) * width, first + s * TEAM * SPAN, width);
}
