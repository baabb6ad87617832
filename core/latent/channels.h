/* What a LatentTSF reads, as its config.json has it:
 *
 *   "step": "1h", "context": 720, "horizon": 96, "split": "8640,2880,2880", "length": 14400,
 *   "channels": [{"name": "OT", "mean": 17.1, "deviation": 9.2}, ...]
 *
 * An autoencoder alone has no context or horizon. The length, of the three parts together, only
 * tells the runs on two files apart. */
#pragma once

#include "core/latent/epochs.h"
#include "core/model/model.h"

#define PT_MAX_LATENT_WIDTH 8192

typedef struct {
  char *model_name;
  GPtrArray *names;
  double *means, *deviations; /* of the training rows */
  char *step, *split;
  int context, horizon; /* or 0 */
} PtChannels;

PT_DECLARE_SHARED(PtChannels, pt_channels)

PtChannels *pt_channels_load(const PtModel *model, GError **error);

/* Gives a model that is to learn from `epochs` their lengths and, if it is new, their channels. */
gboolean pt_channels_record(PtModel *model, const PtEpochs *epochs, GError **error);

/* The window's row for each channel, found as by pt_find_name(). Fails if it lacks one, has another
 * target or another step. */
int *pt_channels_find(const PtChannels *channels, const PtWindow *window, GError **error);

/* The width of latents and backbones for so many channels, as on the paper's datasets. */
int pt_usual_latent_width(int channels);
