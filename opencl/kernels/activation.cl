/* Activations that are not fused into a product. ACTIVATION names one. One work-item a row. */

INLINE float16 gelu(float16 x) {
  return 0.5f * x * (1 + erf(x * M_SQRT1_2_F));
}

INLINE float16 gelu_tanh(float16 x) {
  return 0.5f * x * (1 + tanh(M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x)));
}

INLINE float16 silu(float16 x) {
  return x / (1 + exp(-x));
}

kernel void activate(global float *y, global const float *x, int width) {
  size_t row = get_global_id(0) * width;
  for (int i = 0; i < width; i += 16)
    store_some(ACTIVATION(load_some(x + row + i, width - i)), y + row + i, width - i);
}
