/* The picture of a run's losses. */
#pragma once

#include "core/train/run.h"

/* Draws the run's log in its folder, as loss.png. */
gboolean pt_plot_losses(const PtRun *run, GError **error);
