/* What the C tests share. */
#pragma once

#include "core/tensor/tensor.h"

/* The default device with the named kernels, or with its own for NULL. */
PtDevice *test_device(const char *target);

/* Adds `test` once for each target that this machine has and $PYTHIA_TEST_KERNELS, a list, allows.
 * The test gets the target's name. */
void test_add_for_targets(const char *path, GTestDataFunc test);

/* Whether kernels run on a simulator, and so must be small. */
gboolean test_is_simulated(void);

/* Uniform in [-1, 1], the same for the same seed. */
float *test_random(gsize count, guint seed);
PtTensor *test_random_tensor(PtDevice *device, int rows, int columns, guint seed);

float *test_read(const PtTensor *tensor);

/* Fails unless every value is within `tolerance` times the largest expected one. */
void test_assert_close(const float *found, const double *expected, gsize count, double tolerance);
void test_assert_tensor(const PtTensor *found, const double *expected, double tolerance);

/* The same for the gradients that `dy` gives the inputs of the operation that made `y`. `expected`
 * has PT_MAX_INPUTS entries, of which any may be NULL. */
void test_assert_gradients(const PtTensor *y, const PtTensor *dy, const double *const *expected,
                           double tolerance);
