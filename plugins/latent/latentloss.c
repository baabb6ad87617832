/* latentloss: LatentTSF's objectives. The stages before it decide which one applies.
 *
 *   latentencode ! latentdecode                   the reconstruction's MAE
 *   latentencode ! latentpredict ! latentdecode   10 Pred + 15 Align, and whatever else has weight
 *   latentpredict                                 the forecast's MSE
 *
 * A forecaster is validated by its forecast's MSE, and those errors become its bands. */
#include "core/latent/bands.h"
#include "core/latent/layout.h"
#include "core/tensor/batch.h"
#include "core/tensor/mix.h"
#include "core/tensor/rows.h"
#include "plugins/latent/needs.h"

enum { MEAN, SUM };
enum { STEP, WINDOW };
enum { LATENT, OBSERVED };

typedef struct {
  PtStage parent;
  double pred, align, perceptual, reconstruction;
  int reduce, align_over, align_in, validate_in;

  GArray *errors; /* of the validation in hand */
} PtLatentLoss;

#define FIELD(name) offsetof(PtLatentLoss, name)
#define RECORDED .record = PT_RECORD_DEFAULT

static const PtProperty properties[] = {
    {"pred", PT_REAL, FIELD(pred), "10", "The weight of the latent states' squared error", 0, 1e6,
     RECORDED},
    {"align", PT_REAL, FIELD(align), "15", "The weight of one minus their cosine", 0, 1e6,
     RECORDED},
    {"perceptual", PT_REAL, FIELD(perceptual), "0", "The weight of the decoded forecast's MSE", 0,
     1e6, RECORDED},
    {"reconstruction", PT_REAL, FIELD(reconstruction), "0",
     "The weight of the outcome's MAE once encoded and decoded, for an unfrozen autoencoder", 0,
     1e6, RECORDED},
    {"reduce", PT_CHOICE, FIELD(reduce),
     .blurb = "Average or sum Pred over a window, and the reconstruction's error over the channels",
     .choices = "mean,sum", RECORDED},
    {"align-over", PT_CHOICE, FIELD(align_over),
     .blurb = "Take a cosine for each step, or one for a window's whole horizon",
     .choices = "step,window", RECORDED},
    {"align-in", PT_CHOICE, FIELD(align_in),
     .blurb = "Align the latent states, or the decoded forecast and the outcome",
     .choices = "latent,observed", RECORDED},
    {"validate-in", PT_CHOICE, FIELD(validate_in), "observed",
     .blurb = "Choose the epoch by the training's own terms, or by the decoded forecast's MSE",
     .choices = "latent,observed", RECORDED},
    {0},
};

static gboolean open_loss(gpointer stage, GError **error) {
  PtLatentLoss *self = stage;
  self->errors = g_array_new(FALSE, FALSE, sizeof(float));
  return self->pred + self->align + self->perceptual > 0 ||
         pt_fail(error, PT_ERROR_SETTING,
                 "latentloss needs a weight for pred, align or perceptual");
}

static void close_loss(gpointer stage) {
  g_clear_pointer(&((PtLatentLoss *)stage)->errors, g_array_unref);
}

static gboolean reads_estimates(const PtLatentLoss *self) {
  return self->perceptual > 0 || self->align_in == OBSERVED;
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtLatentLoss *self = stage;
  if (!gst_structure_has_name(question, PT_DECODING_QUESTION))
    return FALSE;
  gst_structure_set(question, "estimates", G_TYPE_BOOLEAN, reads_estimates(self), "reconstruction",
                    G_TYPE_BOOLEAN, self->reconstruction > 0, NULL);
  return TRUE;
}

typedef struct {
  PtLatentLoss *self;
  GstBuffer *batch;
  const PtLayout *layout;
  PtStore *store;
  PtTensor *loss;
  GHashTable *terms;
} Sum;

/* Takes `term`. */
static void add_term(Sum *sum, const char *name, PtTensor *term, double weight) {
  g_hash_table_insert(sum->terms, (gpointer)name, term);
  if (weight > 0)
    pt_tensor_replace(&sum->loss, pt_add(sum->loss, term, (float)weight));
}

static void add_reconstruction(Sum *sum, const PtTensor *truth, double weight, GError **error) {
  const PtTensor *decoded = pt_batch_decoded(sum->batch, "reconstruction", error);
  if (decoded)
    add_term(sum, "reconstruction", pt_mean_absolute_error(decoded, truth),
             weight * (sum->self->reduce == SUM ? truth->columns : 1));
}

static void add_alignment(Sum *sum, const PtTensor *predicted, const PtTensor *expected) {
  int rows = sum->self->align_over == WINDOW ? (int)sum->layout->starts->len : predicted->rows;
  int columns = predicted->rows / rows * predicted->columns;
  g_autoptr(PtTensor) a = pt_reshape(predicted, rows, columns);
  g_autoptr(PtTensor) b = pt_reshape(expected, rows, columns);
  add_term(sum, "align", pt_mean_cosine_distance(a, b), sum->self->align);
}

static void add_latent_terms(Sum *sum, GError **error) {
  const PtLatentLoss *self = sum->self;
  const PtTensor *predicted = pt_batch_get(sum->batch, "predicted");
  const PtTensor *expected = pt_batch_get(sum->batch, "expected");
  double values = (double)sum->layout->channels->horizon * predicted->columns;
  add_term(sum, "pred", pt_mean_squared_error(predicted, expected),
           self->pred * (self->reduce == SUM ? values : 1));
  if (self->align_in == LATENT)
    add_alignment(sum, predicted, expected);
  if (!reads_estimates(self) && self->reconstruction == 0)
    return;
  const PtTensor *estimates =
      reads_estimates(self) ? pt_batch_decoded(sum->batch, "estimates", error) : NULL;
  g_autoptr(PtTensor) truth = pt_layout_outcomes(sum->layout, sum->layout->truth);
  g_autoptr(PtTensor) filled = pt_layout_outcomes(sum->layout, sum->layout->observations);
  if (estimates && self->align_in == OBSERVED)
    add_alignment(sum, estimates, filled);
  if (estimates && self->perceptual > 0)
    add_term(sum, "perceptual", pt_mean_squared_error(estimates, truth), self->perceptual);
  if (self->reconstruction > 0 && pt_batch_teaches(sum->batch))
    add_reconstruction(sum, truth, self->reconstruction, error);
}

/* The loss is the forecast's MSE, unless the latent terms have made one. */
static void validate(Sum *sum, GError **error) {
  const PtSlices *slices = pt_batch_get(sum->batch, "slices");
  const PtChannels *channels = sum->layout->channels;
  const PtTensor *estimates = pt_batch_decoded(sum->batch, "estimates", error);
  if (!estimates)
    return;
  g_autoptr(PtTensor) truth = pt_layout_outcomes(sum->layout, sum->layout->truth);
  add_term(sum, "mse", pt_mean_squared_error(estimates, truth), sum->loss ? 0 : 1);
  const PtTicket *ticket = pt_batch_get(sum->batch, "ticket");
  GArray *errors = ticket->index ? sum->self->errors : g_array_set_size(sum->self->errors, 0);
  guint total = slices->epochs->parts[slices->part].starts->len;
  if (ticket->weight > 0 &&
      !pt_bands_collect(errors, channels, estimates, truth, slices->first, total, error))
    return;
  if (slices->last) {
    pt_bands_pool(errors);
    pt_bands_fit(sum->store, channels, errors);
  }
}

static void add_forecast_terms(Sum *sum, GError **error) {
  gboolean teaches = pt_batch_teaches(sum->batch);
  pt_bands_fit(sum->store, sum->layout->channels, NULL);
  if (pt_batch_get(sum->batch, "latents") && (teaches || sum->self->validate_in == LATENT))
    add_latent_terms(sum, error);
  else if (teaches)
    sum->loss = pt_mean_squared_error(pt_batch_get(sum->batch, "predicted"),
                                      pt_batch_get(sum->batch, "expected"));
  if (!teaches && !*error)
    validate(sum, error);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  g_autoptr(GHashTable) terms =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pt_tensor_unref);
  Sum sum = {stage, batch, pt_batch_get(batch, "layout"), model->store, NULL, terms};
  if (pt_batch_get(batch, "predicted"))
    add_forecast_terms(&sum, error);
  else
    add_reconstruction(&sum, sum.layout->truth, 1, error);
  g_autoptr(PtTensor) loss = sum.loss;
  pt_batch_set(batch, "loss", pt_tensor_get_type(), loss);
  pt_batch_set(batch, "terms", G_TYPE_HASH_TABLE, terms);
  return loss && !*error && pt_buffer_check(loss->buffer, error);
}

static const PtStageInfo info = {
    .title = "LatentTSF objectives",
    .description = "Compares latent states, forecasts or reconstructions with what really followed",
    .flow = PT_FLOW_FILTER,
    .reads = {{"slices", "epochsrc, which makes them for a trainsink,"},
              {"layout", "latentscale"},
              {"model", "latentscale"}},
    .writes = "loss,terms",
    .properties = properties,
    .open = open_loss,
    .close = close_loss,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtLatentLoss, pt_latent_loss, info)
