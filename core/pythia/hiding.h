/* Windows with a part hidden from the model, for Pythia's tasks and ablations. */
#pragma once

#include "core/series/window.h"

/* The masked-block task. The last `block` + `suffix` steps of history become the horizon, in which
 * the targets are hidden for `block` steps and everything else is known. NULL if that would leave a
 * target nothing to go on, or nothing to reconstruct. */
PtWindow *pt_window_mask(const PtWindow *window, int block, int suffix);

/* The targets alone; the covariates stay reachable as `whole`. */
PtWindow *pt_window_targets_only(const PtWindow *window);
