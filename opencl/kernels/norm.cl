/* Layer normalisation. One work-item a row. */

/* The mean of a row, or 0 unless `centre`, and the reciprocal of its deviation about that. */
INLINE float2 measure(global const float *x, int width, int centre, float epsilon) {
  float16 total = 0, squares = 0;
  for (int i = 0; centre && i < width; i += 16)
    total += load_some(x + i, width - i);
  float mean = sum16(total) / width;
  for (int i = 0; i < width; i += 16) {
    float16 distance = keep_some(load_some(x + i, width - i) - mean, width - i);
    squares += distance * distance;
  }
  return (float2)(mean, 1 / sqrt(sum16(squares) / width + epsilon));
}

kernel void layer_norm(global float *y, global const float *x, global const float *gain,
                       global const float *bias, int width, float epsilon) {
  x += get_global_id(0) * width;
  y += get_global_id(0) * width;
  float2 scale = measure(x, width, true, epsilon);
  for (int i = 0; i < width; i += 16) {
    float16 z = (load_some(x + i, width - i) - scale.x) * scale.y;
    z = gain ? z * load_some(gain + i, width - i) : z;
    store_some(bias ? z + load_some(bias + i, width - i) : z, y + i, width - i);
  }
}
