/* The exponential, and the activations made of it. Drivers' own exp() and erf() are several times
 * slower. */

/* e^x for x <= 0, within 3e-7 of it; 0 far below. */
#define DEFINE_EXP(name, type, as_type, as_bits)                           \
  INLINE type name(type x) {                                               \
    x = LARGER((type)(-88.f), x);                                          \
    type rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER;         \
    type r = (x - n * 0.693359375f) + n * 2.12194440e-4f;                  \
    type p = ((r * (1.f / 720) + 1.f / 120) * r + 1.f / 24) * r + 1.f / 6; \
    p = ((p * r + 0.5f) * r + 1) * r + 1;                                  \
    return p * as_type((as_bits(rounded) + 127) << 23);                    \
  }

DEFINE_EXP(exp_negative, floats, as_floats, as_words)
#if SPAN == 1
DEFINE_EXP(exp_negative_span, span, as_float, as_uint)
#else
DEFINE_EXP(exp_negative_span, span, as_float16, as_uint16)
#endif

/* As PtActivation. */
enum { NO_ACTIVATION, RELU, GELU, GELU_TANH, SILU };

INLINE span sigmoid(span x) {
  span small = exp_negative_span(-fabs(x));
  return (x > 0 ? (span)1 : small) / (1 + small);
}

/* The normal distribution, within 1e-7: Abramowitz and Stegun 26.2.17. */
INLINE span normal_below(span x, span *density) {
  span t = 1 / (1 + 0.2316419f * fabs(x));
  span series = ((((1.330274429f * t - 1.821255978f) * t + 1.781477937f) * t - 0.356563782f) * t +
                 0.319381530f) *
                t;
  *density = 0.5f * M_2_SQRTPI_F * M_SQRT1_2_F * exp_negative_span(-0.5f * x * x);
  return x > 0 ? 1 - *density * series : *density * series;
}

/* Each activation after RELU is x times a gate. This gives the gate and its slope. */
INLINE span gate_of(int activation, span x, span *slope) {
  if (activation == GELU)
    return normal_below(x, slope);
  const float root = activation == SILU ? 1 : 2 * M_2_SQRTPI_F * M_SQRT1_2_F;
  const float cubic = activation == SILU ? 0 : 0.044715f;
  span gate = sigmoid(root * (x + cubic * x * x * x));
  *slope = gate * (1 - gate) * root * (1 + 3 * cubic * x * x);
  return gate;
}
