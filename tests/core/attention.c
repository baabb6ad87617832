/* Attention over packed, scattered sequences, against plain loops. */
#include "core/tensor/attention.h"
#include "tests/support/support.h"

#include <math.h>

#define THETA 100
#define POSITIONS 200

typedef struct {
  int queries, keys;
} Segment;

static const Segment segments[] = {{1, 1}, {7, 18}, {2, 67}, {33, 33}, {150, 131}};
#define SIMULATED_SEGMENTS 3

static double channel(const float *head, int width, int i, int position, gboolean rotary) {
  int half = width / 2;
  double angle = rotary ? position * pow(THETA, -2.0 * (i % half) / width) : 0;
  return head[i] * cos(angle) + (i < half ? -head[i + half] : head[i - half]) * sin(angle);
}

static void attend(double *y, const float *q, int position, const float *memory,
                   const PtMember *keys, int n_keys, PtHeads heads, gboolean rotary) {
  gsize inner = (gsize)heads.count * heads.width;
  double total = 0;
  for (int j = 0; j < n_keys; j++) {
    const float *k = memory + keys[j].row * 2 * inner;
    double score = 0;
    for (int i = 0; i < heads.width; i++)
      score += channel(q, heads.width, i, position, rotary) *
               channel(k, heads.width, i, keys[j].position, rotary);
    total += exp(score * heads.scale);
    for (int i = 0; i < heads.width; i++)
      y[i] += exp(score * heads.scale) * k[inner + i];
  }
  for (int i = 0; i < heads.width; i++)
    y[i] /= total;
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
  g_autofree float *q = test_read(queries), *m = test_read(memory);
  gsize size = (gsize)n_queries * inner;
  g_autofree double *expected = g_new0(double, size);
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  for (gsize s = 0; s < count; s++) {
    PtMember askers[POSITIONS] = {0}, keys[POSITIONS] = {0};
    deal(askers, segments[s].queries, &n_queries);
    deal(keys, segments[s].keys, &n_keys);
    pt_attention_plan_add(plan, askers, segments[s].queries, keys, segments[s].keys);
    for (int i = 0; i < segments[s].queries; i++)
      for (int head = 0; head < inner; head += heads.width) {
        gsize at = (gsize)askers[i].row * inner + head;
        attend(expected + at, q + at, askers[i].position, m + head, keys, segments[s].keys, heads,
               rotary);
      }
  }
  pt_attention_plan_finish(plan, device);
  g_autoptr(PtTensor) table =
      rotary ? pt_rotary_table(device, POSITIONS, heads.width, THETA) : NULL;
  g_autoptr(PtTensor) y = pt_attention(queries, memory, heads, plan, table);
  g_autofree float *found = test_read(y);
  test_assert_close(found, expected, size, 5e-5);
}

static void matches_plain_loops(gconstpointer target) {
  const PtHeads kinds[] = {{2, 6, 3}, {1, 32, 1}, {2, 64, 1}, {1, 90, 0.3F}};
  for (gsize i = 0; i < (test_is_simulated() ? 2 : G_N_ELEMENTS(kinds)); i++)
    for (int rotary = 0; rotary < 2; rotary++)
      check(test_device(target), kinds[i], rotary);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  /* The kernel differs only by the width of a vector and by the use of assembly. */
  g_setenv("PYTHIA_TEST_KERNELS", "avx512,avx2,plain", FALSE);
  test_add_for_targets("/attention/matches-plain-loops", matches_plain_loops);
  return g_test_run();
}
