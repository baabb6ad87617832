/* Losses, one team a row. Without `dy` a kernel writes the row's loss; with it, the gradient of the
 * row of x. */

#define LOSS(name)                                                                         \
  TEAM_KERNEL void name(global float *out, global const float *dy, global const float *x,  \
                        global const float *target, global const float *levels, int width, \
                        int option)

INLINE void put_loss(global float *out, global const float *dy, float loss) {
  if (!dy && MEMBER == 0)
    out[TASK] = loss;
}

INLINE float sum_squares(Team team, global const float *row, int width) {
  span total = 0;
  EACH_SPAN (i, width)
    total += load_span(row, i, width) * load_span(row, i, width);
  return sum_spans(team, total);
}

LOSS(direction_error) {
  FORM_TEAM(team);
  size_t row = TASK;
  global const float *z = x + row * width, *t = target + row * width;
  float length = sqrt(sum_squares(team, z, width));
  float to_unit = 1 / fmax(length, 1e-12f),
        target_to_unit = 1 / fmax(sqrt(sum_squares(team, t, width)), 1e-12f);
  span total = 0, along = 0;
  EACH_SPAN (i, width) {
    span u = load_span(z, i, width) * to_unit;
    span difference = u - load_span(t, i, width) * target_to_unit;
    total += fabs(difference);
    along += sign(difference) * u;
  }
  put_loss(out, dy, sum_spans(team, total) / width);
  float radial = sum_spans(team, length > 1e-12f ? along : 0);
  EACH_SPAN (i, dy ? width : 0) {
    span u = load_span(z, i, width) * to_unit;
    span signs = sign(u - load_span(t, i, width) * target_to_unit);
    store_span((signs - u * radial) * (dy[row] * to_unit / width), out + row * width, i, width);
  }
}

LOSS(scale_error) {
  FORM_TEAM(team);
  size_t row = TASK;
  float power = sum_squares(team, x + row * width, width) / width + 1e-8f;
  float gap = 0.5f * log(power / (sum_squares(team, target + row * width, width) / width + 1e-8f));
  put_loss(out, dy, fabs(gap) < 1 ? 0.5f * gap * gap : fabs(gap) - 0.5f);
  EACH_VALUE (i, dy ? width : 0)
    out[row * width + i] = dy[row] * clamp(gap, -1.f, 1.f) * x[row * width + i] / (width * power);
}

/* `option` fixes the temperature at 1. */
LOSS(reference_penalty) {
  size_t row = TASK;
  if (MEMBER > 0)
    return;
  float gap = x[row] - target[row], temperature = option ? 1 : target[row];
  float ratio = gap / fmax(temperature, FLT_MIN);
  if (temperature == 0)
    out[row] = dy ? dy[row] : x[row];
  else
    out[row] = dy ? dy[row] / (1 + exp(-ratio))
                  : (gap + fabs(gap)) / 2 + temperature * log1p(exp(-fabs(ratio)));
}

LOSS(smaller) {
  put_loss(out, dy, fmin(x[TASK], target[TASK]));
}

/* `option` is the number of steps in a row. */
LOSS(pinball) {
  FORM_TEAM(team);
  size_t row = TASK;
  float total = 0;
  EACH_VALUE (i, width) {
    float truth = target[row * option + i % option], miss = truth - x[row * width + i];
    float slope = isnan(truth) ? 0 : levels[i / option] - (miss < 0);
    total += isnan(truth) ? 0 : slope * miss;
    if (dy)
      out[row * width + i] = -slope * dy[row];
  }
  put_loss(out, dy, sum_values(team, total));
}

INLINE float log_sum_exp(Team team, global const float *a, global const float *b, float weight,
                         int width) {
  float most = -INFINITY, total = 0;
  EACH_VALUE (i, width)
    most = fmax(most, a[i] + weight * b[i]);
  most = largest_value(team, most);
  EACH_VALUE (i, width)
    total += exp(a[i] + weight * b[i] - most);
  return most + log(sum_values(team, total));
}

LOSS(choice_error) {
  FORM_TEAM(team);
  size_t row = TASK;
  global const float *scores = x + row * width, *fits = target + row * width;
  float all = log_sum_exp(team, scores, fits, 0, width),
        fitting = log_sum_exp(team, scores, fits, 1, width);
  EACH_VALUE (i, dy ? width : 0)
    out[row * width + i] = dy[row] * (exp(scores[i] - all) - exp(scores[i] + fits[i] - fitting));
  put_loss(out, dy, all - fitting);
}
