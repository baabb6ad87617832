/* AdamW. One team a PIECE of one parameter. */

#define PIECE (TEAM == 1 ? 16384 : 2048) /* as in core/train/optimiser.c */
#define EACH_IN_PIECE(at, size)                                                                   \
  for (int at = TASK * PIECE + MEMBER * SPAN, end = min((int)(TASK + 1) * PIECE, size); at < end; \
       at += TEAM * SPAN)

/* The gradient, which may be NULL, with the pull towards the anchor added. */
INLINE span pulled(global const float *gradient, span value, global const float *anchor, float pull,
                   int at, int size) {
  span g = gradient ? load_span(gradient, at, size) : 0;
  return anchor ? g + pull * (value - load_span(anchor, at, size)) : g;
}

/* The squares of the whole gradient, and of the distance from the anchor, from `sums[first]` on. */
TEAM_KERNEL void measure_gradient(global float2 *sums, int first, global const float *gradient,
                                  global const float *values, global const float *anchor,
                                  float pull, int size) {
  FORM_TEAM(team);
  span squares = 0, distances = 0;
  EACH_IN_PIECE (at, size) {
    span value = anchor ? load_span(values, at, size) : 0;
    span g = pulled(gradient, value, anchor, pull, at, size),
         moved = pulled(0, value, anchor, 1, at, size);
    squares += g * g;
    distances += moved * moved;
  }
  float square = sum_spans(team, squares), distance = sum_spans(team, distances);
  if (MEMBER == 0)
    sums[first + TASK] = (float2)(square, distance);
}

/* Also updates `moments`, the first and then the second, and `average` unless it is NULL. */
TEAM_KERNEL void adamw(global float *values, global float *moments, global float *average,
                       global const float *gradient, global const float *anchor, float pull,
                       int size, float clip, float shrink, float step, float forget1, float forget2,
                       float unbias2, float epsilon, float follow) {
  EACH_IN_PIECE (at, size) {
    span value = load_span(values, at, size);
    span g = clip * pulled(gradient, value, anchor, pull, at, size);
    span first = load_span(moments, at, size), second = load_span(moments + size, at, size);
    first += forget1 * (g - first);
    second += forget2 * (g * g - second);
    value = value * shrink - step * first / (sqrt(second) * unbias2 + epsilon);
    store_span(value, values, at, size);
    store_span(first, moments, at, size);
    store_span(second, moments + size, at, size);
    if (average) {
      span old = load_span(average, at, size);
      store_span(old + follow * (value - old), average, at, size);
    }
  }
}
