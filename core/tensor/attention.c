#include "core/tensor/attention.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

#include <math.h>

/* A multiple of the kernel's tile. Each task of a longer sequence transposes the keys again. */
#define MAX_QUERIES 288

/* The tokens and the channels that a team owns in kernels/team_attention.cl. */
#define TEAM_TOKENS 32
#define TEAM_CHANNELS 64

typedef struct {
  int first_query, n_queries, first_key, n_keys;
} Segment;

static void plan_clear(PtAttentionPlan *plan) {
  g_array_unref(plan->members);
  g_array_unref(plan->segments);
  g_clear_pointer(&plan->tasks, pt_buffer_unref);
  g_clear_pointer(&plan->device_members, pt_buffer_unref);
}

PT_DEFINE_SHARED(PtAttentionPlan, pt_attention_plan, plan_clear)

PtAttentionPlan *pt_attention_plan_new(void) {
  PtAttentionPlan *plan = g_atomic_rc_box_new0(PtAttentionPlan);
  plan->members = g_array_new(FALSE, FALSE, sizeof(PtMember));
  plan->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
  return plan;
}

void pt_attention_plan_add(PtAttentionPlan *plan, const PtMember *queries, int n_queries,
                           const PtMember *keys, int n_keys) {
  int first = (int)plan->members->len;
  Segment segment = {first, n_queries, first + n_queries, n_keys};
  g_array_append_vals(plan->members, queries, n_queries);
  g_array_append_vals(plan->members, keys, n_keys);
  g_array_append_val(plan->segments, segment);
}

void pt_attention_plan_add_runs(PtAttentionPlan *plan, int first_query, int n_queries,
                                int first_key, int n_keys) {
  g_autofree PtMember *members = g_new0(PtMember, n_queries + n_keys);
  for (int i = 0; i < n_queries + n_keys; i++)
    members[i].row = i < n_queries ? first_query + i : first_key + i - n_queries;
  pt_attention_plan_add(plan, members, n_queries, members + n_queries, n_keys);
}

static int count_tasks(const PtBuffer *tasks) {
  return (int)(tasks->size / sizeof(Segment));
}

/* Splits each segment evenly by its queries or, `swapped`, by its keys, which then come first. */
static PtBuffer *list_tasks(const PtAttentionPlan *plan, PtDevice *device, gboolean swapped) {
  int most = pt_device_has_teams(device) ? TEAM_TOKENS : MAX_QUERIES;
  g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(Segment));
  for (guint i = 0; i < plan->segments->len; i++) {
    Segment task = g_array_index(plan->segments, Segment, i);
    if (swapped)
      task = (Segment){task.first_key, task.n_keys, task.first_query, task.n_queries};
    for (int left = task.n_queries; left > 0; left -= task.n_queries) {
      task.n_queries = pt_pieces(left, pt_pieces(left, most));
      g_array_append_val(tasks, task);
      task.first_query += task.n_queries;
    }
  }
  return pt_buffer_upload(device, tasks->data, tasks->len * sizeof(Segment));
}

void pt_attention_plan_finish(PtAttentionPlan *plan, PtDevice *device) {
  plan->tasks = list_tasks(plan, device, FALSE);
  plan->device_members =
      pt_buffer_upload(device, plan->members->data, plan->members->len * sizeof(PtMember));
}

/* The frequencies and angles are rounded to f32, as in the models' own libraries. */
PtTensor *pt_rotary_table(PtDevice *device, int positions, int head_width, double theta) {
  g_autofree float *table = g_new(float, (gsize)positions *head_width);
  for (int i = 0; i < head_width / 2; i++) {
    float frequency = 1 / powf((float)theta, (float)(2 * i) / (float)head_width);
    for (int position = 0; position < positions; position++) {
      float *row = table + (gsize)position * head_width;
      row[i] = cosf((float)position * frequency);
      row[i + head_width / 2] = sinf((float)position * frequency);
    }
  }
  return pt_tensor_upload(device, table, positions, head_width);
}

typedef struct {
  PtHeads heads;
  PtAttentionPlan *plan;
  PtTensor *log_totals;
} Saved;

static void saved_clear(Saved *saved) {
  pt_attention_plan_unref(saved->plan);
  pt_tensor_unref(saved->log_totals);
}

static char *kernel_options(PtHeads heads, gboolean bf16) {
  return g_strdup_printf("-DHEAD=%d -DMAX_QUERIES=%d -DPER_WORD=%d", heads.width, MAX_QUERIES,
                         bf16 ? 2 : 1);
}

static PtKernel team_kernel(const char *name) {
  return (PtKernel){.file = "mask.cl team_attention.cl", .name = name};
}

static int count_slabs(PtHeads heads) {
  return heads.count * pt_pieces(heads.width, TEAM_CHANNELS);
}

/* The last arguments of every attention kernel. `in` is the queries, the memory and the rotary
 * table. */
#define ARGUMENTS(in, tasks, plan, heads)                                    \
  PT_IN((in)[0]->buffer), PT_INT((in)[0]->columns), PT_IN((in)[1]->buffer),  \
      PT_INT((in)[1]->columns), PT_IN(tasks), PT_IN((plan)->device_members), \
      PT_IN(pt_tensor_buffer((in)[2])), PT_FLOAT((heads).scale)

/* What follows those for a team. */
#define TEAM_ARGUMENTS(plan, heads)                                                   \
  PT_INT((heads).width), PT_FLOAT((plan)->mask.rate), PT_INT((int)(plan)->mask.seed), \
      PT_INT((int)(plan)->mask.head_stride)

static void backward_by_segments(const PtTensor *y, const PtTensor *dy, PtBuffer *d_queries,
                                 PtBuffer *d_memory) {
  const Saved *saved = y->node->saved;
  const GArray *segments = saved->plan->segments;
  g_autofree char *options = kernel_options(saved->heads, FALSE);
  g_autoptr(PtBuffer) listed =
      pt_buffer_upload(d_memory->device, segments->data, segments->len * sizeof(Segment));
  PT_LAUNCH(((PtKernel){"attention_backward.cl", "attend_backward", options}), saved->heads.count,
            segments->len, d_memory, PT_IN(d_queries), PT_IN(dy->buffer), PT_IN(y->buffer),
            PT_IN(saved->log_totals->buffer),
            ARGUMENTS(y->node->inputs.of, listed, saved->plan, saved->heads));
  pt_launch_inherit(d_queries, d_memory);
}

static void backward_by_teams(const PtTensor *y, const PtTensor *dy, PtBuffer *d_queries,
                              PtBuffer *d_memory) {
  const Saved *saved = y->node->saved;
  PtDevice *device = pt_tensor_device(y);
  g_autoptr(PtTensor) along = pt_tensor_new(device, y->rows, saved->heads.count);
  PT_LAUNCH(team_kernel("project"), (gsize)along->rows * along->columns, 1, along->buffer,
            PT_IN(dy->buffer), PT_IN(y->buffer), PT_INT(saved->heads.width));
  g_autoptr(PtBuffer) swapped = list_tasks(saved->plan, device, TRUE);
  for (int for_keys = 0; for_keys < 2; for_keys++) {
    const PtBuffer *tasks = for_keys ? swapped : saved->plan->tasks;
    PT_LAUNCH(team_kernel("differentiate"), count_tasks(tasks), count_slabs(saved->heads),
              for_keys ? d_memory : d_queries, PT_INT(for_keys), PT_IN(dy->buffer),
              PT_IN(along->buffer), PT_IN(saved->log_totals->buffer),
              ARGUMENTS(y->node->inputs.of, tasks, saved->plan, saved->heads),
              TEAM_ARGUMENTS(saved->plan, saved->heads));
  }
}

/* Inputs: queries, memory, rotary. If the first two are one tensor, so are their gradients. */
static void attention_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *const *in = y->node->inputs.of;
  PtDevice *device = pt_tensor_device(y);
  d[0] = in[0] == in[1] ? NULL : pt_tensor_zeros(device, in[0]->rows, in[0]->columns);
  d[1] = pt_tensor_zeros(device, in[1]->rows, in[1]->columns);
  (pt_device_has_teams(device) ? backward_by_teams : backward_by_segments)(
      y, dy, (d[0] ? d[0] : d[1])->buffer, d[1]->buffer);
}

PtTensor *pt_attention_at(PtPrecision precision, const PtTensor *queries, const PtTensor *memory,
                          PtHeads heads, const PtAttentionPlan *plan, const PtTensor *rotary) {
  PtDevice *device = pt_tensor_device(queries);
  PtTensor *y = pt_tensor_new(device, queries->rows, heads.count * heads.width);
  PtTensor *log_totals = NULL;
  PtInputs inputs = {{queries, memory, rotary}};
  if (pt_record(y, attention_backward, inputs)->node) {
    log_totals = pt_tensor_new(device, y->rows, heads.count);
    *pt_save(y, Saved, saved_clear) = (Saved){heads, pt_attention_plan_ref(plan), log_totals};
  }
  int tasks = count_tasks(plan->tasks);
  /* The gradient computes the scores again at f32, so they must be the same here. */
  g_autofree char *options =
      kernel_options(heads, precision != PT_PRECISION_F32 && device->target->bf16 && !log_totals);
  if (pt_device_has_teams(device))
    PT_LAUNCH(team_kernel("attend"), tasks, count_slabs(heads), y->buffer,
              PT_IN(pt_tensor_buffer(log_totals)), ARGUMENTS(inputs.of, plan->tasks, plan, heads),
              TEAM_ARGUMENTS(plan, heads));
  else
    PT_LAUNCH(((PtKernel){"attention.cl", "attend", options}), heads.count, tasks, y->buffer,
              PT_IN(pt_tensor_buffer(log_totals)), ARGUMENTS(inputs.of, plan->tasks, plan, heads));
  return y;
}

PtTensor *pt_attention(const PtTensor *queries, const PtTensor *memory, PtHeads heads,
                       const PtAttentionPlan *plan, const PtTensor *rotary) {
  return pt_attention_at(PT_PRECISION_F32, queries, memory, heads, plan, rotary);
}
