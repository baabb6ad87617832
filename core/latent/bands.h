/* Quantiles around a point forecast, from its errors on the validation windows. A channel's errors
 * have a size for each step of the horizon, and one shape. The model keeps both. */
#pragma once

#include "core/latent/channels.h"
#include "core/series/forecast.h"

/* Appends some windows' errors to `errors` (float), as [windows, horizon, channels]. `first` is the
 * batch's place among `total` windows; of very many, an even sample is kept. */
gboolean pt_bands_collect(GArray *errors, const PtChannels *channels, const PtTensor *estimates,
                          const PtTensor *truth, guint first, guint total, GError **error);

/* Together (core/train/cluster.h): replaces this rank's `errors` by those of all. */
void pt_bands_pool(GArray *errors);

/* Measures the model's bands (store.h). With NULL for `errors`, a new model gets empty ones. */
void pt_bands_fit(PtStore *store, const PtChannels *channels, const GArray *errors);

/* A PtForecast of the targets of each window, whose median is the estimate. */
GPtrArray *pt_bands_forecast(const PtStore *store, const PtChannels *channels,
                             const GPtrArray *windows, const PtTensor *estimates, GError **error);
