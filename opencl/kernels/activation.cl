/* Activations that are not fused into a product. A task is a row. With `dy`, it writes the gradient
 * of x. */
TEAM_KERNEL void activate(global float *out, global const float *x, global const float *dy,
                          int width, int activation) {
  size_t row = TASK * width;
  EACH_SPAN (i, width) {
    span value = load_span(x + row, i, width), slope, gate = gate_of(activation, value, &slope);
    store_span(dy ? (gate + value * slope) * load_span(dy + row, i, width) : value * gate,
               out + row, i, width);
  }
}
