/* latentpredict: forecasts the latent states or, without latentencode, the observations themselves.
 *
 *   ... ! latentscale ! latentencode ! latentpredict backbone=itransformer ! latentdecode ! ...
 *   ... ! latentscale ! latentpredict backbone=itransformer ! ...
 *
 * `predicted` has a row for each step of each window's horizon, and in training `expected` has what
 * followed. Observations need no decoder, so their prediction is written as `estimates` too. */
#include "core/latent/backbones.h"
#include "core/latent/layout.h"
#include "core/tensor/series.h"
#include "plugins/base/schedule.h"
#include "plugins/latent/needs.h"

#define PATCHES_IN_CONTEXT 6
#define LEAST_CONTEXT 4
#define NORM_EPSILON 1e-5F

typedef struct {
  PtStage parent;
  int backbone;
  PtLatentShape shape;
  double dropout;
  gboolean normalize;
} PtLatentPredict;

static const struct {
  const char *name;
  PtTensor *(*run)(PtLatentPass *pass);
  gboolean periodic, attends, patches, reads_calendar;
} backbones[] = {
    {"dlinear", .run = pt_dlinear},
    {"cmos", pt_cmos, .periodic = TRUE},
    {"timebase", pt_timebase, .periodic = TRUE},
    {"patchtst", pt_patchtst, .attends = TRUE, .patches = TRUE},
    {"itransformer", pt_itransformer, .attends = TRUE, .reads_calendar = TRUE},
    {"timexer", pt_timexer, .attends = TRUE, .patches = TRUE, .reads_calendar = TRUE},
};

#define FIELD(name) offsetof(PtLatentPredict, name)

static const PtProperty properties[] = {
    {"backbone", PT_CHOICE, FIELD(backbone), .blurb = "The forecaster",
     .choices = "dlinear,cmos,timebase,patchtst,itransformer,timexer", .record = PT_RECORD_SHAPE},
    {"width", PT_INTEGER, FIELD(shape.width), "0",
     "The size of a transformer's tokens; 0 is that of a latent state", 0, PT_MAX_LATENT_WIDTH,
     .record = PT_RECORD_SHAPE},
    {"hidden", PT_INTEGER, FIELD(shape.hidden), "0",
     "The size of a transformer's feed-forward layers; 0 is twice the width", 0,
     PT_MAX_LATENT_WIDTH, .record = PT_RECORD_SHAPE},
    {"layers", PT_INTEGER, FIELD(shape.layers), "2", "A transformer's blocks", 1, 64,
     .record = PT_RECORD_SHAPE},
    {"heads", PT_INTEGER, FIELD(shape.heads), "4", "A transformer's attention heads", 1, 256,
     .record = PT_RECORD_SHAPE},
    {"patch", PT_INTEGER, FIELD(shape.patch), "0",
     "The steps in a token of PatchTST or TimeXer; 0 is a sixth of the context", 0, G_MAXINT,
     .record = PT_RECORD_SHAPE},
    {"period", PT_INTEGER, FIELD(shape.period), "24", "The steps in a period of CMoS or TimeBase",
     1, G_MAXINT, .record = PT_RECORD_SHAPE},
    {"dropout", PT_REAL, FIELD(dropout), "0.1",
     "The share of a transformer's values dropped in training", 0, 0.9,
     .record = PT_RECORD_DEFAULT},
    {"normalize", PT_BOOLEAN, FIELD(normalize),
     .blurb = "Give each step of the history a layer norm without parameters",
     .record = PT_RECORD_SHAPE},
    {0},
};

static gboolean answer(gpointer stage, GstStructure *question) {
  return gst_structure_has_name(question, PT_PATCHES_QUESTION) &&
         backbones[((const PtLatentPredict *)stage)->backbone].patches;
}

static gboolean settle_shape(const PtLatentPredict *self, int width, int context,
                             PtLatentShape *shape, GError **error) {
  const char *name = backbones[self->backbone].name;
  *shape = self->shape;
  shape->width = shape->width ? shape->width : width;
  shape->hidden = shape->hidden ? shape->hidden : 2 * shape->width;
  shape->patch = shape->patch ? shape->patch : MAX(context / PATCHES_IN_CONTEXT, 1);
  gboolean periodic = backbones[self->backbone].periodic;
  int least = periodic ? MAX(shape->period, LEAST_CONTEXT) : shape->patch;
  if (context < least)
    return pt_fail(error, PT_ERROR_SETTING,
                   "%s needs a context of %d steps, not %d; give a longer one, or a shorter %s",
                   name, least, context, periodic ? "period" : "patch");
  return !backbones[self->backbone].attends ||
         (shape->width % shape->heads == 0 && shape->width / shape->heads <= PT_MAX_HEAD_WIDTH) ||
         pt_fail(error, PT_ERROR_SETTING,
                 "%s cannot split a width of %d into %d equal heads of at most %d; change either",
                 name, shape->width, shape->heads, PT_MAX_HEAD_WIDTH);
}

/* Tensors count their rows, and kernels a row's values, in ints. */
static gboolean check_size(const PtLatentPass *pass, int channels, int context, GError **error) {
  double steps = (double)context + pass->horizon;
  return ((double)pass->windows * channels * steps < G_MAXINT / 4 &&
          (double)context * pass->horizon < G_MAXINT / 4) ||
         pt_fail(error, PT_ERROR_SETTING,
                 "%d windows of %d channels and %.0f steps are too large a batch; give a smaller "
                 "--batch-size, --context or --horizon",
                 pass->windows, channels, steps);
}

/* `pass` lacks only its inputs. */
static PtTensor *predict(const PtLatentPredict *self, PtLatentPass pass, const PtLayout *layout,
                         const PtTensor *table) {
  g_autoptr(PtTensor) history =
      self->normalize ? pt_layer_norm(table, NULL, NULL, NORM_EPSILON) : pt_tensor_ref(table);
  g_autoptr(PtTensor) series = pt_turned_runs(history, layout->starts, layout->context);
  g_autoptr(PtTensor) calendar =
      backbones[self->backbone].reads_calendar
          ? pt_turned_runs(layout->calendar, layout->starts, layout->context)
          : NULL;
  pass.series = series;
  pass.calendar = calendar;
  g_autoptr(PtTensor) y = backbones[self->backbone].run(&pass);
  return pt_turn(y, pass.windows);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtLatentPredict *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const PtLayout *layout = pt_batch_get(batch, "layout");
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  const PtSlices *slices = pt_batch_get(batch, "slices");
  const PtTensor *latents = pt_batch_get(batch, "latents");
  const PtTensor *table = latents ? latents : layout->observations;
  if (!layout->channels->horizon || !layout->context || (slices && !slices->epochs->horizon))
    return pt_fail(error, PT_ERROR_MODEL,
                   "%s has no horizon to forecast; `pythia train latenttsf` makes a model that has",
                   model->name);
  PtLatentPass pass = {pt_scope(model->store, "predictor", "latentpredict"),
                       .windows = (int)layout->starts->len, .horizon = layout->channels->horizon,
                       .learning = pt_batch_teaches(batch)};
  g_autoptr(GRand) random = pass.learning ? pt_ticket_random(ticket, "dropout", 0) : NULL;
  if (random)
    pass.dropout = (PtDropout){(float)self->dropout, g_rand_int(random)};
  int width = latents ? table->columns : pt_usual_latent_width(table->columns);
  if (!settle_shape(self, width, layout->context, &pass.shape, error) ||
      !check_size(&pass, table->columns, layout->context, error))
    return FALSE;
  g_autoptr(PtTensor) predicted = predict(self, pass, layout, table);
  g_autoptr(PtTensor) expected =
      slices ? pt_layout_outcomes(layout, latents ? latents : layout->truth) : NULL;
  pt_batch_set(batch, "predicted", pt_tensor_get_type(), predicted);
  pt_batch_set(batch, "expected", pt_tensor_get_type(), expected);
  pt_batch_set(batch, "estimates", pt_tensor_get_type(), latents ? NULL : predicted);
  return pt_buffer_check(predicted->buffer, error);
}

static const PtStageInfo info = {
    .title = "LatentTSF predictor",
    .description = "Forecasts latent states, or else observations, with one of six backbones",
    .flow = PT_FLOW_FILTER,
    .reads = {{"layout", "latentscale"}, {"model", "latentscale"}},
    .writes = "predicted,expected,estimates",
    .in_chain = TRUE,
    .properties = properties,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtLatentPredict, pt_latent_predict, info)
