/* Clipped AdamW and its moving average against plain loops, on a parameter of several ragged
 * pieces. */
#include "core/train/optimiser.h"
#include "tests/support/support.h"

#include <math.h>

#define SIZE (16384 + 77)

static const PtOptimiserSettings settings = {.rate = 0.01,
                                             .decay = 0.1,
                                             .beta1 = 0.9,
                                             .beta2 = 0.99,
                                             .clip = 50,
                                             .steps = 2,
                                             .schedule = PT_RATE_CONSTANT,
                                             .ema_from = 0.7,
                                             .ema_to = 0.7};

typedef struct {
  double values[SIZE], average[SIZE], first[SIZE], second[SIZE];
} State;

/* Returns the gradient's norm. */
static double update_plainly(State *s, const float *gradient, int updates) {
  double squares = 0;
  for (int i = 0; i < SIZE; i++)
    squares += (double)gradient[i] * gradient[i];
  for (int i = 0; i < SIZE; i++) {
    double g = gradient[i] * MIN(settings.clip / sqrt(squares), 1);
    s->first[i] = settings.beta1 * s->first[i] + (1 - settings.beta1) * g;
    s->second[i] = settings.beta2 * s->second[i] + (1 - settings.beta2) * g * g;
    double mean = s->first[i] / (1 - pow(settings.beta1, updates));
    double size = sqrt(s->second[i] / (1 - pow(settings.beta2, updates)));
    s->values[i] -= settings.rate * (settings.decay * s->values[i] + mean / (size + 1e-8));
    s->average[i] = settings.ema_to * s->average[i] + (1 - settings.ema_to) * s->values[i];
  }
  return sqrt(squares);
}

static void matches_plain_loops(gconstpointer target) {
  PtDevice *device = test_device(target);
  PtStore *store =
      pt_store_new(device, PT_PRECISION_F32, "test", NULL, &(PtTraining){.learn = "*"}, NULL);
  PtClaim claim = {"weight", "group", .columns = SIZE, .start = PT_START_ONE};
  PtTensor *values = pt_store_claim(store, &claim);
  claim.averaged = TRUE;
  const PtTensor *average = pt_store_claim(store, &claim);
  PtOptimiser *optimiser = pt_optimiser_new(store, &settings);
  g_autofree State *state = g_new0(State, 1);
  for (int i = 0; i < SIZE; i++)
    state->values[i] = state->average[i] = 1;
  for (int step = 0; step < settings.steps; step++) {
    g_autofree float *gradient = test_random(SIZE, step);
    g_hash_table_insert(pt_optimiser_gradients(optimiser), values,
                        pt_tensor_upload(device, gradient, 1, SIZE));
    PtUpdate update;
    g_assert_true(pt_optimiser_update(optimiser, step, &update, NULL));
    double norm = update_plainly(state, gradient, step + 1);
    g_assert_cmpfloat_with_epsilon(update.gradient_norm, norm, 1e-5 * norm);
    test_assert_tensor(values, state->values, 1e-6);
    test_assert_tensor(average, state->average, 1e-6);
  }
  pt_optimiser_free(optimiser);
  pt_store_free(store);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("PYTHIA_TEST_KERNELS", "avx2,teams", FALSE);
  test_add_for_targets("/optimiser/matches-plain-loops", matches_plain_loops);
  return g_test_run();
}
