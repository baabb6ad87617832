/* Every target's products, at every precision and at ragged sizes, against plain loops. */
#include "core/tensor/linear.h"
#include "core/tensor/norm.h"
#include "tests/support/support.h"

#include <math.h>

typedef struct {
  int rows, inputs, outputs;
} Shape;

/* A simulator runs only the first few. */
static const Shape shapes[] = {{1, 1, 1},     {7, 33, 17},   {2, 272, 20},
                               {3, 7, 65},    {4, 64, 64},   {5, 48, 130},
                               {37, 768, 70}, {9, 1300, 33}, {301, 40, 200}};
#define SIMULATED_SHAPES 4

static const double tolerances[] = {2e-6, 6e-3, 3e-2};

typedef enum { PLAIN, NORMED, RELU, SPARSE } Kind;

static double expected_sum(Shape shape, Kind kind, const float *x, const float *w,
                           const float *gain) {
  double sum = 0, squares = 0;
  for (int k = 0; k < shape.inputs; k++) {
    sum += (double)x[k] * w[k] * (kind == NORMED ? gain[k] : 1);
    squares += (double)x[k] * x[k] / shape.inputs;
  }
  return kind == NORMED ? sum / sqrt(squares + 1e-3) : sum;
}

static void check(PtDevice *device, Shape shape, PtPrecision precision, Kind kind) {
  gsize size = (gsize)shape.rows * shape.outputs;
  g_test_message("%d x %d x %d, %s, kind %d", shape.rows, shape.inputs, shape.outputs,
                 pt_precision_name(precision), kind);
  g_autofree float *x = test_random((gsize)shape.rows * shape.inputs, 1);
  /* Sparse rows run from empty to full. */
  for (int i = 0, row = 0; kind == SPARSE && row < shape.rows; row++)
    for (int k = 0; k < shape.inputs; k++, i++)
      x[i] = MAX(x[i] + 1.1F - 0.55F * (float)(row % 5), 0);
  g_autoptr(PtTensor) input = pt_tensor_upload(device, x, shape.rows, shape.inputs);
  g_autoptr(PtTensor) values = test_random_tensor(device, shape.outputs, shape.inputs, 2);
  g_autoptr(PtTensor) bias = test_random_tensor(device, 1, shape.outputs, 3);
  g_autoptr(PtTensor) gain = test_random_tensor(device, 1, shape.inputs, 4);
  g_autoptr(PtTensor) residual = test_random_tensor(device, shape.rows, shape.outputs, 5);
  g_autoptr(PtWeight) weight =
      pt_weight_new(values, kind == NORMED ? NULL : bias, precision, kind == SPARSE);
  if (kind == NORMED)
    pt_tensor_replace(&input, pt_rms_norm(input, gain, 1e-3F, precision));
  g_autoptr(PtTensor) y =
      kind == RELU ? pt_linear_relu(input, weight) : pt_linear(input, weight, residual);

  g_autofree float *w = test_read(values), *b = test_read(bias), *g = test_read(gain);
  g_autofree float *r = test_read(residual), *found = test_read(y);
  g_autofree double *expected = g_new0(double, size);
  for (gsize i = 0; i < size; i++) {
    gsize row = i / shape.outputs, output = i % shape.outputs;
    double sum = expected_sum(shape, kind, x + row * shape.inputs, w + output * shape.inputs, g);
    sum += kind == NORMED ? 0 : b[output];
    expected[i] = kind == RELU ? MAX(sum, 0) : sum + r[i];
  }
  test_assert_close(found, expected, size, tolerances[precision]);
}

static void matches_plain_loops(gconstpointer target) {
  PtDevice *device = test_device(target);
  PtPrecision last = device->target->clblast ? PT_PRECISION_F32 : PT_PRECISION_INT8;
  for (gsize i = 0; i < (test_is_simulated() ? SIMULATED_SHAPES : G_N_ELEMENTS(shapes)); i++)
    for (PtPrecision precision = PT_PRECISION_F32; precision <= last; precision++)
      for (Kind kind = PLAIN; kind <= SPARSE; kind++)
        check(device, shapes[i], precision, kind);
}

/* With a neighbour that is huge, infinite or NaN, a row's result keeps every bit. */
static void keeps_rows_apart(void) {
  enum { ROWS = 4, INPUTS = 40, OUTPUTS = 9 };
  PtDevice *device = test_device(NULL);
  g_autofree float *x = test_random((gsize)ROWS * INPUTS, 1);
  for (int i = 0; i < ROWS * INPUTS; i++)
    x[i] = i % INPUTS == 0 && i > 0 ? (float[]){0, 1e30F, INFINITY, NAN}[i / INPUTS] : MAX(x[i], 0);
  g_autoptr(PtTensor) alone = pt_tensor_upload(device, x, 1, INPUTS);
  g_autoptr(PtTensor) together = pt_tensor_upload(device, x, ROWS, INPUTS);
  g_autoptr(PtTensor) values = test_random_tensor(device, OUTPUTS, INPUTS, 2);
  for (int variant = device->target->clblast ? 2 : 0; variant < 6; variant++) {
    g_autoptr(PtWeight) weight = pt_weight_new(values, NULL, variant / 2, variant % 2);
    g_autoptr(PtTensor) one = pt_linear(alone, weight, NULL);
    g_autoptr(PtTensor) all = pt_linear(together, weight, NULL);
    g_autofree float *first = test_read(one), *second = test_read(all);
    g_assert_cmpmem(first, OUTPUTS * sizeof(float), second, OUTPUTS * sizeof(float));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  test_add_for_targets("/linear/matches-plain-loops", matches_plain_loops);
  g_test_add_func("/linear/keeps-rows-apart", keeps_rows_apart);
  return g_test_run();
}
