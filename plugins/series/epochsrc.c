/* epochsrc: splits a file in time, and goes through every window of a part.
 *
 *   epochsrc location=ETTh1.csv ! latentscale ! latentpredict ! latentloss ! trainsink epochs=100
 *   epochsrc location=ETTh1.csv ! pythiaforecast ! forecastmetrics ! fdsink
 *
 * For a trainer it writes `slices`, shuffled anew in each epoch. Otherwise it writes `windows` with
 * their outcomes, in order. */
#include "core/latent/channels.h"
#include "core/series/dataset.h"
#include "core/train/cluster.h"
#include "plugins/base/reading.h"
#include "plugins/base/schedule.h"
#include "plugins/series/batcher.h"

/* The paper's batches, for few channels and for many. */
#define NARROW_CHANNELS 32
#define NARROW_BATCH 256
#define WIDE_BATCH 32

/* Patches of the widest latents would fill a common machine's memory at that size. */
#define WIDEST_LATENTS 512
#define PATCHED_BATCH 8

typedef struct {
  PtStage parent;
  char *location, *split;
  PtReadOptions reading;
  PtSeriesSettings settings;
  int stride, batch_size, part;
  gboolean reconstruct;

  PtDatasetOptions options;
} PtEpochSource;

#define FIELD(name) offsetof(PtEpochSource, name)

static const PtProperty properties[] = {
    {"location", PT_STRING, FIELD(location), .blurb = "The file of series"},
    PT_READING_PROPERTIES(PtEpochSource),
    PT_SERIES_PROPERTIES(PtEpochSource, NULL),
    {"split", PT_STRING, FIELD(split), "auto",
     .blurb = "The shares or steps of each series for training, validation and testing; auto is "
              "the model's, or else 0.7,0.1,0.2 or the standard split of an ETT file"},
    {"stride", PT_INTEGER, FIELD(stride), "1", "The steps from one window to the next", 1,
     G_MAXINT},
    {"batch-size", PT_INTEGER, FIELD(batch_size), "0",
     "The windows in a training batch; 0 is 256, or fewer for more than 32 channels", 0, 65536},
    {"reconstruct", PT_BOOLEAN, FIELD(reconstruct),
     .blurb = "Make windows of 24 steps and no horizon, to train an autoencoder"},
    {"part", PT_CHOICE, FIELD(part), "test", .blurb = "Without a trainer: the part to go through",
     .choices = "training,validation,test"},
    {0},
};

static gboolean open_source(gpointer stage, GError **error) {
  PtEpochSource *self = stage;
  if (!self->location)
    return pt_fail(error, PT_ERROR_SETTING, "epochsrc needs a location, the file of series");
  self->options = (PtDatasetOptions){self->reading, .annotations = self->settings.annotations};
  return pt_series_settings_parse(&self->settings, &self->options.frame, error);
}

typedef struct {
  PtEpochSource *source;
  PtEpochs *epochs;
  PtBatchPlan schedule;
  int batch_size, batches, held_batches;
  GArray *order; /* the training windows' starts, shuffled for this epoch */
  int epoch;
} Run;

/* Of the whole batch, from `first` to before `end`, a process pushes its own share. */
static gboolean push_slices(const Run *run, PtTicket *ticket, const GArray *starts, guint first,
                            guint end) {
  PtPartKind part = ticket->validation ? PT_PART_VALIDATION : PT_PART_TRAINING;
  g_autoptr(GPtrArray) share = g_ptr_array_new();
  g_ptr_array_set_size(share, (int)(end - first));
  pt_ticket_take(ticket, share);
  first += ticket->first;
  g_autoptr(PtSlices) slices = pt_slices_of(run->epochs, part, starts, first, first + share->len);
  slices->last = end == starts->len;
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "ticket", pt_ticket_get_type(), ticket);
  pt_batch_set(batch, "slices", pt_slices_get_type(), slices);
  return pt_stage_push(run->source, batch);
}

static void shuffle(Run *run, int epoch) {
  const GArray *starts = run->epochs->parts[PT_PART_TRAINING].starts;
  g_autofree char *purpose = g_strdup_printf("epoch %d", epoch);
  g_autoptr(GRand) random = pt_random_new(run->schedule.seed, purpose);
  int *order = (int *)g_array_set_size(run->order, starts->len)->data;
  for (int i = 0; i < (int)starts->len; i++) {
    int other = g_rand_int_range(random, 0, i + 1);
    order[i] = order[other];
    order[other] = g_array_index(starts, int, i);
  }
  run->epoch = epoch;
}

/* Validation batches are of equal size, since the trainer weighs them equally. An epoch's last
 * update is filled up with its first batches. */
static gboolean push_ticket(gpointer data, PtTicket *ticket, G_GNUC_UNUSED GError **error) {
  Run *run = data;
  if (ticket->validation) {
    const GArray *held = run->epochs->parts[PT_PART_VALIDATION].starts;
    return push_slices(run, ticket, held, (guint64)held->len * ticket->index / run->held_batches,
                       (guint64)held->len * (ticket->index + 1) / run->held_batches);
  }
  int updates = (run->batches - 1) / run->schedule.accumulate + 1;
  if (run->epoch != ticket->step / updates)
    shuffle(run, ticket->step / updates);
  guint number = (guint)(ticket->step % updates) * run->schedule.accumulate + ticket->index;
  guint first = number % run->batches * run->batch_size;
  return push_slices(run, ticket, run->order, first, MIN(first + run->batch_size, run->order->len));
}

/* A finished run still gets a batch, from which the trainer learns whether the settings are its
 * own.
 */
static gboolean feed_trainer(Run *run, GError **error) {
  const PtEpochs *epochs = run->epochs;
  pt_post_note(run->source,
               "%u channels; %u windows of %d + %d steps to train on and %u to validate on",
               epochs->columns->len, epochs->parts[PT_PART_TRAINING].starts->len, epochs->context,
               epochs->horizon, epochs->parts[PT_PART_VALIDATION].starts->len);
  run->schedule.steps = MAX(run->schedule.steps, run->schedule.first + 1);
  return pt_schedule_follow(&run->schedule, push_ticket, run, error);
}

static gboolean push_windows(PtEpochSource *self, const PtDataset *file, const PtEpochs *epochs,
                             PtLimits limits, GError **error) {
  if (self->reconstruct)
    return pt_fail(error, PT_ERROR_PIPELINE, "epochsrc reconstruct=true needs a trainsink");
  const GArray *cuts = epochs->parts[self->part].cuts;
  PtBatcher batcher = {self, .limits = limits};
  for (guint i = 0; i < cuts->len; i++) {
    if (!pt_batcher_add(&batcher, pt_annotations_cut(file->annotations, file->frame,
                                                     &g_array_index(cuts, PtCut, i))))
      return FALSE;
    if (!batcher.windows)
      pt_progress_report(pt_bus_progress(self), "Forecasting", i + 1, cuts->len);
  }
  return pt_batcher_flush(&batcher);
}

/* NULL for the file's usual one. Any but the model's may hold out rows that it has seen. */
static char *choose_split(PtEpochSource *self) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_SPLIT_QUESTION);
  const char *models =
      pt_stage_ask(self, &question) ? gst_structure_get_string(question, "split") : NULL;
  if (!self->split || g_str_equal(self->split, "auto"))
    return g_strdup(models);
  if (models && !g_str_equal(models, self->split))
    pt_post_note(self,
                 "the model was trained with split=%s; on the same file, split=%s may validate and "
                 "test on rows that it has seen",
                 models, self->split);
  return g_strdup(self->split);
}

static int choose_batch_size(PtEpochSource *self, int channels) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_PATCHES_QUESTION);
  if (self->batch_size)
    return self->batch_size;
  if (pt_usual_latent_width(channels) == WIDEST_LATENTS && pt_stage_ask(self, &question))
    return PATCHED_BATCH;
  return channels <= NARROW_CHANNELS ? NARROW_BATCH : WIDE_BATCH;
}

static int count_batches(const Run *run, PtPartKind part) {
  return (int)(run->epochs->parts[part].starts->len - 1) / run->batch_size + 1;
}

static gboolean run_source(gpointer stage, G_GNUC_UNUSED GCancellable *stop, GError **error) {
  PtEpochSource *self = stage;
  PtDatasetOptions options = self->options;
  PtLimits limits = pt_ask_limits(self, &options.frame);
  g_autofree char *split = choose_split(self);
  PtEpochOptions lengths = {split, options.frame.context, options.frame.horizon, self->stride,
                            self->reconstruct};
  g_autoptr(PtDataset) file = pt_dataset_from_file(self->location, &options);
  if (!pt_dataset_load(file, error) || !pt_check_events_are_read(self, file->annotations, error))
    return FALSE;
  g_autoptr(PtEpochs) epochs = pt_epochs_new(file->frame, &lengths, error);
  if (!epochs)
    return FALSE;
  g_autoptr(GArray) order = g_array_new(FALSE, TRUE, sizeof(int));
  Run run = {self, epochs,
             .batch_size = choose_batch_size(self, (int)epochs->columns->len) * pt_cluster_size(),
             .order = order, .epoch = -1};
  run.batches = count_batches(&run, PT_PART_TRAINING);
  run.held_batches = count_batches(&run, PT_PART_VALIDATION);
  pt_stage_gauge(self, "epoch_batches", run.batches);
  pt_stage_gauge(self, "held_batches", run.held_batches);
  return pt_schedule_ask(self, run.batches, run.held_batches, &run.schedule)
             ? feed_trainer(&run, error)
             : push_windows(self, file, epochs, limits, error);
}

static const PtStageInfo info = {
    .title = "Epochs of a file",
    .description = "Splits a file in time, and goes through every window of a part",
    .flow = PT_FLOW_SOURCE,
    .writes = "windows,slices,ticket",
    .properties = properties,
    .open = open_source,
    .run = run_source,
};

PT_DEFINE_STAGE(PtEpochSource, pt_epoch_source, info)
