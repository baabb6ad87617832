/* seriestestsrc: batches of synthetic windows, each with what followed it.
 *
 *   seriestestsrc batch-size=4 freq=1h features=trend,calendar ! pythiaforecast ! ... */
#include "core/synthetic/generator.h"
#include "plugins/base/source.h"

typedef struct {
  PtSource parent;
  int batch_size, context, horizon;
  char *frequency, *features;

  PtGenerator generator;
} PtSeriesTestSource;

#define FIELD(name) offsetof(PtSeriesTestSource, name)

static const PtProperty properties[] = {
    PT_SOURCE_PROPERTIES,
    {"batch-size", PT_INTEGER, FIELD(batch_size), "32", "The windows in a batch", 1, 4096, NULL},
    {"context", PT_INTEGER, FIELD(context), "512", "The steps of history", 1, 16384, NULL},
    {"horizon", PT_INTEGER, FIELD(horizon), "64", "The steps that follow it", 1, 4096, NULL},
    {"freq", PT_STRING, FIELD(frequency),
     .blurb = "The step, such as 15min, 1d or 1mo; by default, drawn for each window"},
    {"features", PT_STRING, FIELD(features), "all",
     .blurb = "What a series may have: all, none, or some of " PT_FEATURE_NAMES},
    {0},
};

static gboolean open_source(gpointer stage, GError **error) {
  PtSeriesTestSource *self = stage;
  return pt_generator_init(&self->generator, self->context, self->horizon, self->frequency,
                           self->features, error);
}

static GPtrArray *create(gpointer stage, const PtTicket *ticket, G_GNUC_UNUSED GError **error) {
  const PtSeriesTestSource *self = stage;
  GPtrArray *windows = pt_windows_new();
  for (int i = 0, total = self->batch_size * ticket->ranks; i < total; i++)
    g_ptr_array_add(windows, pt_ticket_takes(ticket, i, total)
                                 ? pt_generator_make(&self->generator, ticket->seed, i)
                                 : NULL);
  return windows;
}

static const PtStageInfo info = {
    .title = "Synthetic time series",
    .description = "Makes windows of synthetic series, with their outcomes",
    .flow = PT_FLOW_SOURCE,
    .writes = "windows,ticket",
    .properties = properties,
    .open = open_source,
    .create = create,
};

PT_DEFINE_STAGE(PtSeriesTestSource, pt_series_test_source, info)
