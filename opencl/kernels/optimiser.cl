/* AdamW. One work-item a PIECE of one parameter. */

#define PIECE 16384
#define EACH_CHUNK(at, size) \
  for (int at = get_global_id(0) * PIECE, end = min(at + PIECE, size); at < end; at += 16)

/* The gradient, which may be NULL, with the pull towards the anchor added. */
INLINE float16 pulled(global const float *gradient, float16 value, global const float *anchor,
                      float pull, int at, int size) {
  float16 g = gradient ? load_some(gradient + at, size - at) : 0;
  return anchor ? g + pull * (value - load_some(anchor + at, size - at)) : g;
}

/* The squares of the whole gradient, and of the distance from the anchor, from `sums[first]` on. */
kernel void measure_gradient(global float2 *sums, int first, global const float *gradient,
                             global const float *values, global const float *anchor, float pull,
                             int size) {
  float16 squares = 0, distances = 0;
  EACH_CHUNK(at, size) {
    float16 value = anchor ? load_some(values + at, size - at) : 0;
    float16 g = pulled(gradient, value, anchor, pull, at, size),
            moved = pulled(0, value, anchor, 1, at, size);
    squares += g * g;
    distances += moved * moved;
  }
  sums[first + get_global_id(0)] = (float2)(sum16(squares), sum16(distances));
}

/* Also updates `moments`, the first and then the second, and `average` unless it is NULL. */
kernel void adamw(global float *values, global float *moments, global float *average,
                  global const float *gradient, global const float *anchor, float pull, int size,
                  float clip, float shrink, float step, float forget1, float forget2, float unbias2,
                  float epsilon, float follow) {
  EACH_CHUNK(at, size) {
    float16 value = load_some(values + at, size - at);
    float16 g = clip * pulled(gradient, value, anchor, pull, at, size);
    float16 first = load_some(moments + at, size - at),
            second = load_some(moments + size + at, size - at);
    first += forget1 * (g - first);
    second += forget2 * (g * g - second);
    value = value * shrink - step * first / (sqrt(second) * unbias2 + epsilon);
    store_some(value, values + at, size - at);
    store_some(first, moments + at, size - at);
    store_some(second, moments + size + at, size - at);
    if (average) {
      float16 old = load_some(average + at, size - at);
      store_some(old + follow * (value - old), average + at, size - at);
    }
  }
}
