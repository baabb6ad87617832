/* Losses, one work-item a row. Without `dy` a kernel writes the row's loss; with it, the gradient
 * of the row of x. */

#define LOSS(name)                                                                   \
  kernel void name(global float *out, global const float *dy, global const float *x, \
                   global const float *target, global const float *levels, int width, int option)

INLINE float sum_squares(global const float *row, int width) {
  float16 total = 0;
  for (int i = 0; i < width; i += 16)
    total += load_some(row + i, width - i) * load_some(row + i, width - i);
  return sum16(total);
}

LOSS(direction_error) {
  size_t row = get_global_id(0);
  global const float *z = x + row * width, *t = target + row * width;
  float length = sqrt(sum_squares(z, width));
  float to_unit = 1 / fmax(length, 1e-12f),
        target_to_unit = 1 / fmax(sqrt(sum_squares(t, width)), 1e-12f);
  float16 total = 0, along = 0;
  for (int i = 0; i < width; i += 16) {
    float16 u = load_some(z + i, width - i) * to_unit;
    float16 difference = u - load_some(t + i, width - i) * target_to_unit;
    total += fabs(difference);
    along += sign(difference) * u;
  }
  if (!dy)
    out[row] = sum16(total) / width;
  float radial = length > 1e-12f ? sum16(along) : 0;
  for (int i = 0; dy && i < width; i += 16) {
    float16 u = load_some(z + i, width - i) * to_unit;
    float16 signs = sign(u - load_some(t + i, width - i) * target_to_unit);
    store_some((signs - u * radial) * (dy[row] * to_unit / width), out + row * width + i,
               width - i);
  }
}

LOSS(scale_error) {
  size_t row = get_global_id(0);
  float power = sum_squares(x + row * width, width) / width + 1e-8f;
  float gap = 0.5f * log(power / (sum_squares(target + row * width, width) / width + 1e-8f));
  if (!dy)
    out[row] = fabs(gap) < 1 ? 0.5f * gap * gap : fabs(gap) - 0.5f;
  for (int i = 0; dy && i < width; i++)
    out[row * width + i] = dy[row] * clamp(gap, -1.f, 1.f) * x[row * width + i] / (width * power);
}

/* `option` fixes the temperature at 1. */
LOSS(reference_penalty) {
  size_t row = get_global_id(0);
  float gap = x[row] - target[row], temperature = option ? 1 : target[row];
  float ratio = gap / fmax(temperature, FLT_MIN);
  if (temperature == 0)
    out[row] = dy ? dy[row] : x[row];
  else
    out[row] = dy ? dy[row] / (1 + exp(-ratio))
                  : (gap + fabs(gap)) / 2 + temperature * log1p(exp(-fabs(ratio)));
}

LOSS(smaller) {
  out[get_global_id(0)] = fmin(x[get_global_id(0)], target[get_global_id(0)]);
}

/* `option` is the number of steps in a row. */
LOSS(pinball) {
  size_t row = get_global_id(0);
  float total = 0;
  for (int i = 0; i < width; i++) {
    float truth = target[row * option + i % option], miss = truth - x[row * width + i];
    float slope = isnan(truth) ? 0 : levels[i / option] - (miss < 0);
    total += isnan(truth) ? 0 : slope * miss;
    if (dy)
      out[row * width + i] = -slope * dy[row];
  }
  if (!dy)
    out[row] = total;
}

INLINE float log_sum_exp(global const float *a, global const float *b, float weight, int width) {
  float most = -INFINITY, total = 0;
  for (int i = 0; i < width; i++)
    most = fmax(most, a[i] + weight * b[i]);
  for (int i = 0; i < width; i++)
    total += exp(a[i] + weight * b[i] - most);
  return most + log(total);
}

LOSS(choice_error) {
  size_t row = get_global_id(0);
  global const float *scores = x + row * width, *fits = target + row * width;
  float all = log_sum_exp(scores, fits, 0, width), fitting = log_sum_exp(scores, fits, 1, width);
  for (int i = 0; dy && i < width; i++)
    out[row * width + i] = dy[row] * (exp(scores[i] - all) - exp(scores[i] + fits[i] - fitting));
  if (!dy)
    out[row] = all - fitting;
}
