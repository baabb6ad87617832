/* latentbands: a LatentTSF's estimates as medians in the series' own units, with quantiles from its
 * validation errors.
 *
 *   ... ! latentpredict ! latentdecode ! latentbands quantiles=0.05,0.5,0.95 ! forecastformat ! ...
 */
#include "core/latent/bands.h"
#include "core/latent/layout.h"
#include "plugins/base/finishing.h"
#include "plugins/base/views.h"
#include "plugins/latent/needs.h"

typedef struct {
  PtStage parent;
  PtFinishing finishing;
} PtLatentBands;

static const PtProperty properties[] = {PT_FINISHING_PROPERTIES(PtLatentBands), {0}};

static gboolean open_bands(gpointer stage, GError **error) {
  return pt_finishing_open(&((PtLatentBands *)stage)->finishing, error);
}

static void close_bands(gpointer stage) {
  pt_finishing_close(&((PtLatentBands *)stage)->finishing);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtLatentBands *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const PtLayout *layout = pt_batch_get(batch, "layout");
  const PtTensor *estimates = pt_batch_decoded(batch, "estimates", error);
  g_autoptr(GPtrArray) forecasts =
      estimates ? pt_bands_forecast(model->store, layout->channels, pt_batch_get(batch, "windows"),
                                    estimates, error)
                : NULL;
  if (!forecasts)
    return FALSE;
  const PtForecast *first = forecasts->pdata[0];
  pt_finishing_check_levels(&self->finishing, self, first->levels[0],
                            first->levels[first->n_levels - 1]);
  pt_batch_set_forecasts(batch, forecasts, &self->finishing.finish);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "LatentTSF bands",
    .description = "Turns estimates into quantiles, by the model's validation errors",
    .flow = PT_FLOW_FILTER,
    .reads = {{"predicted", "latentpredict"},
              {"layout", "latentscale"},
              {"model", "latentscale"},
              {"windows", "serieswindow"}},
    .writes = "forecasts",
    .properties = properties,
    .open = open_bands,
    .close = close_bands,
    .process = process,
};

PT_DEFINE_STAGE(PtLatentBands, pt_latent_bands, info)
