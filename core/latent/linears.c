/* The backbones that are linear, or nearly so. */
#include "core/latent/backbones.h"
#include "core/tensor/affine.h"
#include "core/tensor/mix.h"
#include "core/tensor/series.h"
#include "opencl/launch.h"

#define TREND_REACH 12 /* steps to each side of a moving average */
#define EXPERTS 4
#define FILTER_TAPS 4
#define CMOS_EPSILON 1e-10F
#define BASIS_VECTORS 8

/* The weights that do to a series what `weight` does to its moving average. */
static PtTensor *through_average(const PtTensor *weight) {
  int length = weight->columns;
  g_autoptr(GArray) terms = pt_terms_new();
  for (int step = 0; step < length; step++)
    for (int source = step - TREND_REACH; source <= step + TREND_REACH; source++)
      pt_terms_add(terms, CLAMP(source, 0, length - 1), step, 1.F / (2 * TREND_REACH + 1));
  g_autoptr(PtTensor) by_step = pt_turn(weight, 1);
  g_autoptr(PtTensor) spread = pt_mix(by_step, terms, length, NULL);
  return pt_turn(spread, 1);
}

/* With the average M, W_t M x + W_r (x - M x) is one product, with W_r + (W_t - W_r) M. */
PtTensor *pt_dlinear(PtLatentPass *pass) {
  int length = pass->series->columns;
  g_auto(PtAffine) trend =
      pt_affine_claim(pass->scope, "trend", length, pass->horizon, 1.0 / length);
  g_auto(PtAffine) rest = pt_affine_claim(pass->scope, "rest", length, pass->horizon, 1.0 / length);
  g_autoptr(PtTensor) difference = pt_add(trend.weight, rest.weight, -1);
  g_autoptr(PtTensor) averaged = through_average(difference);
  g_autoptr(PtTensor) weight = pt_add(rest.weight, averaged, 1);
  g_autoptr(PtTensor) bias = pt_add(trend.bias, rest.bias, 1);
  return pt_affine(pass->series, weight, bias, FALSE);
}

/* The first `size` steps; an unfinished last period is completed from the one before. */
static PtTensor *resize(const PtTensor *x, int size, int period) {
  return pt_patches(x, (PtPatches){0, size, size, 1, period});
}

/* Every phase of the period goes through the same layer, to `outputs` periods. */
static PtTensor *across_periods(const PtLatentPass *pass, const char *name, const PtTensor *x,
                                int outputs) {
  int period = pass->shape.period, inputs = pt_pieces(x->columns, period);
  g_autoptr(PtTensor) whole = resize(x, inputs * period, period);
  g_auto(PtAffine) layer = pt_affine_claim(pass->scope, name, inputs, outputs, 0);
  return pt_across_periods(whole, layer.weight, layer.bias);
}

static PtTensor *restore(const PtLatentPass *pass, const PtTensor *y, const PtTensor *moments) {
  g_autoptr(PtTensor) wanted = resize(y, pass->horizon, 0);
  return pt_destandardise(wanted, moments);
}

PtTensor *pt_cmos(PtLatentPass *pass) {
  g_autoptr(PtTensor) moments = pt_moments(pass->series, CMOS_EPSILON);
  g_autoptr(PtTensor) x = pt_standardise(pass->series, moments);
  g_auto(PtAffine) filter =
      pt_affine_claim(pass->scope, "filter", FILTER_TAPS, x->rows / pass->windows, 0);
  g_autoptr(PtTensor) summary = pt_filter_fours(x, filter.weight, filter.bias);
  g_autoptr(PtTensor) scores = pt_affine_apply(pass->scope, "gate", summary, EXPERTS);
  g_autoptr(PtTensor) experts =
      across_periods(pass, "experts", x, EXPERTS * pt_pieces(pass->horizon, pass->shape.period));
  g_autoptr(PtTensor) y = pt_blend_four(experts, scores);
  return restore(pass, y, moments);
}

PtTensor *pt_timebase(PtLatentPass *pass) {
  g_autoptr(PtTensor) moments = pt_moments(pass->series, 0);
  g_autoptr(PtTensor) x = pt_standardise(pass->series, moments);
  g_autoptr(PtTensor) basis = across_periods(pass, "basis", x, BASIS_VECTORS);
  g_autoptr(PtTensor) y =
      across_periods(pass, "output", basis, pt_pieces(pass->horizon, pass->shape.period));
  return restore(pass, y, moments);
}
