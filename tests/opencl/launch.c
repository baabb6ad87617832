/* Buffers, the pool, and how failures travel. */
#include "opencl/launch.h"
#include "core/tensor/rows.h"
#include "tests/support/support.h"

static void failure_reaches_the_read(void) {
  PtDevice *device = test_device(NULL);
  g_autoptr(PtTensor) broken = pt_tensor_new(device, 2, 3);
  PT_LAUNCH(((PtKernel){.file = "rows.cl", .name = "absent"}), 1, 1, broken->buffer, PT_INT(0));
  g_autoptr(PtTensor) derived = pt_transpose(broken);
  g_autoptr(GError) error = NULL;
  g_assert_null(pt_tensor_read(derived, &error));
  g_assert_error(error, PT_CL_ERROR, CL_INVALID_KERNEL_NAME);

  g_autoptr(PtTensor) sound = test_random_tensor(device, 2, 3, 1);
  g_autoptr(PtTensor) transposed = pt_transpose(sound);
  g_autofree float *before = test_read(sound), *after = test_read(transposed);
  g_assert_cmpfloat(before[1], ==, after[2]);
}

static void too_much_memory_is_an_error(void) {
  g_autoptr(PtBuffer) buffer = pt_buffer_new(test_device(NULL), (gsize)1 << 50);
  g_assert_false(pt_buffer_check(buffer, NULL));
}

static void devices_do_not_mix(void) {
  g_autoptr(PtTensor) here = test_random_tensor(test_device("plain"), 1, 3, 1);
  g_autoptr(PtTensor) there = test_random_tensor(test_device("clblast"), 1, 3, 1);
  g_autoptr(PtTensor) both = pt_concatenate(here, there);
  g_assert_error(both->buffer->error, PT_CL_ERROR, CL_INVALID_CONTEXT);
}

static void ranks_take_like_devices_in_turn(void) {
  const GPtrArray *devices = pt_device_list(NULL);
  g_setenv("OMPI_COMM_WORLD_LOCAL_RANK", "3", TRUE);
  const PtDeviceInfo *any = pt_device_open("cpu", NULL, NULL)->info;
  const PtDeviceInfo *named = pt_device_open("0", NULL, NULL)->info;
  g_unsetenv("OMPI_COMM_WORLD_LOCAL_RANK");
  g_assert_true(any != pt_device_open("cpu", NULL, NULL)->info);
  g_assert_true(named == devices->pdata[0]);
}

static void pool_reuses_memory_within_its_limit(void) {
  PtDevice *device = test_device(NULL);
  if (!device->pooling) {
    g_test_skip("the pool is turned off");
    return;
  }
  PtBuffer *first = pt_buffer_new(device, 100000);
  cl_mem memory = first->memory;
  pt_buffer_unref(first);
  g_autoptr(PtBuffer) second = pt_buffer_new(device, 100001);
  g_assert_true(second->memory == memory);
  for (gsize size = 1 << 20; size < device->pool_limit; size += size / 4) {
    pt_buffer_unref(pt_buffer_new(device, size));
    g_assert_cmpuint(device->pool_bytes, <=, device->pool_limit);
  }
}

/* No sanitizer sees inside the driver's kernels, so a pooled buffer's slack is the guard band. */
static void kernels_write_only_their_output(gconstpointer target) {
  enum { FILL = 0x5a, CAPACITY = 4096, ROWS = 7, WIDTH = 33, OUTPUTS = 19 };
  PtDevice *device = test_device(target);
  g_autoptr(PtTensor) x = test_random_tensor(device, ROWS, WIDTH, 1);
  g_autoptr(PtTensor) w = test_random_tensor(device, WIDTH, WIDTH, 2);
  for (int variant = 0; variant < (device->target->clblast ? 1 : 6); variant++) {
    PtMatrix matrix = {OUTPUTS, WIDTH, variant / 2, .sparse = variant % 2};
    PtMatrix hidden = {WIDTH, WIDTH, .precision = matrix.precision};
    pt_matrix_pack(&matrix, w->buffer);
    pt_matrix_pack(&hidden, w->buffer);

    /* Whichever of these the product takes for y. */
    PtBuffer *filled[4];
    for (gsize i = 0; i < G_N_ELEMENTS(filled); i++) {
      filled[i] = pt_buffer_new(device, 1);
      clEnqueueFillBuffer(device->queue, filled[i]->memory, &(char){FILL}, 1, 0, CAPACITY, 0, NULL,
                          NULL);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(filled); i++)
      pt_buffer_unref(filled[i]);
    PtRows rows = {x->buffer, ROWS, WIDTH, NULL, 0};
    g_autoptr(PtBuffer) y =
        matrix.sparse ? pt_product_rectified(rows, &hidden, NULL, &matrix, (PtEpilogue){0})
                      : pt_product(rows, &matrix, (PtEpilogue){0});
    pt_buffer_unref(matrix.packed);
    pt_buffer_unref(hidden.packed);

    char all[CAPACITY] = {0};
    pt_device_finish(device);
    clEnqueueReadBuffer(device->queue, y->memory, CL_TRUE, 0, CAPACITY, all, 0, NULL, NULL);
    for (gsize i = y->size; i < CAPACITY; i++)
      g_assert_cmpint(all[i], ==, FILL);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("POCL_DEVICES", "pthread pthread", TRUE);
  g_test_add_func("/launch/ranks-take-like-devices-in-turn", ranks_take_like_devices_in_turn);
  g_test_add_func("/launch/failure-reaches-the-read", failure_reaches_the_read);
  g_test_add_func("/launch/too-much-memory-is-an-error", too_much_memory_is_an_error);
  g_test_add_func("/launch/devices-do-not-mix", devices_do_not_mix);
  g_test_add_func("/launch/pool-reuses-memory-within-its-limit",
                  pool_reuses_memory_within_its_limit);
  test_add_for_targets("/launch/kernels-write-only-their-output", kernels_write_only_their_output);
  return g_test_run();
}
