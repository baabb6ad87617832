/* Every operation's gradient against central differences, at awkward sizes. tests/training compares
 * whole models with PyTorch; this also runs under Oclgrind and for each target. */
#include "core/tensor/gradient.h"
#include "core/model/scope.h"
#include "core/tensor/fan.h"
#include "core/tensor/loss.h"
#include "core/tensor/mix.h"
#include "core/tensor/rows.h"
#include "core/tensor/turning.h"
#include "core/train/optimiser.h"
#include "tests/support/support.h"

#include <math.h>

#define STEP 2e-3F

/* A function of two tensors of one shape. */
typedef PtTensor *(*Function)(PtTensor *a, PtTensor *b, PtPrecision precision);

static PtTensor *row_of(const PtTensor *x) {
  g_autoptr(GArray) first = pt_indices_new();
  pt_indices_add(first, 0);
  return pt_gather(x, NULL, first);
}

static PtTensor *product(PtTensor *a, PtTensor *b, PtPrecision precision) {
  g_autoptr(PtWeight) weight = pt_weight_follow((PtTensor *[]){b, a}, 2, NULL, precision);
  g_autoptr(PtTensor) y = pt_linear(a, weight, NULL);
  g_autoptr(PtTensor) bias = row_of(y);
  g_autoptr(PtWeight) biased = pt_weight_follow((PtTensor *[]){a, b}, 2, bias, precision);
  return pt_linear(b, biased, y);
}

static PtTensor *activations(PtTensor *a, PtTensor *b, PtPrecision precision) {
  g_autoptr(PtWeight) weight = pt_weight_follow(&b, 1, NULL, precision);
  PtTensor *sum = NULL;
  for (PtActivation activation = PT_ACTIVATION_RELU; activation <= PT_ACTIVATION_SILU;
       activation++) {
    g_autoptr(PtTensor) y = pt_linear_activated(a, weight, activation);
    pt_tensor_replace(&sum, pt_add(sum, y, 0.5F + (float)activation));
  }
  return sum;
}

static PtTensor *norms(PtTensor *a, PtTensor *b, G_GNUC_UNUSED PtPrecision precision) {
  g_autoptr(PtTensor) gain = row_of(b), bias = row_of(a);
  g_autoptr(PtTensor) y = pt_layer_norm(a, gain, bias, 0.1F);
  return pt_rms_norm(y, gain, 0.1F);
}

static PtTensor *attention(PtTensor *a, PtTensor *b, PtPrecision precision) {
  PtDevice *device = pt_tensor_device(a);
  g_autoptr(PtTensor) values = test_random_tensor(device, 36, a->columns, 7);
  g_autoptr(PtWeight) weight = pt_weight_follow(&values, 1, NULL, precision);
  g_autoptr(PtTensor) both = pt_concatenate(a, b);
  g_autoptr(PtTensor) fused = pt_linear(both, weight, NULL);
  g_autoptr(PtTensor) rotary = pt_rotary_table(device, both->rows, 6, 10);
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  g_autofree PtMember *members = g_new0(PtMember, both->rows);
  for (int i = 0; i < both->rows; i++)
    members[i] = (PtMember){i, i};
  pt_attention_plan_add(plan, members, both->rows, members, both->rows);
  pt_attention_plan_finish(plan, device);
  g_autoptr(PtTensor) own = pt_attention(fused, fused, (PtHeads){2, 6, 0.2F}, plan, rotary);
  return pt_attention(own, fused, (PtHeads){2, 6, 0.2F}, plan, NULL);
}

static PtTensor *project(const PtTensor *x, int outputs, guint seed) {
  g_autoptr(PtTensor) values = test_random_tensor(pt_tensor_device(x), outputs, x->columns, seed);
  g_autoptr(PtWeight) weight = pt_weight_follow(&values, 1, NULL, PT_PRECISION_F32);
  return pt_linear(x, weight, NULL);
}

/* `b` reaches the result only through gains and phases. The second series has no tokens. */
static PtTensor *turning(PtTensor *a, PtTensor *b, G_GNUC_UNUSED PtPrecision precision) {
  PtDevice *device = pt_tensor_device(a);
  g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(PtTokenRun));
  g_autoptr(GArray) distances = pt_indices_new();
  GArray *list = pt_turn_list_new();
  g_array_append_vals(runs, (PtTokenRun[]){{0, b->rows}, {0, 0}}, 2);
  for (int i = 0; i < a->rows; i++) {
    pt_indices_add(distances, i % 3);
    g_array_append_vals(list, &(PtTurn){i % 2, (float)(1 - i % 3), 0.7F}, 1);
  }
  g_auto(PtTurns) turns = pt_turns_upload(device, list);
  g_autoptr(PtTensor) row = row_of(b), signals = project(b, 2, 11), x = project(a, 36, 12);
  g_autoptr(PtTensor) rotary = pt_rotary_table(device, 3, 6, 2);
  g_autoptr(PtTensor) phases = pt_phases(signals, rotary, runs, distances);
  PtHeadNorm norm = {project(row, 6, 13), project(row, 6, 14), project(row, 2, 15), 0.1F};
  pt_tensor_replace(
      &x, pt_turn_heads(x, (PtHeads){2, 6, 1}, &(PtTurning){&norm, phases, TRUE, &turns, &turns}));
  pt_head_norm_clear(&norm);
  g_autoptr(PtTensor) gaps = test_random_tensor(device, 1, 4, 16);
  return pt_fan_out(x, gaps, 1);
}

static PtTensor *losses(PtTensor *a, G_GNUC_UNUSED PtTensor *b,
                        G_GNUC_UNUSED PtPrecision precision) {
  PtDevice *device = pt_tensor_device(a);
  g_autoptr(PtTensor) t = test_random_tensor(device, a->rows, a->columns, 8);
  g_autoptr(PtTensor) truth = test_random_tensor(device, a->rows, 1, 9);
  g_autoptr(PtTensor) levels = test_random_tensor(device, 1, a->columns, 10);
  g_autoptr(PtTensor) direction = pt_direction_error(a, t), scale = pt_scale_error(a, t);
  g_autoptr(PtTensor) reference = pt_direction_error(t, levels->rows == t->rows ? levels : t);
  g_autoptr(PtTensor) penalty = pt_reference_penalty(direction, reference, a->rows > 7);
  g_autoptr(PtTensor) pinball = pt_pinball(a, truth, levels), sum = pt_add(penalty, scale, 1);
  g_autoptr(PtTensor) choice = pt_choice_error(a, t), rest = pt_add(choice, pinball, 0.1F);
  return pt_add(sum, rest, 1);
}

/* A fixed random combination of all of y. */
static PtTensor *reduce(const PtTensor *y) {
  g_autofree float *weights = test_random(y->rows, 3);
  g_autoptr(GArray) terms = pt_terms_new();
  for (int row = 0; row < y->rows; row++)
    pt_terms_add(terms, 0, row, weights[row]);
  g_autoptr(PtTensor) row = pt_mix(y, terms, 1, NULL);
  g_autoptr(PtTensor) values = test_random_tensor(pt_tensor_device(y), 1, y->columns, 4);
  g_autoptr(PtWeight) weight = pt_weight_follow(&values, 1, NULL, PT_PRECISION_F32);
  return pt_linear(row, weight, NULL);
}

static double value_at(Function function, PtTensor *const *x, PtTensor *const *direction,
                       float step) {
  g_autoptr(PtTensor) a = pt_add(x[0], direction[0], step), b = pt_add(x[1], direction[1], step);
  g_autoptr(PtTensor) y = function(a, b, PT_PRECISION_F32), loss = reduce(y);
  g_autofree float *value = test_read(loss);
  return value[0];
}

/* Along the gradient itself, the slope is its squared length. */
static void check(PtDevice *device, Function function, int rows, int columns,
                  PtPrecision precision) {
  g_autoptr(PtTensor) a = test_random_tensor(device, rows, columns, 1),
                      b = test_random_tensor(device, rows, columns, 2);
  a->learns = b->learns = TRUE;
  g_autoptr(PtTensor) y = function(a, b, precision), loss = reduce(y);
  g_autoptr(GHashTable) gradients = pt_gradients_new();
  pt_backward(loss, 1, gradients);
  PtTensor *x[] = {a, b};
  for (int input = 0; input < 2; input++) {
    PtTensor *direction[2] = {NULL, NULL};
    direction[input] = g_hash_table_lookup(gradients, x[input]);
    g_assert_true(direction[input] || (input == 1 && function == losses));
    g_autofree float *gradient = direction[input] ? test_read(direction[input]) : NULL;
    double squares = 0;
    for (int i = 0; gradient && i < rows * columns; i++)
      squares += gradient[i] * gradient[i];
    float step = STEP / (float)sqrt(squares + 1e-6);
    double slope =
        (value_at(function, x, direction, step) - value_at(function, x, direction, -step)) /
        (2 * step);
    g_assert_cmpfloat_with_epsilon(slope, squares, 0.02 * squares + 1e-4);
  }
}

static void matches_differences(gconstpointer target) {
  static const Function functions[] = {product, norms, attention, turning, losses, activations};
  static const int shapes[][2] = {{1, 7}, {9, 18}, {33, 70}};
  PtDevice *device = test_device(target);
  /* On a CPU, the set "teams" covers the rest. */
  gboolean only_products = device->target->clblast && device->info->cpu;
  for (gsize s = 0; s < G_N_ELEMENTS(shapes) - test_is_simulated(); s++) {
    for (gsize f = 0; f < (only_products ? 1 : G_N_ELEMENTS(functions)); f++) {
      g_test_message("function %zu, shape %zu", f, s);
      check(device, functions[f], shapes[s][0], shapes[s][1], PT_PRECISION_F32);
    }
    check(device, product, shapes[s][0], shapes[s][1], PT_PRECISION_BF16);
  }
}

/* With no history, AdamW moves every weight by the rate, against its gradient. */
static void first_update_is_the_rate(void) {
  PtDevice *device = test_device(NULL);
  PtStore *store =
      pt_store_new(device, PT_PRECISION_F32, "test", NULL, &(PtTraining){.learn = "*"}, NULL);
  PtOptimiser *optimiser = pt_optimiser_new(
      store, &(PtOptimiserSettings){.rate = 0.01, .beta1 = 0.9, .beta2 = 0.999, .steps = 5});
  g_autoptr(PtTensor) x = test_random_tensor(device, 1, 19, 1);
  g_autoptr(PtTensor) loss = pt_dense_zero(pt_scope(store, "group", "layer"), "map", x, 1);
  pt_optimiser_add(optimiser, loss, 1);
  PtUpdate update;
  g_assert_true(pt_is_fresh(loss) && pt_optimiser_update(optimiser, 0, &update, NULL));
  g_assert_false(pt_is_fresh(loss));
  const PtParameter *weight = g_hash_table_lookup(store->parameters, "layer.map.weight");
  g_autofree float *inputs = test_read(x), *values = test_read(weight->tensor);
  for (int i = 0; i < x->columns; i++)
    g_assert_cmpfloat_with_epsilon(values[i], copysign(0.01, -inputs[i]), 1e-6);
  pt_optimiser_free(optimiser);
  pt_store_free(store);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_setenv("PYTHIA_TEST_KERNELS", "avx512-bf16,avx2,teams,clblast", FALSE);
  test_add_for_targets("/gradient/matches-differences", matches_differences);
  g_test_add_func("/optimiser/first-update-is-the-rate", first_update_is_the_rate);
  return g_test_run();
}
