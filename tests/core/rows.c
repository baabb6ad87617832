/* The kernels that give a row to a team, against plain loops, at widths on both sides of a span and
 * of a team. gradient.c checks their gradients. */
#include "core/tensor/rows.h"
#include "core/tensor/loss.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "tests/support/support.h"

#include <math.h>

#define EPSILON 0.01F

typedef struct {
  int rows, width;
} Shape;

/* A simulator runs only the first few. */
static const Shape shapes[] = {{1, 1}, {3, 17}, {2, 131}, {66, 3}, {17, 64}, {33, 770}, {4100, 5}};
#define SIMULATED_SHAPES 4

/* Two matrices of one shape, a row and a column, each with its values. */
typedef struct {
  int rows, width;
  const PtTensor *a, *b, *row, *column;
  const float *x, *t, *gain, *truth;
} Inputs;

static double mean_of(const float *values, int width, int power) {
  double sum = 0;
  for (int i = 0; i < width; i++)
    sum += pow(values[i], power);
  return sum / width;
}

/* Checks `y`, which it takes. */
static void assert_result(PtTensor *y, const double *expected) {
  test_assert_tensor(y, expected, 1e-5);
  pt_tensor_unref(y);
}

static void check_norm(const Inputs *in, gboolean centre, double *expected) {
  for (gsize row = 0; row < (gsize)in->rows; row++) {
    const float *x = in->x + row * in->width;
    double mean = centre ? mean_of(x, in->width, 1) : 0;
    double deviation = sqrt(mean_of(x, in->width, 2) - mean * mean + EPSILON);
    for (int i = 0; i < in->width; i++)
      expected[row * in->width + i] = ((x[i] - mean) / deviation + centre) * in->gain[i];
  }
  assert_result(centre ? pt_layer_norm(in->a, in->row, in->row, EPSILON)
                       : pt_rms_norm(in->a, in->row, EPSILON),
                expected);
}

static void check_sums(const Inputs *in, double *expected) {
  int size = in->rows * in->width;
  for (int i = 0; i < size; i++)
    expected[i] = in->x[i] - 2.0 * in->t[i];
  assert_result(pt_add(in->a, in->b, -2), expected);

  g_autoptr(GArray) terms = pt_terms_new();
  for (int row = 0; row < in->rows; row++)
    pt_terms_add(terms, row / 2, row, in->truth[row]);
  for (int i = 0; i < size; i++) {
    expected[i] = in->t[i];
    expected[i / in->width / 2 * in->width + i % in->width] +=
        (double)in->truth[i / in->width] * in->x[i];
  }
  assert_result(pt_mix(in->a, terms, in->rows, in->b), expected);

  memset(expected, 0, size * sizeof(double));
  assert_result(pt_tensor_zeros(pt_tensor_device(in->a), in->rows, in->width), expected);
  for (int i = 0; i < size; i++)
    expected[i % in->width] += (double)in->x[i] * in->t[i];
  assert_result(pt_sum_rows(in->a, in->b), expected);
}

static void check_moves(const Inputs *in, double *expected) {
  g_autoptr(GArray) indices = pt_indices_new();
  for (int row = 0; row < in->rows; row++)
    pt_indices_add(indices, row % 2 ? PT_OTHER_ROW(0) : in->rows - 1 - row);
  for (int i = 0; i < in->rows * in->width; i++) {
    int index = g_array_index(indices, int, i / in->width);
    expected[i] = index < 0 ? in->gain[i % in->width] : in->x[index * in->width + i % in->width];
  }
  assert_result(pt_gather(in->a, in->row, indices), expected);

  for (int i = 0; i < in->rows * in->width; i++)
    expected[i % in->width * in->rows + i / in->width] = in->x[i];
  assert_result(pt_transpose(in->a), expected);
}

enum { DIRECTION, SCALE, PINBALL, CHOICE, LOSSES };

static double expected_loss(const Inputs *in, int loss, gsize row) {
  const float *x = in->x + row * in->width, *t = in->t + row * in->width;
  double power = mean_of(x, in->width, 2), target_power = mean_of(t, in->width, 2);
  double direction = 0, pinball = 0, all = 0, fitting = 0;
  for (int i = 0; i < in->width; i++) {
    double score = x[i], miss = in->truth[row] - score;
    direction += fabs(score / sqrt(power) - t[i] / sqrt(target_power)) / pow(in->width, 1.5);
    pinball += MAX(in->gain[i] * miss, (in->gain[i] - 1) * miss);
    all += exp(score);
    fitting += exp(score + t[i]);
  }
  double gap = fabs(log(power / target_power) / 2);
  return (double[]){direction, gap < 1 ? gap * gap / 2 : gap - 0.5, pinball,
                    log(all / fitting)}[loss];
}

static void check_losses(const Inputs *in, double *expected) {
  PtTensor *found[] = {pt_direction_error(in->a, in->b), pt_scale_error(in->a, in->b),
                       pt_pinball(in->a, in->column, in->row), pt_choice_error(in->a, in->b)};
  for (int loss = 0; loss < LOSSES; loss++) {
    for (int row = 0; row < in->rows; row++)
      expected[row] = expected_loss(in, loss, row);
    test_assert_tensor(found[loss], expected, 2e-4);
    pt_tensor_unref(found[loss]);
  }
}

static void match_plain_loops(gconstpointer target) {
  PtDevice *device = test_device(target);
  for (gsize s = 0; s < (test_is_simulated() ? SIMULATED_SHAPES : G_N_ELEMENTS(shapes)); s++) {
    int rows = shapes[s].rows, width = shapes[s].width;
    g_test_message("%d x %d", rows, width);
    g_autoptr(PtTensor) a = test_random_tensor(device, rows, width, 1);
    g_autoptr(PtTensor) b = test_random_tensor(device, rows, width, 2);
    g_autoptr(PtTensor) row = test_random_tensor(device, 1, width, 3);
    g_autoptr(PtTensor) column = test_random_tensor(device, rows, 1, 4);
    g_autofree float *x = test_read(a), *t = test_read(b), *gain = test_read(row),
                     *truth = test_read(column);
    g_autofree double *expected = g_new0(double, (gsize)rows *width);
    Inputs in = {rows, width, a, b, row, column, x, t, gain, truth};
    check_norm(&in, FALSE, expected);
    check_norm(&in, TRUE, expected);
    check_sums(&in, expected);
    check_moves(&in, expected);
    check_losses(&in, expected);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("PYTHIA_TEST_KERNELS", "avx2,teams", FALSE);
  test_add_for_targets("/rows/match-plain-loops", match_plain_loops);
  return g_test_run();
}
