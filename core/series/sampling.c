#include "core/series/sampling.h"

#include "core/series/counter.h"

#include <math.h>

/* A batch is made of runs of windows from one dataset, so that few need be in memory for it. */
#define RUNS_PER_BATCH 8
#define SHORTEST_RUN 4

#define WINDOW_TRIES 200
#define DATASET_TRIES 100

typedef struct {
  PtCorpus *corpus;
  const PtSampling *sampling;
  gboolean validation;
  GRand *random;
} Draw;

static gint64 draw_below(const Draw *draw, gint64 count) {
  return (gint64)(g_rand_double(draw->random) * (double)count);
}

static gboolean is_eligible(const Draw *draw, const PtDataset *dataset) {
  return draw->validation ? dataset->held_out || draw->sampling->validation_share > 0
                          : !dataset->held_out;
}

/* NULL if none is eligible. */
static PtDataset *draw_dataset(const Draw *draw) {
  g_autoptr(GPtrArray) eligible = g_ptr_array_new();
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint)); /* of each frequency */
  const char *frequency = NULL;
  for (guint i = 0; i < draw->corpus->datasets->len; i++) {
    PtDataset *dataset = draw->corpus->datasets->pdata[i];
    if (!is_eligible(draw, dataset))
      continue;
    if (g_strcmp0(frequency, dataset->frequency) != 0)
      g_array_append_val(starts, eligible->len);
    frequency = dataset->frequency;
    g_ptr_array_add(eligible, dataset);
  }
  if (eligible->len == 0)
    return NULL;
  g_array_append_val(starts, eligible->len);
  const guint *start = &g_array_index(starts, guint, draw_below(draw, starts->len - 1));
  return eligible->pdata[start[0] + draw_below(draw, start[1] - start[0])];
}

/* The origin and the outcome lie within the part of the series that is for this kind of batch. */
static gboolean draw_origin(const Draw *draw, const PtDataset *dataset, PtCut *cut) {
  const PtSeries *series = cut->series;
  gint64 first = pt_series_first(series), length = pt_series_last(series) - first + 1;
  length -= (gint64)ceil((double)length * draw->sampling->test_share);
  gint64 last = first + length - 1;
  gint64 held =
      dataset->held_out ? length : (gint64)ceil((double)length * draw->sampling->validation_share);
  gint64 from = draw->validation ? last - held + 1 : first,
         to = draw->validation ? last : last - held;
  gint64 horizon =
      MIN(MIN(series->horizon, dataset->options.frame.reach), MIN(length / 4, (to - from + 1) / 2));
  if (horizon < 1)
    return FALSE;
  from = MAX(from, first + horizon - 1); /* a history is at least as long as its horizon */
  cut->context = series->context;
  cut->horizon = (int)horizon;
  cut->origin = from + draw_below(draw, to - horizon - from + 1);
  return TRUE;
}

static void draw_targets(const Draw *draw, const PtDataset *dataset, GArray *columns) {
  guint count = dataset->frame->n_targets;
  guint first = dataset->is_folder ? (guint)draw_below(draw, count) : 0;
  for (guint column = first; column < (dataset->is_folder ? first + 1 : count); column++)
    g_array_append_val(columns, column);
}

/* A uniform subset, in order, of those that have values. */
static void draw_covariates(const Draw *draw, const PtFrame *frame, const PtCut *cut,
                            GArray *columns) {
  g_autoptr(GArray) offered = g_array_new(FALSE, FALSE, sizeof(guint));
  int wanted = draw->sampling->max_covariates;
  for (guint column = frame->n_targets; wanted > 0 && column < frame->columns->len; column++)
    if (pt_cut_has_history(frame, cut, column))
      g_array_append_val(offered, column);
  for (guint i = 0; i < offered->len; i++)
    if (draw_below(draw, offered->len - i) < wanted) {
      g_array_append_val(columns, g_array_index(offered, guint, i));
      wanted--;
    }
}

static PtWindow *draw_window(const Draw *draw, const PtDataset *dataset) {
  const PtFrame *frame = dataset->frame;
  for (int attempt = 0; attempt < WINDOW_TRIES; attempt++) {
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
    PtCut cut = {pt_frame_series(frame, draw_below(draw, frame->series->len)), .columns = columns,
                 .outcome = TRUE, .forgetful = TRUE};
    draw_targets(draw, dataset, columns);
    if (!draw_origin(draw, dataset, &cut) || !pt_cut_can_teach(frame, &cut))
      continue;
    draw_covariates(draw, frame, &cut, columns);
    g_autoptr(PtWindow) window = pt_annotations_cut(dataset->annotations, frame, &cut);
    window->group = g_intern_string(dataset->name);
    return pt_counters_difference(window);
  }
  return NULL;
}

/* Adds windows until there are `total`. */
static gboolean draw_run(const Draw *draw, GPtrArray *windows, guint total, GError **error) {
  const char *use = draw->validation ? "validate" : "train";
  for (int attempt = 0; attempt < DATASET_TRIES && windows->len < total; attempt++) {
    PtDataset *dataset = draw_dataset(draw);
    if (!dataset)
      return pt_fail(error, PT_ERROR_SETTING,
                     "no dataset is left to %s on; change exclude, hold-out or validation-share",
                     use);
    if (!pt_corpus_use(draw->corpus, dataset, error))
      return FALSE;
    for (PtWindow *window; windows->len < total && (window = draw_window(draw, dataset));)
      g_ptr_array_add(windows, window);
  }
  return windows->len == total || pt_fail(error, PT_ERROR_INPUT,
                                          "the series are too short or too empty to %s on; give "
                                          "more rows, or a %s validation-share",
                                          use, draw->validation ? "larger" : "smaller");
}

static void trim(GPtrArray *windows, gint64 most_values) {
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    most_values -= (gint64)window->n_rows * (window->length + window->horizon);
    if (most_values < 0)
      g_ptr_array_set_size(windows, (int)MAX(i, 1));
  }
}

GPtrArray *pt_draw_batch(PtCorpus *corpus, const PtSampling *sampling, const PtTicket *ticket,
                         GError **error) {
  g_autoptr(GRand) random = pt_random_new(ticket->seed, "corpus");
  g_autoptr(GPtrArray) windows = pt_windows_new();
  int size = sampling->batch_size * ticket->ranks, run = MAX(size / RUNS_PER_BATCH, SHORTEST_RUN);
  gboolean limited = sampling->distinct > 0 && !ticket->validation;
  while ((int)windows->len < size) {
    /* Under a limit, the ticket only picks among numbered runs that never change. */
    int number = limited ? g_rand_int_range(random, 0, (sampling->distinct - 1) / run + 1) : 0;
    g_autofree char *purpose = g_strdup_printf("corpus run %d", number);
    g_autoptr(GRand) fixed = limited ? pt_random_new(sampling->seed, purpose) : NULL;
    int count = limited ? MIN(run, sampling->distinct - number * run) : run;
    Draw draw = {corpus, sampling, ticket->validation, limited ? fixed : random};
    if (!draw_run(&draw, windows, MIN((int)windows->len + count, size), error))
      return NULL;
  }
  if (sampling->batch_values > 0)
    trim(windows, (gint64)sampling->batch_values * ticket->ranks);
  return g_steal_pointer(&windows);
}
