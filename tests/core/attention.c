/* Attention over packed, scattered sequences, and its gradient, against plain loops. */
#include "core/tensor/attention.h"
#include "core/tensor/gradient.h"
#include "tests/support/support.h"

#include <math.h>

#define THETA 100
#define POSITIONS 700
#define WIDEST 90

typedef struct {
  int queries, keys;
} Segment;

static const Segment segments[] = {{1, 1},   {34, 3},   {2, 67}, {7, 18},
                                   {33, 33}, {290, 21}, {8, 670}};
#define SIMULATED_SEGMENTS 3

/* The inputs, and the results that are expected of them. */
typedef struct {
  PtHeads heads;
  gboolean rotary;
  const float *queries, *memory, *dy;
  double *y, *d_queries, *d_memory;
} Case;

/* One head of one token, turned to its position. */
typedef struct {
  double values[WIDEST], gradient[WIDEST];
} Head;

static void add_turned(const Case *c, double *to, const double *from, int position) {
  int half = c->heads.width / 2;
  for (int i = 0; i < c->heads.width; i++) {
    double angle = c->rotary ? position * pow(THETA, -2.0 * (i % half) / c->heads.width) : 0;
    to[i] += from[i] * cos(angle) + (i < half ? -from[i + half] : from[i - half]) * sin(angle);
  }
}

static Head load(const Case *c, const float *from, int position) {
  Head head = {0};
  double values[WIDEST] = {0};
  for (int i = 0; i < c->heads.width; i++)
    values[i] = from[i];
  add_turned(c, head.values, values, position);
  return head;
}

static double dot(const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < WIDEST; i++)
    sum += a[i] * b[i];
  return sum;
}

static void attend(const Case *c, PtMember asker, gsize at, Head *keys, Head *values, int n_keys) {
  Head q = load(c, c->queries + at, asker.position), dy = load(c, c->dy + at, 0);
  double weights[POSITIONS] = {0}, total = 0, mean = 0;
  for (int j = 0; j < n_keys; j++)
    total += weights[j] = exp(dot(q.values, keys[j].values) * c->heads.scale);
  for (int j = 0; j < n_keys; j++)
    mean += (weights[j] /= total) * dot(dy.values, values[j].values);
  for (int j = 0; j < n_keys; j++) {
    double d_score = weights[j] * (dot(dy.values, values[j].values) - mean) * c->heads.scale;
    for (int i = 0; i < c->heads.width; i++) {
      c->y[at + i] += weights[j] * values[j].values[i];
      q.gradient[i] += d_score * keys[j].values[i];
      keys[j].gradient[i] += d_score * q.values[i];
      values[j].gradient[i] += weights[j] * dy.values[i];
    }
  }
  add_turned(c, c->d_queries + at, q.gradient, -asker.position);
}

static void expect(const Case *c, Segment segment, const PtMember *askers,
                   const PtMember *answerers) {
  gsize inner = (gsize)c->heads.count * c->heads.width;
  g_autofree Head *keys = g_new0(Head, POSITIONS), *values = g_new0(Head, POSITIONS);
  for (gsize head = 0; head < inner; head += c->heads.width) {
    for (int j = 0; j < segment.keys; j++) {
      const float *key = c->memory + answerers[j].row * 2 * inner + head;
      keys[j] = load(c, key, answerers[j].position);
      values[j] = load(c, key + inner, 0);
    }
    for (int i = 0; i < segment.queries; i++)
      attend(c, askers[i], askers[i].row * inner + head, keys, values, segment.keys);
    for (int j = 0; j < segment.keys; j++) {
      double *d_key = c->d_memory + answerers[j].row * 2 * inner + head;
      add_turned(c, d_key, keys[j].gradient, -answerers[j].position);
      add_turned(c, d_key + inner, values[j].gradient, 0);
    }
  }
}

/* Rows are dealt out backwards, so that members are neither adjacent to their numbers nor in order.
 */
static void deal(PtMember *members, int count, int *rows_left) {
  for (int i = 0; i < count; i++)
    members[i] = (PtMember){--*rows_left, (i * 7 + count) % POSITIONS};
}

static void check(PtDevice *device, PtHeads heads, gboolean rotary) {
  gsize count = test_is_simulated() ? SIMULATED_SEGMENTS : G_N_ELEMENTS(segments);
  int n_queries = 0, n_keys = 0, inner = heads.count * heads.width;
  for (gsize s = 0; s < count; s++) {
    n_queries += segments[s].queries;
    n_keys += segments[s].keys;
  }
  g_autoptr(PtTensor) queries = test_random_tensor(device, n_queries, inner, 1);
  g_autoptr(PtTensor) memory = test_random_tensor(device, n_keys, 2 * inner, 2);
  g_autoptr(PtTensor) dy = test_random_tensor(device, n_queries, inner, 3);
  g_autofree float *q = test_read(queries), *m = test_read(memory), *d_y = test_read(dy);
  g_autofree double *expected = g_new0(double, (gsize)n_queries *inner);
  g_autofree double *d_queries = g_new0(double, (gsize)n_queries *inner);
  g_autofree double *d_memory = g_new0(double, (gsize)n_keys * 2 * inner);
  Case c = {heads, rotary, q, m, d_y, expected, d_queries, d_memory};
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  for (gsize s = 0; s < count; s++) {
    PtMember askers[POSITIONS] = {0}, keys[POSITIONS] = {0};
    deal(askers, segments[s].queries, &n_queries);
    deal(keys, segments[s].keys, &n_keys);
    pt_attention_plan_add(plan, askers, segments[s].queries, keys, segments[s].keys);
    expect(&c, segments[s], askers, keys);
  }
  pt_attention_plan_finish(plan, device);
  g_autoptr(PtTensor) table =
      rotary ? pt_rotary_table(device, POSITIONS, heads.width, THETA) : NULL;
  if (device->target->bf16) {
    g_autoptr(PtTensor) narrower =
        pt_attention_at(PT_PRECISION_BF16, queries, memory, heads, plan, table);
    test_assert_tensor(narrower, expected, 3e-2);
  }
  queries->learns = memory->learns = TRUE;
  g_autoptr(PtTensor) y = pt_attention(queries, memory, heads, plan, table);
  test_assert_tensor(y, expected, 5e-5);
  test_assert_gradients(y, dy, (const double *[PT_MAX_INPUTS]){d_queries, d_memory}, 5e-5);
}

static void matches_plain_loops(gconstpointer target) {
  PtDevice *device = test_device(target);
  const PtHeads kinds[] = {{2, 6, 3}, {2, 64, 1}, {1, WIDEST, 0.3F}};
  for (gsize i = 0;
       i < (test_is_simulated() ? 1 + (device->target->team == 1) : G_N_ELEMENTS(kinds)); i++)
    for (int rotary = 0; rotary < 2; rotary++)
      check(device, kinds[i], rotary);
  /* Odd, and too wide for one team. */
  if (device->target->team > 1)
    check(device, (PtHeads){test_is_simulated() ? 1 : 2, 67, 0.3F}, FALSE);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  /* Each head is a program to compile, so sets that differ only for int8 are left out. */
  g_setenv("PYTHIA_TEST_KERNELS",
           pt_target_is_supported(pt_targets) ? "avx512-bf16,avx2,plain,teams"
                                              : "avx512,avx2,plain,teams",
           FALSE);
  test_add_for_targets("/attention/matches-plain-loops", matches_plain_loops);
  return g_test_run();
}
