/* The intervals of an ablation, on simulated errors whose true change is known. */
#include "tools/ablate/bootstrap.h"

#include "core/series/ticket.h"

#include <math.h>

#define HORIZON 8
#define WINDOWS 120
#define EXPERIMENTS 200
#define TRUE_RATIO 1.1

typedef struct {
  const char *name;
  int steps, seeds;
  double seed_noise;
} Case;

/* Windows overlap, and the two series make the same errors at the same time. */
static GPtrArray *simulate(const Case *test, double ratio, GRand *random) {
  GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autofree double *errors = g_new(double, test->steps + HORIZON);
  for (int step = 0; step < test->steps + HORIZON; step++)
    errors[step] = ratio * fabs(pt_random_normal(random));
  for (int seed = 0; seed < test->seeds; seed++) {
    GArray *records = g_array_new(FALSE, FALSE, sizeof(PtSumRecord));
    double luck = exp(test->seed_noise * pt_random_normal(random));
    for (int w = 0; w < WINDOWS; w++) {
      PtSumRecord record = {"shops", w % 2 ? "a" : "b", "units", w * test->steps / WINDOWS,
                            HORIZON};
      record.sums.of[PT_SUM_POINTS] = record.sums.of[PT_SUM_NAIVE_SCALED] = HORIZON;
      for (int step = 0; step < HORIZON; step++)
        record.sums.of[PT_SUM_SCALED] += luck * errors[record.cell + step];
      g_array_append_val(records, record);
    }
    g_ptr_array_add(seeds, records);
  }
  return seeds;
}

static PtEstimate experiment(const Case *test, GRand *random) {
  g_autoptr(GPtrArray) variant = simulate(test, TRUE_RATIO, random);
  g_autoptr(GPtrArray) base = simulate(test, 1, random);
  g_autoptr(GPtrArray) slices = pt_slices_new(base->pdata[0], FALSE);
  return pt_estimate(
      &(PtComparison){variant, base, (PtSlice **)slices->pdata, slices->len, PT_SCORE_MASE});
}

static void test_intervals_hold_the_truth(gconstpointer test) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  int held = 0, held_by_half = 0;
  for (int i = 0; i < EXPERIMENTS; i++) {
    PtEstimate estimate = experiment(test, random);
    held += fabs(estimate.change - log(TRUE_RATIO)) < estimate.margin;
    held_by_half += fabs(estimate.change - log(TRUE_RATIO)) < estimate.margin / 2;
  }
  g_test_message("%d of %d hold it, and %d at half the width", held, EXPERIMENTS, held_by_half);
  g_assert_cmpint(held, >=, EXPERIMENTS * 88 / 100);
  g_assert_cmpint(held_by_half, <=, EXPERIMENTS * 88 / 100);
}

static void test_one_window_gives_no_interval(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_autoptr(GPtrArray) variant = simulate(&(Case){NULL, 1, 1, 0}, TRUE_RATIO, random);
  g_autoptr(GPtrArray) base = simulate(&(Case){NULL, 1, 1, 0}, 1, random);
  g_autoptr(GPtrArray) slices = pt_slices_new(base->pdata[0], TRUE);
  PtEstimate estimate =
      pt_estimate(&(PtComparison){variant, base, (PtSlice **)slices->pdata, 1, PT_SCORE_MASE});
  g_assert_true(isfinite(estimate.change) && isnan(estimate.margin) && isnan(estimate.noise));
}

int main(int argc, char **argv) {
  static const Case cases[] = {
      {"/bootstrap/coverage/long", 480, 1, 0},
      {"/bootstrap/coverage/short", 64, 1, 0},
      {"/bootstrap/coverage/noisy-seeds", 240, 3, 0.2},
  };
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
    g_test_add_data_func(cases[i].name, cases + i, test_intervals_hold_the_truth);
  g_test_add_func("/bootstrap/one-window", test_one_window_gives_no_interval);
  return g_test_run();
}
