/* pythiadecode: the backbone's last blocks and its head, then quantiles in the series' own units.
 *
 *   ... ! pythiaencode ! pythiadecode quantiles=0.05,0.5,0.95,mean ! forecastformat ! fdsink */
#include "core/model/readout.h"
#include "core/pythia/decoder.h"
#include "core/pythia/statecache.h"
#include "core/pythia/steering.h"
#include "plugins/base/finishing.h"
#include "plugins/base/views.h"

typedef struct {
  PtStage parent;
  PtFinishing finishing;
  PtDecoding decoding;
  int latent;
} PtDecode;

enum { WORLD, NUMERICAL, NO_LATENT };

static const PtProperty properties[] = {
    PT_FINISHING_PROPERTIES(PtDecode),
    {"total", PT_CHOICE, offsetof(PtDecode, decoding.total),
     .blurb = "Forecast the horizon's sum, peak or trough, as one step, if the model can",
     .choices = "none,sum,max,min"},
    {"readout", PT_CHOICE, offsetof(PtDecode, decoding.readout),
     .blurb = "Add a map of the latent states to the backbone's own, replace those, or read them "
              "with a new decoder",
     .choices = "residual,replace,query", .record = PT_RECORD_DEFAULT},
    {"strength", PT_REAL, offsetof(PtDecode, decoding.strength), "1",
     "How much of the residual readout to add; 0 is the backbone", 0, 1,
     .record = PT_RECORD_DEFAULT},
    {"latent", PT_CHOICE, offsetof(PtDecode, latent),
     .blurb = "The latent states to read: corrected, uncorrected or none",
     .choices = "world,numerical,none", .record = PT_RECORD_DEFAULT},
    {"history", PT_BOOLEAN, offsetof(PtDecode, decoding.history), "true",
     "Let the decoder see the history's tokens", .record = PT_RECORD_DEFAULT},
    {"reg", PT_BOOLEAN, offsetof(PtDecode, decoding.reg), "true",
     "Let the decoder see the REG token", .record = PT_RECORD_DEFAULT},
    {0},
};

static gboolean open_decode(gpointer stage, GError **error) {
  return pt_finishing_open(&((PtDecode *)stage)->finishing, error);
}

static void close_decode(gpointer stage) {
  pt_finishing_close(&((PtDecode *)stage)->finishing);
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtDecode *self = stage;
  PtViewOffer *offer = pt_view_offer(question);
  if (offer && self->finishing.raw)
    offer->suited = offer->usual = 0;
  if (offer && self->decoding.total)
    offer->possible &= PT_VIEW_SNAP;
  return FALSE;
}

/* What the decoder is asked: the batch's windows, or their plain forms. */
static PtQueries *pose(GstBuffer *batch, const PtBackbone *backbone, const PtSteering *steering) {
  const PtQueries *asked = pt_batch_get(batch, "queries");
  const PtTokens *own = pt_batch_get(batch, "tokens");
  GPtrArray *windows = steering ? steering->plain : pt_batch_get(batch, "windows");
  g_autoptr(PtTokens) tokens =
      steering && steering->rewrites
          ? pt_tokens_new(backbone->device, &backbone->patching, windows, own->options)
          : pt_tokens_ref(own);
  PtQueries *queries = pt_queries_new(windows, tokens);
  queries->width = asked ? asked->width : 0;
  return queries;
}

static PtTensor *decode(const PtDecode *self, GstBuffer *batch, const PtQueries *queries) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTensor *latent = pt_batch_get(
      batch, self->latent == WORLD && pt_batch_get(batch, "world") ? "world" : "prediction");
  PtEncoded before = {pt_batch_get(batch, "windows"), pt_batch_get(batch, "tokens"),
                      pt_batch_get(batch, "states")};
  g_autoptr(PtTensor) states =
      queries->layout == before.tokens
          ? pt_tensor_ref(before.states)
          : pt_encode_again(model->backbone, &before, queries->windows, queries->layout);
  return pt_decode(model, queries->layout, states, latent ? queries : NULL,
                   self->latent == NO_LATENT ? NULL : latent, self->decoding);
}

/* A gain on some steps does not say what becomes of a total. */
static gboolean forecast_totals(const PtDecode *self, GstBuffer *batch, const PtBackbone *backbone,
                                const PtSteering *steering, GError **error) {
  if (!pt_check_totals(backbone, pt_batch_get(batch, "windows"), error))
    return FALSE;
  if (steering || self->decoding.readout == PT_READOUT_QUERY)
    return pt_fail(error, PT_ERROR_INPUT,
                   "a total cannot be forecast with %s; forecast the steps instead",
                   steering ? "scheduled events" : "readout=query");
  g_autoptr(PtQueries) queries = pose(batch, backbone, NULL);
  g_autoptr(PtTensor) scaled = decode(self, batch, queries);
  g_autoptr(GPtrArray) totals = pt_read_totals(backbone, queries->windows, queries->layout, scaled,
                                               self->decoding.total, error);
  if (totals)
    pt_batch_set_forecasts(batch, totals, &self->finishing.finish);
  return totals != NULL;
}

/* Reading forecasts out makes the host wait for the device, and a loss needs none. */
static gboolean only_learns(PtDecode *self, GstBuffer *batch) {
  if (!((const PtModel *)pt_batch_get(batch, "model"))->store->rules)
    return FALSE;
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_FORECASTS_QUESTION);
  return !pt_stage_ask(self, &question);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtDecode *self = stage;
  const PtBackbone *backbone = ((const PtModel *)pt_batch_get(batch, "model"))->backbone;
  const PtSteering *steering = self->latent == WORLD ? pt_batch_get(batch, "steering") : NULL;
  pt_finishing_check_levels(&self->finishing, self, backbone->levels[0],
                            backbone->levels[backbone->n_levels - 1]);
  if (self->decoding.total)
    return forecast_totals(self, batch, backbone, steering, error);
  g_autoptr(PtQueries) queries = pose(batch, backbone, steering);
  g_autoptr(PtTensor) scaled = decode(self, batch, queries);
  pt_batch_set(batch, "decoded", pt_queries_get_type(), queries);
  pt_batch_set(batch, "scaled", pt_tensor_get_type(), scaled);
  if (!pt_batch_get(batch, "steering") && only_learns(self, batch))
    return pt_buffer_check(scaled->buffer, error);
  g_autoptr(GPtrArray) plain =
      pt_read_forecasts(backbone, queries->windows, queries->layout, scaled, error);
  if (!plain)
    return FALSE;
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint i = 0; i < plain->len; i++)
    g_ptr_array_add(forecasts, steering ? pt_steer(steering, i, plain->pdata[i])
                                        : pt_forecast_ref(plain->pdata[i]));
  pt_batch_set(batch, "unsteered", G_TYPE_PTR_ARRAY, plain);
  pt_batch_set_forecasts(batch, forecasts, &self->finishing.finish);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Pythia decoder",
    .description = "Runs the rest of the backbone and reads out quantiles",
    .flow = PT_FLOW_FILTER,
    .reads = {{"states", "pythiaencode"},
              {"tokens", "pythiapatch"},
              {"model", "pythiapatch"},
              {"windows", "serieswindow"}},
    .writes = "decoded,scaled,unsteered,forecasts",
    .properties = properties,
    .open = open_decode,
    .close = close_decode,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtDecode, pt_decode, info)
