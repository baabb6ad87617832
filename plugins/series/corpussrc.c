/* corpussrc: batches of windows with outcomes, drawn at random from datasets or from one CSV file.
 *
 *   corpussrc location=corpus hold-out=bike_sharing ! pythiapatch ! ...
 *   corpussrc location=sales.csv target=units events=promotions.csv ! pythiapatch ! ... */
#include "core/series/sampling.h"
#include "plugins/base/reading.h"
#include "plugins/base/source.h"
#include "plugins/series/settings.h"

typedef struct {
  PtSource parent;
  char *location, *exclude, *hold_out;
  PtReadOptions reading;
  PtSeriesSettings settings;
  PtSampling sampling;
  int memory;

  PtCorpusOptions options;
  PtCorpus *corpus;
} PtCorpusSource;

#define FIELD(name) offsetof(PtCorpusSource, name)

static const PtProperty properties[] = {
    PT_SOURCE_PROPERTIES,
    {"location", PT_STRING, FIELD(location),
     .blurb = "A folder of dataset folders, one dataset folder, or a CSV file"},
    PT_READING_PROPERTIES(PtCorpusSource),
    PT_SERIES_PROPERTIES(PtCorpusSource, "96"),
    {"batch-size", PT_INTEGER, FIELD(sampling.batch_size), "32", "The windows in a batch", 1, 65536,
     NULL},
    {"batch-values", PT_INTEGER, FIELD(sampling.batch_values), "0",
     "The most values in a batch, which keeps at least one window; 0 for no limit", 0, G_MAXINT,
     NULL},
    {"max-covariates", PT_INTEGER, FIELD(sampling.max_covariates), "4",
     "The most covariates in a window, drawn at random", 0, G_MAXINT, NULL},
    {"exclude", PT_STRING, FIELD(exclude), .blurb = "The datasets never to use, as a,b"},
    {"hold-out", PT_STRING, FIELD(hold_out), .blurb = "The datasets to use only for validation"},
    {"validation-share", PT_REAL, FIELD(sampling.validation_share), "0.1",
     "How much of each series, at its end, is kept for validation", 0, 1, NULL},
    {"test-share", PT_REAL, FIELD(sampling.test_share), "0",
     "How much of each series, at its very end, neither training nor validation sees", 0, 1, NULL},
    {"distinct", PT_INTEGER, FIELD(sampling.distinct), "0",
     "The most different training windows, so that a cache gets hits; 0 for no limit", 0, G_MAXINT,
     NULL},
    {"memory", PT_INTEGER, FIELD(memory), "2048",
     "The MiB of data to keep loaded; it does not change what is drawn", 0, G_MAXINT, NULL},
    {0},
};

static gboolean open_source(gpointer stage, GError **error) {
  PtCorpusSource *self = stage;
  if (!self->location)
    return pt_fail(error, PT_ERROR_SETTING,
                   "corpussrc needs a location: a folder of datasets, or a CSV file");
  self->sampling.seed = self->parent.seed;
  self->options = (PtCorpusOptions){
      .dataset = {self->reading, .annotations = self->settings.annotations},
      .exclude = self->exclude,
      .hold_out = self->hold_out,
      .memory = (gsize)self->memory << 20,
  };
  return pt_series_settings_parse(&self->settings, &self->options.dataset.frame, error);
}

static void reset(gpointer stage) {
  PtCorpusSource *self = stage;
  g_clear_pointer(&self->corpus, pt_corpus_free);
}

/* Events that the user named must be read, but a dataset's own are only on offer. */
static gboolean open_corpus(PtCorpusSource *self, GError **error) {
  pt_ask_limits(self, &self->options.dataset.frame);
  self->corpus = pt_corpus_open(self->location, &self->options, error);
  if (!self->corpus)
    return FALSE;
  if (!self->settings.annotations.events || self->corpus->datasets->len == 0)
    return TRUE;
  PtDataset *file = self->corpus->datasets->pdata[0];
  return pt_corpus_use(self->corpus, file, error) &&
         pt_check_events_are_read(self, file->annotations, error);
}

static GPtrArray *create(gpointer stage, const PtTicket *ticket, GError **error) {
  PtCorpusSource *self = stage;
  if (!self->corpus && !open_corpus(self, error))
    return NULL;
  return pt_draw_batch(self->corpus, &self->sampling, ticket, error);
}

static const PtStageInfo info = {
    .title = "Training corpus",
    .description = "Draws windows with outcomes from datasets or a CSV file",
    .flow = PT_FLOW_SOURCE,
    .writes = "windows,ticket",
    .properties = properties,
    .open = open_source,
    .close = reset,
    .reset = reset,
    .create = create,
};

PT_DEFINE_STAGE(PtCorpusSource, pt_corpus_source, info)
