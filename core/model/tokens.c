#include "core/model/tokens.h"

#include "core/tensor/rows.h"
#include "opencl/launch.h"

#include <math.h>

/* What the values of a constant row are divided by. */
#define CONSTANT_DEVIATION 1e-5

PtScale pt_scale_fit(const double *values, int count, gboolean arcsinh) {
  double least = INFINITY, most = -INFINITY;
  int observed = 0;
  for (int i = 0; i < count; i++) {
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
    observed += !isnan(values[i]);
  }
  if (!observed || least == most)
    return (PtScale){observed ? least : 0, observed ? 0 : 1, arcsinh};

  /* Sums are taken within [-1, 1], where they neither overflow nor vanish. */
  double middle = least / 2 + most / 2, reach = MAX(most - middle, middle - least);
  double mean = 0, squares = 0;
  for (int i = 0; i < count; i++)
    mean += isnan(values[i]) ? 0 : (values[i] - middle) / reach;
  mean /= observed;
  for (int i = 0; i < count; i++) {
    double distance = (values[i] - middle) / reach - mean;
    squares += isnan(distance) ? 0 : distance * distance;
  }
  return (PtScale){middle + mean * reach, sqrt(squares / observed) * reach, arcsinh};
}

double pt_scale_apply(PtScale scale, double value) {
  double z = (value - scale.mean) / (scale.deviation > 0 ? scale.deviation : CONSTANT_DEVIATION);
  return scale.arcsinh ? asinh(z) : z;
}

double pt_scale_undo(PtScale scale, double scaled) {
  return scale.mean + scale.deviation * (scale.arcsinh ? sinh(scaled) : scaled);
}

static int count_context_patches(const PtPatching *patching, int length) {
  return (pt_pieces(length, patching->size) - 1) * patching->size / patching->stride + 1;
}

int pt_patching_max_tokens(const PtPatching *patching) {
  return count_context_patches(patching, patching->max_context) + 1 + patching->max_future;
}

typedef struct {
  const PtPatching *patching;
  PtTokens *tokens;
  GArray *features; /* float */
  int *blanks;      /* for each future patch: 1 + the patch that stands for it with nothing known */
} Builder;

static int count_patches(const Builder *builder) {
  return (int)builder->features->len / (3 * builder->patching->size);
}

/* Adds the patch that starts at values[first], `time` steps after the history; returns its row. */
static int add_patch(Builder *builder, PtScale scale, const double *values, int count, int first,
                     int time) {
  int size = builder->patching->size, patch = count_patches(builder);
  g_array_set_size(builder->features, builder->features->len + 3 * size);
  float *features = &g_array_index(builder->features, float, builder->features->len - 3 * size);
  for (int i = 0, at = first; i < size; i++, at++) {
    gboolean observed = at >= 0 && at < count && !isnan(values[at]);
    features[i] = (float)((time + i) / builder->patching->time_scale);
    features[size + i] = observed ? (float)pt_scale_apply(scale, values[at]) : 0;
    features[2 * size + i] = (float)observed;
  }
  return patch;
}

static void add_token(Builder *builder, int source, int position) {
  g_array_append_val(builder->tokens->sources, source);
  g_array_append_val(builder->tokens->positions, position);
}

static void add_row(Builder *builder, const PtWindow *window, int index, int group) {
  const PtPatching *patching = builder->patching;
  int size = patching->size, length = MIN(window->length, patching->max_context);
  const double *history = pt_window_history(window, index) + window->length - length;
  g_autofree double *future =
      g_memdup2(pt_window_future(window, index), window->horizon * sizeof(double));
  gboolean complete =
      builder->tokens->options.complete && window->outcome && index < window->n_targets;
  for (int step = 0; complete && step < window->horizon; step++)
    future[step] = isnan(future[step]) ? pt_window_outcome(window, index)[step] : future[step];
  PtTokenRow row = {
      .group = group,
      .first = (int)builder->tokens->sources->len,
      .n_future = MIN(pt_pieces(window->horizon, size), patching->max_future),
      .reg_position = count_context_patches(patching, length),
      .forecast = index < window->n_targets || window->horizon > size * patching->max_future,
      .scale = pt_scale_fit(history, length, patching->arcsinh),
  };

  for (int j = 0; j < row.reg_position; j++) {
    int first = length - pt_pieces(length, size) * size + j * patching->stride;
    if (!pt_has_values(history, length, first, size))
      continue;
    int time = (j - row.reg_position) * size;
    add_token(builder, add_patch(builder, row.scale, history, length, first, time), j);
    row.n_context++;
  }
  add_token(builder, PT_OTHER_ROW(1), row.reg_position);
  for (int j = 0; j < row.n_future; j++) {
    gboolean blank = !pt_has_values(future, window->horizon, j * size, size);
    int patch = blank && builder->blanks[j]
                    ? builder->blanks[j] - 1
                    : add_patch(builder, row.scale, future, window->horizon, j * size, j * size);
    if (blank)
      builder->blanks[j] = patch + 1;
    add_token(builder, patch, row.reg_position + 1 + j);
  }
  g_array_append_val(builder->tokens->rows, row);
}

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
static void add_group(PtAttentionPlan *plan, GArray *group) {
  g_array_sort(group, by_position);
  const PtMember *members = (const PtMember *)group->data;
  for (int start = 0, end = 0; start < (int)group->len; start = end) {
    while (end < (int)group->len && members[end].position == members[start].position)
      end++;
    pt_attention_plan_add(plan, members + start, end - start, members + start, end - start);
  }
  g_array_set_size(group, 0);
}

typedef struct {
  gboolean context, reg;
} Hidden;

static PtPlans plan_attention(const PtTokens *tokens, gboolean future_only, Hidden hidden) {
  PtDevice *device = pt_tensor_device(tokens->patches);
  guint n_rows = tokens->rows->len;
  gboolean grouped =
      tokens->options.always_grouped || pt_tokens_row(tokens, n_rows - 1)->group + 1 < (int)n_rows;
  PtPlans plans = {pt_attention_plan_new(), grouped ? pt_attention_plan_new() : NULL};
  g_autoptr(GArray) group = members_new();
  int number = 0;
  for (guint r = 0; r < n_rows; r++) {
    const PtTokenRow *row = pt_tokens_row(tokens, r);
    int first = row->first + (future_only ? row->n_context + 1 : 0);
    g_autoptr(GArray) keys = list_tokens(tokens, row, row->first, row->first);
    g_autoptr(GArray) queries = list_tokens(tokens, row, first, number);
    g_array_remove_range(keys, row->n_context, hidden.reg);
    g_array_remove_range(keys, 0, hidden.context ? row->n_context : 0);
    add_segment(plans.time, queries, keys);
    number += (int)queries->len;
    for (guint i = 0; grouped && i < queries->len; i++) {
      PtMember query = g_array_index(queries, PtMember, i);
      add_member(group, query.row, query.position - row->reg_position);
    }
    if (grouped && (r + 1 == n_rows || row[1].group != row->group))
      add_group(plans.group, group);
  }
  pt_attention_plan_finish(plans.time, device);
  if (grouped)
    pt_attention_plan_finish(plans.group, device);
  return plans;
}

static void list_futures(PtTokens *tokens) {
  for (guint r = 0; r < tokens->rows->len; r++) {
    const PtTokenRow *row = pt_tokens_row(tokens, r);
    for (int j = 0; j < row->n_future; j++) {
      int token = row->first + row->n_context + 1 + j, number = (int)tokens->futures->len;
      g_array_append_val(tokens->futures, token);
      if (row->forecast)
        g_array_append_val(tokens->forecasts, number);
    }
  }
}

static void tokens_clear(PtTokens *tokens) {
  g_array_unref(tokens->rows);
  g_array_unref(tokens->features);
  g_array_unref(tokens->positions);
  g_array_unref(tokens->sources);
  g_array_unref(tokens->futures);
  g_array_unref(tokens->forecasts);
  pt_tensor_unref(tokens->patches);
  pt_attention_plan_unref(tokens->all.time);
  pt_attention_plan_unref(tokens->all.group);
  pt_attention_plan_unref(tokens->future.time);
  pt_attention_plan_unref(tokens->future.group);
}

PT_DEFINE_SHARED(PtTokens, pt_tokens, tokens_clear)

PtTokens *pt_tokens_new(PtDevice *device, const PtPatching *patching, const GPtrArray *windows,
                        PtTokenOptions options) {
  PtTokens *tokens = g_atomic_rc_box_new0(PtTokens);
  tokens->options = options;
  tokens->rows = g_array_new(FALSE, FALSE, sizeof(PtTokenRow));
  tokens->positions = g_array_new(FALSE, FALSE, sizeof(int));
  tokens->sources = g_array_new(FALSE, FALSE, sizeof(int));
  tokens->futures = g_array_new(FALSE, FALSE, sizeof(int));
  tokens->forecasts = g_array_new(FALSE, FALSE, sizeof(int));

  GArray *features = tokens->features = g_array_new(FALSE, FALSE, sizeof(float));
  g_autofree int *blanks = g_new0(int, patching->max_future);
  Builder builder = {patching, tokens, features, blanks};
  for (int w = 0; w < (int)windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    for (int row = 0; row < window->n_rows; row++)
      add_row(&builder, window, row, options.cross_learning ? 0 : w);
  }
  tokens->patches = pt_tensor_upload(device, (float *)features->data, count_patches(&builder),
                                     3 * patching->size);
  list_futures(tokens);
  tokens->all = plan_attention(tokens, FALSE, (Hidden){0});
  tokens->future = plan_attention(tokens, TRUE, (Hidden){0});
  return tokens;
}

PtTokens *pt_tokens_hide(const PtTokens *tokens, gboolean context, gboolean reg) {
  PtTokens *view = g_atomic_rc_box_new0(PtTokens);
  *view = *tokens;
  g_array_ref(view->rows);
  g_array_ref(view->features);
  g_array_ref(view->positions);
  g_array_ref(view->sources);
  g_array_ref(view->futures);
  g_array_ref(view->forecasts);
  pt_tensor_ref(view->patches);
  view->all = plan_attention(view, FALSE, (Hidden){context, reg});
  view->future = plan_attention(view, TRUE, (Hidden){context, reg});
  return view;
}
