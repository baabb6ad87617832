/* pythialoss: the latent objective of stage 1 (equation 5), or the pinball loss of stage 2.
 *
 *   ... ! pythiaencode targets=true ! ... ! pythiacorrect ! pythialoss objective=latent ! trainsink
 *   ... ! pythiadecode ! pythialoss ! trainsink */
#include "core/model/model.h"
#include "core/pythia/objective.h"
#include "core/pythia/steering.h"
#include "core/tensor/mix.h"
#include "core/train/cluster.h"
#include "plugins/base/stage.h"

#include <math.h>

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

/* The loss of one batch, as it is added up. */
typedef struct {
  const PtTicket *ticket;
  PtTensor *loss;
  GHashTable *terms;
  gboolean taught; /* this rank or another has outcomes */
} Sum;

/* Adds `weight` times a `mean` over `count` things, unless it is NULL, and logs it if it has a
 * name. Every rank must make the same calls. */
static void add_term(Sum *sum, const char *name, const PtTensor *mean, int count, double weight) {
  double factor = pt_cluster_reweigh(count, sum->ticket->weight);
  sum->taught = sum->taught || !isnan(factor);
  if (!mean || isnan(factor))
    return;
  g_autoptr(PtTensor) term = pt_add(NULL, mean, (float)factor);
  if (name)
    g_hash_table_insert(sum->terms, (gpointer)name, pt_tensor_ref(term));
  pt_tensor_replace(&sum->loss, pt_add(sum->loss, term, (float)weight));
}

static gboolean add_latent_loss(const PtLoss *self, GstBuffer *batch, Sum *sum, GError **error) {
  PtLatentProblem problem = {
      .queries = pt_batch_get(batch, "queries"),
      .prediction = need(batch, "prediction", "pythiapredict", error),
      .world = pt_batch_get(batch, pt_batch_get(batch, "world") ? "world" : "prediction"),
      .context = pt_batch_get(batch, "context"),
      .correction = pt_batch_get(batch, "correction"),
      .reference = self->reference,
      .most_patches = self->patches,
      .ticket = sum->ticket,
  };
  problem.targets = need(batch, "targets", "pythiaencode targets=true", error);
  if (*error)
    return FALSE;
  g_auto(PtLatentLoss) parts = {0};
  pt_latent_loss(&problem, &parts);
  add_term(sum, "jepa", parts.jepa, parts.subjects, self->jepa_weight);
  add_term(sum, "scale", parts.scale, parts.subjects, self->scale_weight);
  add_term(sum, "reference", parts.reference, parts.subjects, 1);
  return TRUE;
}

static gboolean add_forecast_loss(const PtLoss *self, GstBuffer *batch, Sum *sum, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtSteering *steering = pt_batch_get(batch, "steering");
  const PtTensor *scaled = need(batch, "scaled", "pythiadecode", error);
  if (!scaled)
    return FALSE;
  int steps = 0, readings = 0;
  g_autoptr(PtTensor) pinball =
      self->objective == PINBALL ? pt_pinball_loss(model->backbone, pt_batch_get(batch, "decoded"),
                                                   scaled, self->relative, &steps)
                                 : NULL;
  g_autoptr(PtTensor) reading =
      steering ? pt_steering_loss(steering, pt_batch_get(batch, "unsteered"), &readings) : NULL;
  add_term(sum, NULL, pinball, steps, 1);
  add_term(sum, "reading", reading, readings, self->objective == PINBALL ? READING_WEIGHT : 1);
  return TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtLoss *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  g_autoptr(GHashTable) terms =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pt_tensor_unref);
  Sum sum = {ticket ? ticket : &(PtTicket){.weight = 1}, .terms = terms};
  if (!(self->objective == LATENT ? add_latent_loss : add_forecast_loss)(self, batch, &sum, error))
    return FALSE;
  if (!sum.taught)
    return pt_fail(
        error, PT_ERROR_INPUT,
        "a batch has no outcomes to learn from; use corpussrc, or serieswindow outcomes=true");
  g_autoptr(PtTensor) loss = sum.loss ? sum.loss : pt_tensor_zeros(model->store->device, 1, 1);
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
