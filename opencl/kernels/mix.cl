/* Weighted sums of rows. One work-item a row of y, so no sum needs an atomic. */

typedef struct {
  int to, from;
  float weight;
} Term;

kernel void mix_rows(global float *y, global const float *x, global const float *base,
                     global const int *starts, global const Term *terms, int width) {
  size_t row = get_global_id(0);
  for (int i = 0; i < width; i += 16) {
    float16 total = base ? load_some(base + row * width + i, width - i) : 0;
    for (int t = starts[row]; t < starts[row + 1]; t++)
      total += terms[t].weight * load_some(x + (size_t)terms[t].from * width + i, width - i);
    store_some(total, y + row * width + i, width - i);
  }
}

kernel void add(global float *y, global const float *a, global const float *b, float weight,
                int width) {
  for (size_t at = get_global_id(0) * width, i = 0; i < width; i += 16, at += 16)
    store_some((a ? load_some(a + at, width - i) : 0) + weight * load_some(b + at, width - i),
               y + at, width - i);
}

kernel void where_positive(global float *dx, global const float *y, global const float *dy,
                           int width) {
  for (size_t at = get_global_id(0) * width, i = 0; i < width; i += 16, at += 16)
    store_some(load_some(y + at, width - i) > 0 ? load_some(dy + at, width - i) : 0, dx + at,
               width - i);
}

kernel void clear(global float *y, int width) {
  for (int i = 0; i < width; i += 16)
    store_some(0, y + get_global_id(0) * width + i, width - i);
}
