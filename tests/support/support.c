#include "tests/support/support.h"

#include "core/tensor/gradient.h"

#include <math.h>

PtDevice *test_device(const char *target) {
  g_autoptr(GError) error = NULL;
  PtDevice *device = pt_device_open(NULL, target, &error);
  g_assert_no_error(error);
  return device;
}

void test_add_for_targets(const char *path, GTestDataFunc test) {
  g_auto(GStrv) allowed = pt_split_list(g_getenv("PYTHIA_TEST_KERNELS"));
  for (const PtTarget *target = pt_targets; target->name; target++) {
    g_autofree char *full = g_strconcat(path, "/", target->name, NULL);
    if (pt_target_is_supported(target) &&
        (!allowed[0] || g_strv_contains((const char *const *)allowed, target->name)))
      g_test_add_data_func(full, target->name, test);
  }
}

gboolean test_is_simulated(void) {
  return g_str_equal(test_device(NULL)->info->platform, "Oclgrind");
}

float *test_random(gsize count, guint seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  float *values = g_new0(float, count);
  for (gsize i = 0; i < count; i++)
    values[i] = (float)g_rand_double_range(random, -1, 1);
  return values;
}

PtTensor *test_random_tensor(PtDevice *device, int rows, int columns, guint seed) {
  g_autofree float *values = test_random((gsize)rows * columns, seed);
  return pt_tensor_upload(device, values, rows, columns);
}

float *test_read(const PtTensor *tensor) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GBytes) bytes = pt_tensor_read(tensor, &error);
  g_assert_no_error(error);
  return g_memdup2(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void test_assert_close(const float *found, const double *expected, gsize count, double tolerance) {
  double largest = 1e-3;
  for (gsize i = 0; i < count; i++)
    largest = MAX(largest, fabs(expected[i]));
  for (gsize i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon(found[i], expected[i], tolerance * largest);
}

void test_assert_tensor(const PtTensor *found, const double *expected, double tolerance) {
  g_autofree float *values = test_read(found);
  test_assert_close(values, expected, (gsize)found->rows * found->columns, tolerance);
}

void test_assert_gradients(const PtTensor *y, const PtTensor *dy, const double *const *expected,
                           double tolerance) {
  PtTensor *d[PT_MAX_INPUTS] = {0};
  y->node->backward(y, dy, d);
  for (int i = 0; i < PT_MAX_INPUTS; i++) {
    if (expected[i])
      test_assert_tensor(d[i], expected[i], tolerance);
    pt_tensor_unref(d[i]);
  }
}
