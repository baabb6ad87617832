/* A probe's trajectories side by side, above its spectra. */
#pragma once

#include "core/probe/probe.h"

gboolean pt_plot_findings(const PtFindings *findings, const char *path, GError **error);
