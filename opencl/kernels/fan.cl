/* Quantiles that cannot cross (core/tensor/fan.h). One team a row, which has `steps` values for
 * each level. Each side of the median is a running sum. */

TEAM_KERNEL void fan_out(global float *y, global const float *x, global const float *gaps,
                         int levels, int median, int steps) {
  x += TASK * levels * steps;
  y += TASK * levels * steps;
  EACH_SPAN (i, steps) {
    span middle = load_span(x + median * steps, i, steps);
    store_span(middle, y + median * steps, i, steps);
    for (int side = -1; side <= 1; side += 2) {
      span total = 0;
      for (int q = median + side; q >= 0 && q < levels; q += side) {
        span r = load_span(x + q * steps, i, steps);
        total += gaps[q] * (fmax(r, 0) + log1p(exp(-fabs(r))));
        store_span(middle + total, y + q * steps, i, steps);
      }
    }
  }
}

TEAM_KERNEL void fan_out_backward(global float *dx, global const float *dy, global const float *x,
                                  global const float *gaps, int levels, int median, int steps) {
  size_t row = TASK * levels * steps;
  EACH_SPAN (i, steps) {
    span middle = load_span(dy + row + median * steps, i, steps);
    for (int side = -1; side <= 1; side += 2) {
      span total = 0;
      for (int q = side < 0 ? 0 : levels - 1; q != median; q -= side) {
        size_t at = row + q * steps;
        total += load_span(dy + at, i, steps);
        store_span(total * gaps[q] / (1 + exp(-load_span(x + at, i, steps))), dx + at, i, steps);
      }
      middle += total;
    }
    store_span(middle, dx + row + median * steps, i, steps);
  }
}
