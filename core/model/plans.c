#include "core/model/plans.h"

static GArray *members_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(PtMember));
}

static void add_member(GArray *members, int row, int position) {
  PtMember member = {row, position};
  g_array_append_val(members, member);
}

/* Lists the tokens of a row from `first` on, numbering them from `number`. */
static GArray *list_tokens(const PtTokens *tokens, const PtTokenRow *row, int first, int number) {
  GArray *members = members_new();
  for (int token = first; token <= row->first + row->n_context + row->n_future; token++)
    add_member(members, number++, g_array_index(tokens->positions, int, token));
  return members;
}

static void add_segment(PtAttentionPlan *plan, const GArray *queries, const GArray *keys) {
  if (queries->len > 0)
    pt_attention_plan_add(plan, (PtMember *)queries->data, (int)queries->len,
                          (PtMember *)keys->data, (int)keys->len);
}

static int by_position(gconstpointer a, gconstpointer b) {
  return ((const PtMember *)a)->position - ((const PtMember *)b)->position;
}

/* `group` has the tokens of one group, positioned relative to REG; those in line see each other. */
static void add_group(PtPlans *plans, GArray *group) {
  g_array_set_size(plans->peers, plans->peers->len + group->len);
  g_array_sort(group, by_position);
  const PtMember *members = (const PtMember *)group->data;
  for (int start = 0, end = 0; start < (int)group->len; start = end) {
    while (end < (int)group->len && members[end].position == members[start].position)
      end++;
    pt_attention_plan_add(plans->group, members + start, end - start, members + start, end - start);
    for (int i = start; i < end; i++)
      g_array_index(plans->peers, int, members[i].row) = end - start;
  }
  g_array_set_size(group, 0);
}

PtPlans pt_plans_new(const PtTokens *tokens, gboolean future_only) {
  PtDevice *device = pt_tensor_device(tokens->patches);
  guint n_rows = tokens->rows->len;
  gboolean grouped =
      tokens->options.always_grouped || pt_tokens_row(tokens, n_rows - 1)->group + 1 < (int)n_rows;
  PtPlans plans = {pt_attention_plan_new(), grouped ? pt_attention_plan_new() : NULL,
                   grouped ? g_array_new(FALSE, FALSE, sizeof(int)) : NULL};
  g_autoptr(GArray) group = members_new();
  int number = 0;
  for (guint r = 0; r < n_rows; r++) {
    const PtTokenRow *row = pt_tokens_row(tokens, r);
    int first = row->first + (future_only ? row->n_context + 1 : 0);
    g_autoptr(GArray) keys = list_tokens(tokens, row, row->first, row->first);
    g_autoptr(GArray) queries = list_tokens(tokens, row, first, number);
    g_array_remove_range(keys, row->n_context, tokens->hides_reg);
    g_array_remove_range(keys, 0, tokens->hides_context ? row->n_context : 0);
    add_segment(plans.time, queries, keys);
    number += (int)queries->len;
    for (guint i = 0; grouped && i < queries->len; i++) {
      PtMember query = g_array_index(queries, PtMember, i);
      /* The tokens of a prefix share a position, but each has a line of its own. */
      int earlier = MAX(row->first + row->n_prefix - 1 - (first + (int)i), 0);
      add_member(group, query.row, query.position - row->reg_position - earlier);
    }
    if (grouped && (r + 1 == n_rows || row[1].group != row->group))
      add_group(&plans, group);
  }
  pt_attention_plan_finish(plans.time, device);
  if (grouped)
    pt_attention_plan_finish(plans.group, device);
  return plans;
}

void pt_plans_clear(PtPlans *plans) {
  pt_attention_plan_unref(plans->time);
  pt_attention_plan_unref(plans->group);
  g_clear_pointer(&plans->peers, g_array_unref);
}
