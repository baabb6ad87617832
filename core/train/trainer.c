#include "core/train/trainer.h"

#include "core/tensor/gradient.h"
#include "core/tensor/rows.h"
#include "core/train/pool.h"

#include <math.h>

#define SMOOTHING 0.05

struct PtTrainer {
  PtRun *run;
  PtModel *model;
  PtTrainerSettings settings;
  PtOptimiser *optimiser;
  gboolean validating, owes_validation, unsaved;
  gboolean deserted;  /* by another rank */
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
  return self->deserted || (!self->owes_validation && pt_run_is_over(self->run, &self->settings));
}

double pt_trainer_loss(const PtTrainer *self) {
  return self->smooth_loss;
}

gboolean pt_trainer_save(PtTrainer *self, GError **error) {
  if (!self->unsaved || self->owes_validation || !pt_run_writes(self->run))
    return TRUE;
  if (!self->validating && !pt_model_save(self->model, self->run->folder, error))
    return FALSE;
  g_autoptr(PtSafetensors) state = pt_optimiser_export(self->optimiser, error);
  self->unsaved = !state || !pt_run_save(self->run, state, error);
  g_timer_start(self->since_save);
  return !self->unsaved;
}

/* One read serves the loss and all its terms. */
static gboolean add_to_record(PtTrainer *self, const char *name, const PtTensor *loss,
                              GHashTable *terms, double weight, GError **error) {
  g_autoptr(GList) names =
      terms ? g_list_sort(g_hash_table_get_keys(terms), (GCompareFunc)strcmp) : NULL;
  g_autoptr(PtTensor) column = pt_detach(loss);
  for (GList *each = names; each; each = each->next)
    pt_tensor_replace(&column, pt_concatenate(column, g_hash_table_lookup(terms, each->data)));
  names = g_list_prepend(names, (gpointer)name);
  g_autoptr(GBytes) bytes = pt_tensor_read(column, error);
  const float *value = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
  for (GList *each = names; bytes && each; each = each->next, value++)
    json_object_set_double_member(
        self->record, each->data,
        json_object_get_double_member_with_default(self->record, each->data, 0) + weight * *value);
  return bytes != NULL;
}

static gboolean check_record(const PtTrainer *self, GError **error) {
  g_autoptr(GList) values = json_object_get_values(self->record);
  for (GList *value = values; value; value = value->next)
    if (!isfinite(json_node_get_double(value->data)))
      return pt_fail(error, PT_ERROR_MODEL,
                     "the loss is not finite at step %d; %s keeps the last good checkpoint",
                     self->run->step + 1, self->run->folder);
  return TRUE;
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
  if (better && pt_run_writes(run) && !pt_model_save(self->model, run->folder, error))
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
  /* Only a finite loss shows that the last update left weights worth keeping. */
  if (g_timer_elapsed(self->since_save, NULL) >= settings->save_every &&
      !pt_trainer_save(self, error))
    return FALSE;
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
                         const PtTicket *ticket, GError **error) {
  gboolean validation = ticket && ticket->validation;
  int batches = validation ? self->settings.validation_batches : self->settings.accumulate;
  double weight = (ticket ? ticket->weight : 1) / batches;
  /* The gradient is queued first, so that the device works on while the host waits for the loss. */
  if (!validation)
    pt_optimiser_add(self->optimiser, loss, (float)weight);
  if (!add_to_record(self, validation ? "validation" : "loss", loss, terms, weight, error))
    return FALSE;
  if (++self->batches < batches)
    return TRUE;
  self->deserted = !pt_pool(self->model, self->record, pt_optimiser_gradients(self->optimiser));
  return self->deserted ||
         (check_record(self, error) && (validation ? end_validation : end_update)(self, error));
}
