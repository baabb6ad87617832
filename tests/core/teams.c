/* LatentTSF's operations and their gradients on a GPU's kernels against a CPU's, at ragged sizes.
 * tests/latent compares the latter with PyTorch. */
#include "core/tensor/batch.h"
#include "core/tensor/dropout.h"
#include "core/tensor/gradient.h"
#include "core/tensor/mix.h"
#include "core/tensor/series.h"
#include "tests/support/support.h"

#define SEQUENCES 2
#define HEAD 8

/* `x` has two matrices of one shape, and then two rows. */
typedef PtTensor *(*Function)(PtTensor *const *x);

static PtTensor *dropped(PtTensor *const *x) {
  PtDropout dropout = {0.3F, 5};
  g_autoptr(PtTensor) offsets = pt_detach(x[2]);
  g_autoptr(PtTensor) a = pt_dropout(x[0], offsets, &dropout), b = pt_dropout_gelu(x[1], &dropout);
  return pt_dropout_norm(a, b, x[2], x[3], 0.1F, &dropout);
}

static PtTensor *attended(PtTensor *const *x) {
  return pt_dropout_attention(x[0], x[0], SEQUENCES, x[0]->columns / 3 / HEAD,
                              &(PtDropout){0.3F, 5});
}

static PtTensor *batch_normed(PtTensor *const *x) {
  g_autoptr(PtTensor) mean = pt_detach(x[2]), variance = pt_detach(x[3]);
  return pt_batch_norm(x[0], x[2], x[3], (PtRunningMoments){&mean, &variance}, TRUE);
}

static PtTensor *distances(PtTensor *const *x) {
  g_autoptr(PtTensor) squared = pt_mean_squared_error(x[0], x[1]),
                      absolute = pt_mean_absolute_error(x[0], x[1]);
  g_autoptr(PtTensor) cosine = pt_mean_cosine_distance(x[0], x[1]),
                      both = pt_add(squared, absolute, 1);
  return pt_add(both, cosine, 1);
}

static PtTensor *rescaled(PtTensor *const *x) {
  g_autoptr(PtTensor) own = pt_moments(x[0], 0.1F), other = pt_moments(x[1], 0.1F);
  g_autoptr(PtTensor) standard = pt_standardise(x[0], own),
                      moved = pt_destandardise(standard, other);
  return pt_turn(moved, SEQUENCES);
}

/* The result, and the gradients of a random combination of it. */
static GPtrArray *run(PtDevice *device, Function function, int rows, int columns) {
  PtTensor *x[4];
  for (int i = 0; i < 4; i++) {
    x[i] = test_random_tensor(device, i < 2 ? rows : 1, columns, i);
    x[i]->learns = TRUE;
  }
  GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)pt_tensor_unref);
  g_autoptr(PtTensor) y = function(x), target = test_random_tensor(device, y->rows, y->columns, 9);
  g_autoptr(PtTensor) loss = pt_mean_squared_error(y, target);
  g_autoptr(GHashTable) gradients = pt_gradients_new();
  pt_backward(loss, (float)rows * (float)columns, gradients);
  g_ptr_array_add(results, pt_detach(y));
  for (int i = 0; i < 4; i++) {
    if (g_hash_table_contains(gradients, x[i]))
      g_ptr_array_add(results, pt_tensor_ref(g_hash_table_lookup(gradients, x[i])));
    pt_tensor_unref(x[i]);
  }
  return results;
}

static void compare(PtDevice *device, PtDevice *cpu, Function function, int rows, int columns) {
  g_autoptr(GPtrArray) found = run(device, function, rows, columns),
                       wanted = run(cpu, function, rows, columns);
  g_assert_true(found->len == wanted->len && found->len > 1);
  for (guint i = 0; i < found->len; i++) {
    const PtTensor *tensor = wanted->pdata[i];
    g_autofree float *values = test_read(tensor);
    g_autofree double *expected = g_new0(double, (gsize)tensor->rows * tensor->columns);
    for (int j = 0; j < tensor->rows * tensor->columns; j++)
      expected[j] = values[j];
    test_assert_tensor(found->pdata[i], expected, 1e-4);
  }
}

static void match_a_cpu(gconstpointer target) {
  PtDevice *device = test_device(target);
  PtDevice *cpu = pt_device_open("cpu", pt_target_choose(NULL, TRUE, NULL)->name, NULL);
  if (!cpu || device->target->team == 1) {
    g_test_skip("there are not two kinds of kernel to compare");
    return;
  }
  static const Function functions[] = {dropped, batch_normed, distances, rescaled};
  static const int shapes[][2] = {{6, 67}, {70, 5}, {202, 131}};
  for (gsize s = 0; s < G_N_ELEMENTS(shapes) - test_is_simulated(); s++)
    for (gsize f = 0; f < G_N_ELEMENTS(functions); f++) {
      g_test_message("function %zu, shape %zu", f, s);
      compare(device, cpu, functions[f], shapes[s][0], shapes[s][1]);
    }
  compare(device, cpu, attended, SEQUENCES * (test_is_simulated() ? 17 : 37), 3 * 2 * HEAD);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("PYTHIA_TEST_KERNELS", "teams", FALSE);
  test_add_for_targets("/teams/match-a-cpu", match_a_cpu);
  return g_test_run();
}
