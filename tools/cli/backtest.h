/* What the commands that score forecasts share. */
#pragma once

#include "tools/cli/commands.h"

extern const PtOption pt_scoring_options[];
