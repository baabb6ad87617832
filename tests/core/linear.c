/* Every target's products, at every precision and at ragged sizes, against plain loops. */
#include "core/tensor/linear.h"

#include "tests/support/support.h"

#include <math.h>

typedef struct {
  int rows, inputs, outputs;
} Shape;

/* A simulator runs only the first few. */
static const Shape shapes[] = {{1, 1, 1},      {7, 33, 17},   {2, 272, 20},  {3, 7, 65},
                               {4, 64, 64},    {5, 48, 130},  {37, 768, 70}, {9, 1300, 33},
                               {301, 40, 200}, {13, 340, 530}};
#define SIMULATED_SHAPES 4

static const double tolerances[] = {2e-6, 6e-3, 3e-2};

/* PRUNED is NORMED, with a weight that lacks every third channel. */
typedef enum { PLAIN, NORMED, PRUNED, RELU, SPARSE } Kind;

static gboolean is_pruned(Kind kind, int channel) {
  return kind == PRUNED && channel % 3 == 1;
}

static double expected_sum(Shape shape, Kind kind, const float *x, const float *w,
                           const float *gain) {
  double sum = 0, squares = 0;
  for (int k = 0; k < shape.inputs; k++) {
    double value = kind == SPARSE ? MAX(x[k], 0) : x[k];
    sum += is_pruned(kind, k) ? 0 : value * *w++ * (gain ? gain[k] : 1);
    squares += value * value / shape.inputs;
  }
  return gain ? sum / sqrt(squares + 1e-3) : sum;
}

/* relu(x) W^T + bias + residual, for a sparse weight. */
static PtTensor *through_relu(const PtTensor *x, const PtWeight *weight, const PtTensor *residual) {
  g_autofree float *ones = g_new0(float, (gsize)x->columns * x->columns);
  for (gsize i = 0; i < (gsize)x->columns; i++)
    ones[i * x->columns + i] = 1;
  g_autoptr(PtTensor) values = pt_tensor_upload(pt_tensor_device(x), ones, x->columns, x->columns);
  g_autoptr(PtWeight) identity = pt_weight_new(values, NULL, PT_PRECISION_F32, FALSE);
  return pt_linear_rectified(x, identity, weight, residual);
}

static void check(PtDevice *device, Shape shape, PtPrecision precision, Kind kind) {
  gsize size = (gsize)shape.rows * shape.outputs;
  g_test_message("%d x %d x %d, %s, kind %d", shape.rows, shape.inputs, shape.outputs,
                 pt_precision_name(precision), kind);
  g_autofree float *x = test_random((gsize)shape.rows * shape.inputs, 1);
  /* Sparse rows run from empty to full. */
  for (int i = 0; kind == SPARSE && i < shape.rows * shape.inputs; i++)
    x[i] += 1.1F - 0.55F * (float)(int)(i / shape.inputs % 5);
  g_autofree float *gain = kind == NORMED || kind == PRUNED ? test_random(shape.inputs, 4) : NULL;
  int kept = shape.inputs;
  for (int k = 0; gain && k < shape.inputs; k++) {
    gain[k] = is_pruned(kind, k) ? 0 : gain[k];
    kept -= is_pruned(kind, k);
  }
  g_autoptr(PtTensor) input = pt_tensor_upload(device, x, shape.rows, shape.inputs);
  g_autoptr(PtTensor) values = test_random_tensor(device, shape.outputs, kept, 2);
  g_autoptr(PtTensor) bias = test_random_tensor(device, 1, shape.outputs, 3);
  g_autoptr(PtTensor) residual = test_random_tensor(device, shape.rows, shape.outputs, 5);
  g_autoptr(PtWeight) weight = pt_weight_new(values, gain ? NULL : bias, precision, kind == SPARSE);
  weight->gain = gain ? pt_tensor_upload(device, gain, 1, shape.inputs) : NULL;
  weight->epsilon = 1e-3F;
  g_autoptr(PtTensor) y = kind == RELU     ? pt_linear_activated(input, weight, PT_ACTIVATION_RELU)
                          : kind == SPARSE ? through_relu(input, weight, residual)
                                           : pt_linear(input, weight, residual);

  g_autofree float *w = test_read(values), *b = test_read(bias);
  g_autofree float *r = test_read(residual), *found = test_read(y);
  g_autofree double *expected = g_new0(double, size);
  for (gsize i = 0; i < size; i++) {
    gsize row = i / shape.outputs, output = i % shape.outputs;
    double sum = expected_sum(shape, kind, x + row * shape.inputs, w + output * kept, gain);
    sum += gain ? 0 : b[output];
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
        if (kind != PRUNED || device->target->team == 1)
          check(device, shapes[i], precision, kind);
}

/* Int8 turns both sides by the same Hadamard block, which makes a spike flat. Every product in a
 * sum is then as large as it can be, and has one sign. */
static void holds_the_largest_sums(gconstpointer target) {
  enum { INPUTS = 256 };
  PtDevice *device = test_device(target);
  for (int power = -8; !device->target->clblast && power <= 8; power += 8) {
    float spikes[2][INPUTS] = {{powf(10, (float)power)}, {-powf(10, (float)power)}};
    double square = pow(100, power), expected[] = {square, -square, -square, square};
    g_autoptr(PtTensor) x = pt_tensor_upload(device, spikes[0], 2, INPUTS);
    g_autoptr(PtWeight) weight = pt_weight_new(x, NULL, PT_PRECISION_INT8, FALSE);
    g_autoptr(PtTensor) y = pt_linear(x, weight, NULL);
    g_autofree float *found = test_read(y);
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
      g_assert_cmpfloat_with_epsilon(found[i], expected[i], 3e-2 * square);
  }
}

/* With a neighbour that is huge, infinite or NaN, a row's result keeps every bit. */
static void keeps_rows_apart(void) {
  enum { ROWS = 200, INPUTS = 300, OUTPUTS = 9 };
  if (test_is_simulated()) {
    g_test_skip("too slow to simulate");
    return;
  }
  PtDevice *device = test_device(NULL);
  g_autofree float *x = test_random((gsize)ROWS * INPUTS, 1);
  for (int i = 0; i < ROWS * INPUTS; i++)
    x[i] = i % INPUTS == 0 && i > 0 ? (float[]){0, 1e30F, INFINITY, NAN}[i / INPUTS % 4] : x[i];
  g_autoptr(PtTensor) alone = pt_tensor_upload(device, x, 1, INPUTS);
  g_autoptr(PtTensor) together = pt_tensor_upload(device, x, ROWS, INPUTS);
  g_autoptr(PtTensor) values = test_random_tensor(device, OUTPUTS, INPUTS, 2);
  for (int variant = device->target->clblast ? 2 : 0; variant < 6; variant++) {
    g_autoptr(PtWeight) weight = pt_weight_new(values, NULL, variant / 2, variant % 2);
    g_autoptr(PtTensor) one = (variant % 2 ? through_relu : pt_linear)(alone, weight, NULL);
    g_autoptr(PtTensor) all = (variant % 2 ? through_relu : pt_linear)(together, weight, NULL);
    g_autofree float *first = test_read(one), *second = test_read(all);
    g_assert_cmpmem(first, OUTPUTS * sizeof(float), second, OUTPUTS * sizeof(float));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  test_add_for_targets("/linear/matches-plain-loops", matches_plain_loops);
  test_add_for_targets("/linear/holds-the-largest-sums", holds_the_largest_sums);
  g_test_add_func("/linear/keeps-rows-apart", keeps_rows_apart);
  return g_test_run();
}
