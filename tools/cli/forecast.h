/* What the commands that forecast from a file share. */
#pragma once

#include "tools/cli/commands.h"

/* The words that a forecast reads, and how it is batched and written. */
extern const PtOption pt_forecast_options[];

/* --quality, and the check that no other option needs a single pass. */
extern const PtOption pt_quality_options[];
gboolean pt_check_quality(GHashTable *parameters, GError **error);

/* Runs a built-in description on the first operand, or on standard input for "-". */
gboolean pt_run_on_file(PtArguments *arguments, const char *pipeline, GError **error);
