/* Each backbone's gradient is the slope of its loss, at sizes small enough for a simulator. */
#include "core/latent/backbones.h"
#include "core/tensor/batch.h"
#include "core/tensor/gradient.h"
#include "core/tensor/mix.h"
#include "core/tensor/series.h"
#include "tests/support/support.h"

#include <math.h>

enum { WINDOWS = 2, CHANNELS = 3, CONTEXT = 19, HORIZON = 7, SERIES = WINDOWS * CHANNELS };

#define NUDGE 0.01F

typedef struct {
  const char *name;
  PtTensor *(*run)(PtLatentPass *pass);
} Backbone;

static PtTensor *loss_of(const Backbone *backbone, PtStore *store, const PtTensor *series) {
  g_autoptr(PtTensor) calendar = test_random_tensor(store->device, WINDOWS * 4, CONTEXT, 2);
  g_autoptr(PtTensor) truth = test_random_tensor(store->device, WINDOWS * HORIZON, CHANNELS, 3);
  PtLatentPass pass = {pt_scope(store, "predictor", "latentpredict"),
                       {.width = 8, .hidden = 7, .layers = 1, .heads = 1, .patch = 5, .period = 9},
                       series,
                       calendar,
                       WINDOWS,
                       HORIZON,
                       .dropout = {0.2F, 1},
                       .learning = TRUE};
  g_autoptr(PtTensor) y = backbone->run(&pass);
  g_autoptr(PtTensor) predicted = pt_turn(y, WINDOWS);
  g_autoptr(PtTensor) squared = pt_mean_squared_error(predicted, truth);
  g_autoptr(PtTensor) angular = pt_mean_cosine_distance(predicted, truth);
  return pt_add(squared, angular, 0.1F);
}

static double loss_beside(const Backbone *backbone, PtStore *store, const PtTensor *series,
                          const PtTensor *direction, float distance) {
  g_autoptr(PtTensor) moved = pt_add(series, direction, distance);
  g_autoptr(PtTensor) loss = loss_of(backbone, store, moved);
  g_autofree float *value = test_read(loss);
  return *value;
}

static void test_slope(gconstpointer backbone) {
  PtStore *store = pt_store_new(test_device(NULL), PT_PRECISION_F32, "test", NULL,
                                &(PtTraining){.learn = "*"}, NULL);
  g_autoptr(PtTensor) series = test_random_tensor(store->device, SERIES, CONTEXT, 1);
  series->learns = TRUE;
  g_autoptr(PtTensor) loss = loss_of(backbone, store, series);
  g_autoptr(GHashTable) gradients = pt_gradients_new();
  pt_backward(loss, 1, gradients);

  const PtTensor *gradient = g_hash_table_lookup(gradients, series);
  g_autofree float *values = test_read(gradient);
  double length = 0;
  for (int i = 0; i < SERIES * CONTEXT; i++)
    length = hypot(length, values[i]);
  float distance = NUDGE / (float)length;
  double rise = loss_beside(backbone, store, series, gradient, distance) -
                loss_beside(backbone, store, series, gradient, -distance);
  g_assert_cmpfloat_with_epsilon(rise / (2 * NUDGE) / length, 1, 0.01);
  pt_store_free(store);
}

int main(int argc, char **argv) {
  static const Backbone backbones[] = {
      {"/latent/dlinear", pt_dlinear},           {"/latent/cmos", pt_cmos},
      {"/latent/timebase", pt_timebase},         {"/latent/patchtst", pt_patchtst},
      {"/latent/itransformer", pt_itransformer}, {"/latent/timexer", pt_timexer},
  };
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(backbones); i++)
    g_test_add_data_func(backbones[i].name, backbones + i, test_slope);
  return g_test_run();
}
