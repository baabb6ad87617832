#include "core/model/tokens.h"

#include "core/model/plans.h"
#include "core/model/prefix.h"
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

/* Its position depends on the whole group, and is set later. */
static void add_prefix(Builder *builder, PtTokenRow *row, const double *history, int length) {
  add_token(builder, PT_OTHER_ROW(PT_TOKEN_SENTINEL), 0);
  add_token(builder, PT_OTHER_ROW(PT_TOKEN_SENTINEL), 0);
  add_token(builder, PT_OTHER_ROW(PT_TOKEN_FRAMES + (int)builder->tokens->rows->len), 0);
  row->n_context = row->n_prefix = PT_PREFIX_TOKENS;
  pt_prefix_describe(row->frame, history, length, row->scale);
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
      .horizon = window->horizon,
      .forecast = index < window->n_targets || window->horizon > size * patching->max_future,
      .scale = pt_scale_fit(history, length, patching->arcsinh),
  };

  if (patching->prefixed)
    add_prefix(builder, &row, history, length);
  for (int j = 0; j < row.reg_position; j++) {
    int first = length - pt_pieces(length, size) * size + j * patching->stride;
    if (!pt_has_values(history, length, first, size))
      continue;
    int time = (j - row.reg_position) * size;
    add_token(builder, add_patch(builder, row.scale, history, length, first, time), j);
    row.n_context++;
  }
  add_token(builder, PT_OTHER_ROW(PT_TOKEN_REG), row.reg_position);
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
  pt_plans_clear(&tokens->all);
  pt_plans_clear(&tokens->future);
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
  if (patching->prefixed)
    pt_prefix_place(tokens, patching->empty_rows_anchor);
  list_futures(tokens);
  tokens->all = pt_plans_new(tokens, FALSE);
  tokens->future = pt_plans_new(tokens, TRUE);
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
  view->hides_context = context;
  view->hides_reg = reg;
  view->all = pt_plans_new(view, FALSE);
  view->future = pt_plans_new(view, TRUE);
  return view;
}
