/* pythialoss: the latent objective of stage 1 (equation 5), or the pinball loss of stage 2.
 *
 *   ... ! pythiaencode targets=true ! ... ! pythiacorrect ! pythialoss objective=latent ! trainsink
 *   ... ! pythiadecode ! pythialoss ! trainsink */
#include "core/model/model.h"
#include "core/pythia/objective.h"
#include "core/pythia/steering.h"
#include "core/tensor/mix.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  int objective, reference, patches;
  gboolean relative;
  double jepa_weight, scale_weight;
} PtLoss;

/* Beside the pinball loss, which is about a tenth as large. */
#define READING_WEIGHT 0.02

enum { PINBALL, LATENT, READING };

static const PtProperty properties[] = {
    {"objective", PT_CHOICE, offsetof(PtLoss, objective),
     .blurb = "What is compared: forecasts with outcomes, world states with target states, or "
              "only what events were read to do with what they did",
     .choices = "pinball,latent,reading"},
    {"relative", PT_BOOLEAN, offsetof(PtLoss, relative),
     .blurb = "Divide each target's pinball loss by the error of seasonal naive in its history"},
    {"jepa-weight", PT_REAL, offsetof(PtLoss, jepa_weight), "1",
     "The weight of the error in direction", 0, 1e6},
    {"scale-weight", PT_REAL, offsetof(PtLoss, scale_weight), "0.05",
     "The weight of the error in size", 0, 1e6},
    {"reference", PT_CHOICE, offsetof(PtLoss, reference),
     .blurb = "The reference loss: at each patch's own temperature, none, at temperature 1, or "
              "against the least of the numerical, null-context and random-context errors",
     .choices = "adaptive,none,fixed,minimum"},
    {"patches", PT_INTEGER, offsetof(PtLoss, patches), "6",
     "The most patches of a target that the latent objective supervises", 1, G_MAXINT},
    {0},
};

static gpointer need(GstBuffer *batch, const char *name, const char *maker, GError **error) {
  gpointer value = pt_batch_get(batch, name);
  if (!value && !*error)
    g_set_error(error, PT_ERROR, PT_ERROR_PIPELINE, "pythialoss needs `%s`; add %s before it", name,
                maker);
  return value;
}

static void add_term(PtTensor **loss, GHashTable *terms, const char *name, PtTensor *term,
                     double weight) {
  if (!term)
    return;
  g_hash_table_insert(terms, (gpointer)name, pt_tensor_ref(term));
  pt_tensor_replace(loss, pt_add(*loss, term, (float)weight));
}

static PtTensor *latent_loss(const PtLoss *self, GstBuffer *batch, GHashTable *terms,
                             GError **error) {
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  PtLatentProblem problem = {
      .queries = pt_batch_get(batch, "queries"),
      .prediction = need(batch, "prediction", "pythiapredict", error),
      .world = pt_batch_get(batch, pt_batch_get(batch, "world") ? "world" : "prediction"),
      .context = pt_batch_get(batch, "context"),
      .correction = pt_batch_get(batch, "correction"),
      .reference = self->reference,
      .most_patches = self->patches,
      .seed = ticket ? ticket->seed : 0,
  };
  problem.targets = need(batch, "targets", "pythiaencode targets=true", error);
  g_auto(PtLatentLoss) parts = {0};
  PtTensor *loss = NULL;
  if (*error || !pt_latent_loss(&problem, &parts))
    return NULL;
  add_term(&loss, terms, "jepa", parts.jepa, self->jepa_weight);
  add_term(&loss, terms, "scale", parts.scale, self->scale_weight);
  add_term(&loss, terms, "reference", parts.reference, 1);
  return loss;
}

static PtTensor *forecast_loss(const PtLoss *self, GstBuffer *batch, GHashTable *terms,
                               GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtSteering *steering = pt_batch_get(batch, "steering");
  const PtTensor *scaled = need(batch, "scaled", "pythiadecode", error);
  if (!scaled)
    return NULL;
  PtTensor *loss =
      self->objective == PINBALL
          ? pt_pinball_loss(model->backbone, pt_batch_get(batch, "decoded"), scaled, self->relative)
          : NULL;
  g_autoptr(PtTensor) reading =
      steering ? pt_steering_loss(steering, pt_batch_get(batch, "unsteered")) : NULL;
  add_term(&loss, terms, "reading", reading, self->objective == PINBALL ? READING_WEIGHT : 1);
  return loss;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtLoss *self = stage;
  g_autoptr(GHashTable) terms =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pt_tensor_unref);
  g_autoptr(PtTensor) loss = self->objective == LATENT ? latent_loss(self, batch, terms, error)
                                                       : forecast_loss(self, batch, terms, error);
  if (!loss)
    return !*error && pt_fail(error, PT_ERROR_INPUT,
                              "a batch has no outcomes to learn from; use corpussrc, or "
                              "serieswindow outcomes=true");
  pt_batch_set(batch, "loss", pt_tensor_get_type(), loss);
  pt_batch_set(batch, "terms", G_TYPE_HASH_TABLE, terms);
  return pt_buffer_check(loss->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia objectives",
    .description = "Compares forecasts or world states with what really followed",
    .flow = PT_FLOW_FILTER,
    .reads = {{"tokens", "pythiapatch"}, {"model", "pythiapatch"}},
    .writes = "loss,terms",
    .properties = properties,
    .process = process,
};

PT_DEFINE_STAGE(PtLoss, pt_loss, info)
