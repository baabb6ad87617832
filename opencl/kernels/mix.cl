/* Weighted sums of rows. One team a row of y, so no sum needs an atomic. */

typedef struct {
  int to, from;
  float weight;
} Term;

TEAM_KERNEL void mix_rows(global float *y, global const float *x, global const float *base,
                          global const int *starts, global const Term *terms, int width) {
  size_t row = TASK;
  EACH_SPAN (i, width) {
    span total = base ? load_span(base + row * width, i, width) : 0;
    for (int t = starts[row]; t < starts[row + 1]; t++)
      total += terms[t].weight * load_span(x + (size_t)terms[t].from * width, i, width);
    store_span(total, y + row * width, i, width);
  }
}

TEAM_KERNEL void add(global float *y, global const float *a, global const float *b, float weight,
                     int width) {
  size_t at = TASK * width;
  EACH_SPAN (i, width)
    store_span((a ? load_span(a + at, i, width) : 0) + weight * load_span(b + at, i, width), y + at,
               i, width);
}

TEAM_KERNEL void where_positive(global float *dx, global const float *y, global const float *dy,
                                int width) {
  size_t at = TASK * width;
  EACH_SPAN (i, width)
    store_span(load_span(y + at, i, width) > 0 ? load_span(dy + at, i, width) : 0, dx + at, i,
               width);
}

TEAM_KERNEL void clear(global float *y, int width) {
  EACH_SPAN (i, width)
    store_span(0, y + TASK * width, i, width);
}
