/* trainsink: walks back from each batch's `loss`, updates the model, validates and checkpoints.
 *
 *   corpussrc location=data ! pythiaforecast ! pythialoss
 *     ! trainsink location=run learn=decoder.* steps=500
 *
 * Upstream it tells pythiapatch which parameters learn, and a source which batches to make.
 * Under mpirun it trains together with the other ranks, and only rank 0 writes. */
#include "core/model/manifest.h"
#include "core/tensor/gradient.h"
#include "core/train/trainer.h"
#include "plugins/base/source.h"
#include "plugins/train/lossplot.h"
#include "plugins/train/ranks.h"

#include <math.h>

/* Drawing reads the whole log, which would outweigh a short epoch. */
#define SECONDS_BETWEEN_PLOTS 10

typedef struct {
  PtStage parent;
  char *location, *learn;
  int seed;
  gboolean rehearse;
  PtTrainerSettings settings;

  PtRun *run;
  gboolean asked;                  /* by a model, how it is to be trained */
  gboolean scheduled;              /* a source has asked which batches to make */
  int epoch_batches, held_batches; /* as a source that works in epochs has said, or else 0 */
  gint64 next_plot;                /* monotonic time */
  PtTrainer *trainer;
  gboolean failed;
} PtTrainSink;

#define FIELD(name) offsetof(PtTrainSink, name)
#define TRAINER(name) FIELD(settings.name)
#define OPTIMISER(name) FIELD(settings.optimiser.name)

static const PtProperty properties[] = {
    {"location", PT_STRING, FIELD(location),
     .blurb = "The run's folder; a run already there is continued"},
    {"learn", PT_STRING, FIELD(learn), "*",
     .blurb =
         "The groups of parameters that learn, with relative rates, as in predictor,decoder.*=0.1"},
    {"seed", PT_INTEGER, FIELD(seed), "42", "Decides the first weights and every batch", 0,
     G_MAXINT},
    {"steps", PT_INTEGER, OPTIMISER(steps), "0",
     "The most updates to make; 0 is those of all epochs, or else 10000", 0, G_MAXINT - 1},
    {"epochs", PT_INTEGER, OPTIMISER(epochs), "0",
     "Passes over the windows of epochsrc, each followed by a validation; 0 counts only steps", 0,
     G_MAXINT},
    {"accumulate", PT_INTEGER, TRAINER(accumulate), "1", "Batches to an update", 1, G_MAXINT},
    {"rate", PT_REAL, OPTIMISER(rate), "1e-4", "The peak learning rate", 0, 1e30},
    {"schedule", PT_CHOICE, OPTIMISER(schedule),
     .blurb = "What the rate does after its warm-up; with epochs, it changes only between them",
     .choices = "cosine,constant"},
    {"warmup", PT_INTEGER, OPTIMISER(warmup), "-1",
     "Updates over which the rate rises; -1 is a fifth of all, at most 2000", -1, G_MAXINT},
    {"decay", PT_REAL, OPTIMISER(decay), "0.01", "AdamW's weight decay", 0, 1e3},
    {"beta1", PT_REAL, OPTIMISER(beta1), "0.9", "AdamW's first momentum", 0, 0.999999},
    {"beta2", PT_REAL, OPTIMISER(beta2), "0.999", "AdamW's second momentum", 0, 0.999999},
    {"clip", PT_REAL, OPTIMISER(clip), "1", "The largest norm of the gradient; 0 for no limit", 0,
     1e30},
    {"anchor", PT_REAL, OPTIMISER(anchor), "0",
     "The weight of the penalty on leaving the backbone's weights", 0, 1e30},
    {"ema", PT_REAL, OPTIMISER(ema_from), "0.996", "The target encoder's decay at the first step",
     0, 1},
    {"ema-end", PT_REAL, OPTIMISER(ema_to), "0.9999", "The target encoder's decay at the last step",
     0, 1},
    {"validate-every", PT_INTEGER, TRAINER(validate_every), "0",
     "Updates between validations; 0 is an epoch, or else a tenth of all", 0, G_MAXINT},
    {"validation-batches", PT_INTEGER, TRAINER(validation_batches), "8",
     "Batches in a validation; with 0 the last model is kept instead of the best", 0, G_MAXINT},
    {"patience", PT_INTEGER, TRAINER(patience), "0",
     "Stop after this many validations without a gain; 0 never does", 0, G_MAXINT},
    {"save-every", PT_REAL, TRAINER(save_every), "120",
     "Seconds between checkpoints, besides those at validations", 0, 1e9},
    {"rehearse", PT_BOOLEAN, FIELD(rehearse),
     .blurb =
         "End at the first loss, which shows that the stages work, and leave the folder alone"},
    {0},
};

static PtTrainerSettings effective_settings(const PtTrainSink *self) {
  PtTrainerSettings settings = self->settings;
  int epoch = (self->epoch_batches - 1) / settings.accumulate + 1;
  gint64 all = (gint64)settings.optimiser.epochs * epoch;
  int most = all ? (int)MIN(all, G_MAXINT - 1) : G_MAXINT;
  int steps = settings.optimiser.steps ? MIN(settings.optimiser.steps, most)
              : all                    ? most
                                       : PT_USUAL_STEPS;
  settings.optimiser.steps = steps;
  settings.optimiser.epoch_steps = epoch;
  if (self->held_batches && settings.validation_batches)
    settings.validation_batches = self->held_batches;
  settings.optimiser.warmup =
      settings.optimiser.warmup < 0 ? MIN(steps / 5, 2000) : settings.optimiser.warmup;
  if (!settings.validate_every)
    settings.validate_every = all ? epoch : MAX(steps / 10, 1);
  return settings;
}

/* The other ranks read the run once rank 0 has opened it. */
static PtRun *open_run(const char *folder, GError **error) {
  if (!pt_cluster_enter(error))
    return NULL;
  PtRun *run = pt_cluster_rank() == 0 ? pt_run_open(folder, error) : NULL;
  if (*error)
    return NULL;
  g_autoptr(GPtrArray) present = pt_cluster_meet(g_variant_new("()"));
  if (!present) {
    g_clear_pointer(&run, pt_run_free);
    pt_cluster_leave(TRUE, error);
    return NULL;
  }
  return run ? run : pt_run_follow(folder, error);
}

static gboolean open_sink(gpointer stage, GError **error) {
  PtTrainSink *self = stage;
  if (!self->location)
    return pt_fail(error, PT_ERROR_SETTING, "trainsink needs a location, the folder for the run");
  if (!pt_check_rules(self->learn, error))
    return FALSE;
  if (self->rehearse)
    self->run = pt_run_new(self->location);
  else if (pt_find_ranks(self, error))
    self->run = open_run(self->location, error);
  self->asked = self->scheduled = self->failed = FALSE;
  self->epoch_batches = self->held_batches = 0;
  return self->run != NULL;
}

/* A pipeline that is stopped, as by Ctrl-C, loses no update. */
static void close_sink(gpointer stage) {
  PtTrainSink *self = stage;
  g_autoptr(GError) error = NULL;
  if (self->trainer && !self->failed && !pt_trainer_save(self->trainer, &error))
    pt_post_error(self, error);
  g_clear_pointer(&self->trainer, pt_trainer_free);
  g_clear_pointer(&self->run, pt_run_free);
  pt_cluster_leave(FALSE, NULL);
}

static gboolean answer(gpointer stage, GstStructure *question) {
  PtTrainSink *self = stage;
  if (!self->run)
    return FALSE;
  gst_structure_get(question, "epoch-batches", G_TYPE_INT, &self->epoch_batches, "held-batches",
                    G_TYPE_INT, &self->held_batches, NULL);
  PtTrainerSettings s = effective_settings(self);
  int steps = pt_run_is_over(self->run, &s) ? self->run->step : s.optimiser.steps;
  if (gst_structure_has_name(question, PT_TRAINING_QUESTION)) {
    self->asked = TRUE;
    gst_structure_set(question, "learn", G_TYPE_STRING, self->learn, "seed", G_TYPE_INT, self->seed,
                      "resume", G_TYPE_STRING, self->rehearse ? NULL : self->run->state_path, NULL);
    return TRUE;
  }
  if (!gst_structure_has_name(question, PT_SCHEDULE_QUESTION))
    return FALSE;
  self->scheduled = TRUE;
  gst_structure_set(question, "seed", G_TYPE_INT, self->seed, "first", G_TYPE_INT, self->run->step,
                    "steps", G_TYPE_INT, steps, "accumulate", G_TYPE_INT, s.accumulate,
                    "validate-every", G_TYPE_INT, s.validate_every, "validation-batches",
                    G_TYPE_INT, s.validation_batches, NULL);
  return TRUE;
}

static gboolean fail_as_stale(PtTrainSink *self, GError **error) {
  g_autoptr(GstElement) element = gst_object_ref(self);
  while (element && !strstr(G_OBJECT_TYPE_NAME(element), "Queue")) {
    g_autoptr(GstElement) after = element;
    g_autoptr(GstPad) pad = gst_element_get_static_pad(after, "sink");
    g_autoptr(GstPad) peer = pad ? gst_pad_get_peer(pad) : NULL;
    element = peer ? gst_pad_get_parent_element(peer) : NULL;
  }
  return pt_fail(error, PT_ERROR_PIPELINE,
                 "%s lets a stage that learns run ahead of trainsink, on stale weights; remove it, "
                 "or move it before the first such stage",
                 element ? GST_OBJECT_NAME(element) : "a queue");
}

/* Ranks that each read a whole stream would all learn the same thing. */
static gboolean check_source(const PtTrainSink *self, GError **error) {
  return self->scheduled || pt_cluster_size() == 1 ||
         pt_fail(error, PT_ERROR_SETTING,
                 "ranks cannot share a stream; train on a file or a folder, or without mpirun");
}

static gboolean agree(const PtTrainSink *self, const char *identity, GError **error) {
  g_autoptr(GString) text = g_string_new(identity);
  g_string_append_printf(text, ", step %d", self->run->step);
  for (const PtProperty *property = properties; property->name; property++) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(self), property->name, &value);
    g_autofree char *setting = gst_value_serialize(&value);
    g_string_append_printf(text, ", %s=%s", property->name, setting);
  }
  return pt_cluster_agree(text->str, error);
}

static gboolean begin(PtTrainSink *self, GstBuffer *batch, GError **error) {
  PtModel *model = pt_batch_get(batch, "model");
  if (!self->asked || !model->store->rules)
    return pt_fail(error, PT_ERROR_PIPELINE, "a model can have only one trainsink");
  if (self->settings.optimiser.epochs && !self->epoch_batches)
    return pt_fail(error, PT_ERROR_SETTING, "only epochsrc has epochs; give steps instead");
  g_autofree char *weights = pt_model_fingerprint(model);
  g_autofree char *chain = pt_manifest_chain(model->manifest);
  g_autofree char *identity = g_strdup_printf("model %.8s, stages \"%s\", learn=%s, seed=%d",
                                              weights, chain, self->learn, self->seed);
  if (!check_source(self, error) || !agree(self, identity, error))
    return FALSE;
  if (pt_cluster_total(pt_needs_gradient(pt_batch_get(batch, "loss"))) == 0)
    return pt_fail(error, PT_ERROR_SETTING,
                   "the loss depends on none of the parameters in learn=%s", self->learn);
  if (!pt_run_identify(self->run, identity, error))
    return FALSE;
  PtTrainerSettings settings = effective_settings(self);
  self->trainer =
      pt_trainer_new(self->run, model, &settings, pt_batch_get(batch, "ticket") != NULL);
  pt_post_note(self, "training %" G_GSIZE_FORMAT " parameters from step %d to %d",
               pt_store_count_learning(model->store), self->run->step, settings.optimiser.steps);
  return TRUE;
}

static gboolean plot_now_and_then(PtTrainSink *self, GError **error) {
  gint64 now = g_get_monotonic_time();
  if (now < self->next_plot || !pt_run_writes(self->run))
    return TRUE;
  self->next_plot = now + (gint64)SECONDS_BETWEEN_PLOTS * G_USEC_PER_SEC;
  return pt_plot_losses(self->run, error);
}

static gboolean train(PtTrainSink *self, GstBuffer *batch, GError **error) {
  const PtTensor *loss = pt_batch_get(batch, "loss");
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  gboolean validation = ticket && ticket->validation;
  if (!pt_is_fresh(loss))
    return fail_as_stale(self, error);
  if ((!self->trainer && !begin(self, batch, error)) || pt_trainer_is_done(self->trainer) ||
      !pt_trainer_take(self->trainer, loss, pt_batch_get(batch, "terms"), ticket, error))
    return FALSE;
  PtTrainerSettings settings = effective_settings(self);
  if (validation && ticket->step > 0 && ticket->index + 1 == settings.validation_batches &&
      !plot_now_and_then(self, error))
    return FALSE;
  g_autofree char *task = g_strdup_printf("Training: step %d, loss %.4g", self->run->step,
                                          pt_trainer_loss(self->trainer));
  if (!validation)
    pt_progress_report(pt_bus_progress(self), task, self->run->step, settings.optimiser.steps);
  return !pt_trainer_is_done(self->trainer);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtTrainSink *self = stage;
  gboolean more = !self->rehearse && train(self, batch, error);
  self->failed = *error != NULL;
  return more;
}

static gboolean finish(gpointer stage, GError **error) {
  PtTrainSink *self = stage;
  const PtRun *run = self->run;
  self->failed = self->trainer && !pt_trainer_save(self->trainer, error);
  if (self->failed || !check_source(self, error) || !pt_cluster_leave(TRUE, error))
    return FALSE;
  if (!pt_run_writes(run))
    return TRUE;
  if (run->step == 0)
    return pt_fail(error, PT_ERROR_INPUT, "the input ended before the first update");
  if (!isfinite(run->best))
    pt_post_note(self, "%s holds the model of step %d", run->folder, run->step);
  else if (run->best_step == 0)
    pt_post_note(
        self,
        "%d steps did not improve on the validation loss %.4g; %s holds the model as it began",
        run->step, run->best, run->folder);
  else
    pt_post_note(self, "%s holds the model of step %d of %d, with validation loss %.4g",
                 run->folder, run->best_step, run->step, run->best);
  return pt_plot_losses(run, error);
}

static const PtStageInfo info = {
    .title = "Trainer",
    .description = "Updates the model with AdamW, validates it and keeps checkpoints",
    .flow = PT_FLOW_SINK,
    .reads = {{"loss", "pythialoss"}, {"model", "pythiapatch"}},
    .properties = properties,
    .open = open_sink,
    .close = close_sink,
    .process = process,
    .finish = finish,
    .answer = answer,
};

PT_DEFINE_STAGE(PtTrainSink, pt_train_sink, info)
