#include "core/tensor/attention.h"

#include "opencl/launch.h"

#include <math.h>

/* A multiple of the kernel's tile. Each task of a longer sequence transposes the keys again. */
#define MAX_QUERIES 144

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

void pt_attention_plan_finish(PtAttentionPlan *plan, PtDevice *device) {
  g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(Segment));
  for (guint i = 0; i < plan->segments->len; i++) {
    Segment task = g_array_index(plan->segments, Segment, i);
    for (int left = task.n_queries; left > 0; left -= task.n_queries) {
      task.n_queries = pt_pieces(left, pt_pieces(left, MAX_QUERIES));
      g_array_append_val(tasks, task);
      task.first_query += task.n_queries;
    }
  }
  plan->n_tasks = (int)tasks->len;
  plan->tasks = pt_buffer_upload(device, tasks->data, tasks->len * sizeof(Segment));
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

PtTensor *pt_attention(const PtTensor *queries, const PtTensor *memory, PtHeads heads,
                       const PtAttentionPlan *plan, const PtTensor *rotary) {
  g_autofree char *options =
      g_strdup_printf("-DHEAD=%d -DMAX_QUERIES=%d", heads.width, MAX_QUERIES);
  PtTensor *y = pt_tensor_new(pt_tensor_device(queries), queries->rows, heads.count * heads.width);
  PT_LAUNCH(((PtKernel){"attention.cl", "attend", options}), heads.count, plan->n_tasks, y->buffer,
            PT_IN(queries->buffer), PT_INT(queries->columns), PT_IN(memory->buffer),
            PT_INT(memory->columns), PT_IN(plan->tasks), PT_IN(plan->device_members),
            PT_IN(pt_tensor_buffer(rotary)), PT_FLOAT(heads.scale));
  return y;
}
