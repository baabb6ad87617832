/* What the commands that score forecasts share. */
#pragma once

#include "tools/cli/commands.h"

extern const PtOption pt_scoring_options[];

/* Fails if --baseline comes with an option that only a model obeys. */
gboolean pt_check_baseline(GHashTable *parameters, GError **error);
