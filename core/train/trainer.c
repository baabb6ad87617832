#include "core/train/trainer.h"

#include <math.h>

#define SMOOTHING 0.05

struct PtTrainer {
  PtRun *run;
  PtModel *model;
  PtTrainerSettings settings;
  PtOptimiser *optimiser;
  gboolean validating, owes_validation, unsaved;
  int batches;        /* of the update or validation in hand */
  JsonObject *record; /* their mean losses */
  double smooth_loss;
  GTimer *since_start, *since_save;
};

PtTrainer *pt_trainer_new(PtRun *run, PtModel *model, const PtTrainerSettings *settings,
                          gboolean validating) {
  PtTrainer *self = g_new(PtTrainer, 1);
  validating = validating && settings->validation_batches > 0;
  *self = (PtTrainer){
      .run = run,
      .model = pt_model_ref(model),
      .settings = *settings,
      .optimiser = pt_optimiser_new(model->store, &settings->optimiser),
      .validating = validating,
      .owes_validation = validating && run->step == 0,
      .record = json_object_new(),
      .smooth_loss = NAN,
      .since_start = g_timer_new(),
      .since_save = g_timer_new(),
  };
  if (run->step == 0)
    run->best = INFINITY;
  return self;
}

void pt_trainer_free(PtTrainer *self) {
  pt_optimiser_free(self->optimiser);
  pt_model_unref(self->model);
  json_object_unref(self->record);
  g_timer_destroy(self->since_start);
  g_timer_destroy(self->since_save);
  g_free(self);
}

gboolean pt_run_is_over(const PtRun *run, const PtTrainerSettings *settings) {
  return run->step >= settings->optimiser.steps ||
         (settings->patience && run->setbacks >= settings->patience);
}

gboolean pt_trainer_is_done(const PtTrainer *self) {
  return !self->owes_validation && pt_run_is_over(self->run, &self->settings);
}

double pt_trainer_loss(const PtTrainer *self) {
  return self->smooth_loss;
}

gboolean pt_trainer_save(PtTrainer *self, GError **error) {
  if (!self->unsaved || self->owes_validation)
    return TRUE;
  if (!self->validating && !pt_model_save(self->model, self->run->folder, error))
    return FALSE;
  g_autoptr(PtSafetensors) state = pt_optimiser_export(self->optimiser, error);
  self->unsaved = !state || !pt_run_save(self->run, state, error);
  g_timer_start(self->since_save);
  return !self->unsaved;
}

static gboolean add_to_record(PtTrainer *self, const char *name, const PtTensor *loss, int batches,
                              GError **error) {
  g_autoptr(GBytes) bytes = pt_tensor_read(loss, error);
  if (!bytes)
    return FALSE;
  double value = *(const float *)g_bytes_get_data(bytes, NULL);
  json_object_set_double_member(self->record, name,
                                json_object_get_double_member_with_default(self->record, name, 0) +
                                    value / batches);
  return isfinite(value) ||
         pt_fail(error, PT_ERROR_MODEL,
                 "the loss is not finite at step %d; %s keeps the last good checkpoint",
                 self->run->step + 1, self->run->folder);
}

static gboolean write_record(PtTrainer *self, GError **error) {
  g_autoptr(JsonObject) record = self->record;
  self->record = json_object_new();
  self->batches = 0;
  self->unsaved = TRUE;
  json_object_set_int_member(record, "step", self->run->step);
  json_object_set_double_member(record, "seconds",
                                round(1000 * g_timer_elapsed(self->since_start, NULL)) / 1000);
  return pt_run_log(self->run, record, error);
}

/* The first validation is of the untouched model, which therefore stays unless training beats it.
 */
static gboolean end_validation(PtTrainer *self, GError **error) {
  PtRun *run = self->run;
  double loss = json_object_get_double_member(self->record, "validation");
  gboolean better = loss < run->best;
  pt_store_settle(self->model->store);
  if (better && !pt_model_save(self->model, run->folder, error))
    return FALSE;
  run->best = better ? loss : run->best;
  run->best_step = better ? run->step : run->best_step;
  run->setbacks = better ? 0 : run->setbacks + 1;
  self->owes_validation = FALSE;
  return write_record(self, error) && (run->step == 0 || pt_trainer_save(self, error));
}

static gboolean end_update(PtTrainer *self, GError **error) {
  const PtTrainerSettings *settings = &self->settings;
  PtUpdate update;
  if (!pt_optimiser_update(self->optimiser, self->run->step, &update, error))
    return FALSE;
  pt_store_settle(self->model->store);
  double loss = json_object_get_double_member(self->record, "loss");
  self->smooth_loss =
      isnan(self->smooth_loss) ? loss : self->smooth_loss + SMOOTHING * (loss - self->smooth_loss);
  json_object_set_double_member(self->record, "rate", update.rate);
  json_object_set_double_member(self->record, "gradient_norm", update.gradient_norm);
  if (settings->optimiser.anchor > 0)
    json_object_set_double_member(self->record, "anchor", update.anchor_loss);
  self->owes_validation =
      pt_validates_at(++self->run->step, settings->optimiser.steps, settings->validate_every) &&
      self->validating;
  return write_record(self, error);
}

gboolean pt_trainer_take(PtTrainer *self, const PtTensor *loss, GHashTable *terms,
                         gboolean validation, GError **error) {
  int batches = validation ? self->settings.validation_batches : self->settings.accumulate;
  if (!add_to_record(self, validation ? "validation" : "loss", loss, batches, error))
    return FALSE;
  /* Only a finite loss shows that the last update left weights worth keeping. */
  if (self->batches == 0 && g_timer_elapsed(self->since_save, NULL) >= self->settings.save_every &&
      !pt_trainer_save(self, error))
    return FALSE;
  g_autoptr(GList) names =
      terms ? g_list_sort(g_hash_table_get_keys(terms), (GCompareFunc)strcmp) : NULL;
  for (GList *name = names; name; name = name->next)
    if (!add_to_record(self, name->data, g_hash_table_lookup(terms, name->data), batches, error))
      return FALSE;
  if (!validation)
    pt_optimiser_add(self->optimiser, loss, 1.F / (float)batches);
  return ++self->batches < batches || (validation ? end_validation : end_update)(self, error);
}
