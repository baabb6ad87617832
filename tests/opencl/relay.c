/* Products give the same bits in a relay, whoever does which task, as each does alone. */
#include "core/tensor/linear.h"

#include "tests/support/support.h"

enum { WIDTH = 400, HIDDEN = 700, LAYERS = 5, REPEATS = 10 };

typedef struct {
  PtWeight *square, *hidden, *output;
} Layer;

static PtWeight *weight_new(PtDevice *device, int outputs, int inputs, PtPrecision precision) {
  gboolean sparse = inputs == HIDDEN;
  g_autoptr(PtTensor) values = test_random_tensor(device, outputs, inputs, outputs + 2 * inputs);
  PtWeight *weight = pt_weight_new(values, NULL, precision, sparse);
  weight->gain = sparse ? NULL : test_random_tensor(device, 1, inputs, 3);
  return weight;
}

static float *run_layers(const Layer *layer, const PtTensor *input, gboolean apart) {
  g_autoptr(PtTensor) x = pt_tensor_ref(input);
  for (int i = 0; i < 2 * LAYERS; i++) {
    pt_tensor_replace(&x, i % 2 ? pt_linear_rectified(x, layer->hidden, layer->output, x)
                                : pt_linear(x, layer->square, x));
    if (apart)
      pt_device_finish(pt_tensor_device(x));
  }
  return test_read(x);
}

static void matches_separate_launches(gconstpointer data) {
  int rows = GPOINTER_TO_INT(data);
  PtDevice *device = test_device(NULL);
  g_autoptr(PtTensor) x = test_random_tensor(device, rows, WIDTH, 1);
  for (PtPrecision precision = PT_PRECISION_F32; precision <= PT_PRECISION_INT8; precision++) {
    g_autoptr(PtWeight) square = weight_new(device, WIDTH, WIDTH, precision);
    g_autoptr(PtWeight) hidden = weight_new(device, HIDDEN, WIDTH, precision);
    g_autoptr(PtWeight) output = weight_new(device, WIDTH, HIDDEN, precision);
    Layer layer = {square, hidden, output};
    g_autofree float *expected = run_layers(&layer, x, TRUE);
    for (int i = 0; i < REPEATS; i++) {
      g_autofree float *found = run_layers(&layer, x, FALSE);
      g_assert_cmpmem(found, x->buffer->size, expected, x->buffer->size);
    }
  }
}

/* The bias is row 0 of the first product, which another block of rows must not read too early. */
static void waits_for_a_whole_output(void) {
  enum { ROWS = 600 };
  PtDevice *device = test_device(NULL);
  g_autoptr(PtTensor) x = test_random_tensor(device, ROWS, WIDTH, 1);
  g_autoptr(PtWeight) weight = weight_new(device, WIDTH, WIDTH, PT_PRECISION_F32);
  g_autoptr(PtTensor) first = pt_linear(x, weight, NULL);
  weight->bias = pt_tensor_ref(first);
  g_autoptr(PtTensor) second = pt_linear(x, weight, NULL);
  g_autofree float *plain = test_read(first), *biased = test_read(second);
  for (int i = 0; i < ROWS * WIDTH; i++)
    g_assert_cmpfloat(biased[i], ==, plain[i] + plain[i % WIDTH]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  /* More threads than most machines that run this have cores, so that some lose theirs. */
  g_setenv("POCL_MAX_PTHREAD_COUNT", "3", TRUE);
  g_test_add_data_func("/relay/few-rows", GINT_TO_POINTER(13), matches_separate_launches);
  g_test_add_data_func("/relay/crews", GINT_TO_POINTER(100), matches_separate_launches);
  g_test_add_data_func("/relay/many-blocks", GINT_TO_POINTER(601), matches_separate_launches);
  g_test_add_func("/relay/waits-for-a-whole-output", waits_for_a_whole_output);
  return g_test_run();
}
