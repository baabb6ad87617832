/* suitesrc: the windows of a benchmark suite, with their outcomes, group by group.
 *
 *   suitesrc location=suite.json covariates=known ! pythiaforecast ! forecastmetrics ! fdsink
 *
 * A dataset's events are on offer: they are left out unless a stage downstream reads them. */
#include "core/scores/suite.h"
#include "plugins/series/batcher.h"

typedef struct {
  PtStage parent;
  char *location, *only;
  gboolean events;
  int context;
  PtSuiteOptions options;

  GArray *groups;
} PtSuiteSource;

#define FIELD(name) offsetof(PtSuiteSource, name)

static const PtProperty properties[] = {
    {"location", PT_STRING, FIELD(location), .blurb = "The suite's JSON file"},
    {"only", PT_STRING, FIELD(only),
     .blurb = "Take only the groups whose name contains one of these, as a,b"},
    {"covariates", PT_CHOICE, FIELD(options.covariates), "past",
     "Give no covariates, their past, or also the future of those known in advance",
     .choices = "none,past,known"},
    {"events", PT_BOOLEAN, FIELD(events), "true",
     .blurb = "Give the events known at each origin, if the model reads events"},
    {"entities", PT_BOOLEAN, FIELD(options.entities), "true",
     .blurb = "Give each series' description"},
    {"max-events", PT_INTEGER, FIELD(options.max_events), "64", "The most events in a window", 0,
     100000, NULL},
    {"windows", PT_INTEGER, FIELD(options.max_windows), "0",
     "The most windows of each series, its last; 0 for all that the suite names", 0, G_MAXINT,
     NULL},
    {"context", PT_INTEGER, FIELD(context), "0",
     "The most steps of history; 0 for all that the suite names", 0, G_MAXINT, NULL},
    {"warm-up", PT_INTEGER, FIELD(options.warm_up), "0",
     "Earlier windows of each series, which have no outcomes and so are not scored", 0, G_MAXINT,
     NULL},
    {0},
};

static gboolean open_suite(gpointer stage, GError **error) {
  PtSuiteSource *self = stage;
  if (!self->location)
    return pt_fail(error, PT_ERROR_SETTING, "suitesrc needs a location: a suite's JSON file");
  self->groups = pt_suite_load(self->location, self->only, error);
  return self->groups != NULL;
}

static void close_suite(gpointer stage) {
  g_clear_pointer(&((PtSuiteSource *)stage)->groups, g_array_unref);
}

/* No batch mixes groups, so that a group scores the same alone as among others. */
static gboolean push_group(PtSuiteSource *self, guint index, const PtSuiteOptions *options,
                           PtLimits limits, GError **error) {
  const PtSuiteGroup *group = &g_array_index(self->groups, PtSuiteGroup, index);
  g_autoptr(PtDataset) dataset = pt_suite_open(group, options, error);
  if (!dataset)
    return FALSE;
  g_autoptr(GArray) cuts = pt_suite_plan(group, dataset, options);
  if (cuts->len == 0)
    return pt_fail(error, PT_ERROR_INPUT,
                   "no series of %s has values before its last %d rows; give a shorter horizon",
                   group->folder, group->horizon);
  g_autofree char *task = g_strconcat("Forecasting: ", group->name, NULL);
  PtBatcher batcher = {self, .limits = limits};
  for (guint i = 0; i < cuts->len; i++) {
    if (!pt_batcher_add(&batcher, pt_suite_cut(group, dataset, &g_array_index(cuts, PtCut, i))) ||
        (i + 1 == cuts->len && !pt_batcher_flush(&batcher)))
      return FALSE;
    if (!batcher.windows)
      pt_progress_report(pt_bus_progress(self), task, index + (i + 1.0) / cuts->len,
                         self->groups->len);
  }
  return TRUE;
}

static gboolean run(gpointer stage, GError **error) {
  PtSuiteSource *self = stage;
  PtLimits limits = pt_ask_limits(self, &(PtFrameOptions){0});
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_EVENTS_QUESTION);
  PtSuiteOptions options = self->options;
  /* A model cuts a longer history itself, while MASE is scaled by all of it. */
  options.max_context = self->context ? self->context : G_MAXINT;
  if (!self->events || !pt_stage_ask(self, &question))
    options.max_events = 0;
  for (guint i = 0; i < self->groups->len; i++)
    if (!push_group(self, i, &options, limits, error))
      return FALSE;
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Benchmark suite",
    .description = "Cuts the windows of a suite, with their outcomes",
    .flow = PT_FLOW_SOURCE,
    .writes = "windows",
    .properties = properties,
    .open = open_suite,
    .close = close_suite,
    .finish = run,
};

PT_DEFINE_STAGE(PtSuiteSource, pt_suite_source, info)
