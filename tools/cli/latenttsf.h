/* `pythia train latenttsf` and `original`, which run several descriptions in turn. */
#pragma once

#include "tools/cli/options.h"

/* Trains an autoencoder if the recipe needs one and is given none, then the recipe, and prints the
 * model's scores on the test rows. The parameters have `data` and `folder`. */
gboolean pt_train_latent(PtArguments *arguments, const char *recipe, GError **error);
