/* Activations that are not fused into a product. ACTIVATION names one. Each is x times a gate, and
 * gives the gate and its slope. */

INLINE float16 gelu(float16 x, float16 *slope) {
  *slope = 0.5f * M_2_SQRTPI_F * M_SQRT1_2_F * exp(-0.5f * x * x);
  return 0.5f * (1 + erf(x * M_SQRT1_2_F));
}

INLINE float16 gelu_tanh(float16 x, float16 *slope) {
  const float root = M_2_SQRTPI_F * M_SQRT1_2_F;
  float16 t = tanh(root * (x + 0.044715f * x * x * x));
  *slope = 0.5f * (1 - t * t) * root * (1 + 3 * 0.044715f * x * x);
  return 0.5f * (1 + t);
}

INLINE float16 silu(float16 x, float16 *slope) {
  float16 gate = 1 / (1 + exp(-x));
  *slope = gate * (1 - gate);
  return gate;
}

/* One work-item a row. With `dy`, it writes the gradient of x. */
kernel void activate(global float *out, global const float *x, global const float *dy, int width) {
  for (size_t at = get_global_id(0) * width, i = 0; i < width; i += 16, at += 16) {
    float16 value = load_some(x + at, width - i), slope;
    if (dy) {
      float16 gate = ACTIVATION(value, &slope);
      store_some((gate + value * slope) * load_some(dy + at, width - i), out + at, width - i);
    } else {
      store_some(value * ACTIVATION(value, &slope), out + at, width - i);
    }
  }
}
