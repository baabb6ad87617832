/* A probe's findings as text. */
#pragma once

#include "core/probe/probe.h"

/* A column for each sequence. */
void pt_findings_write_table(GString *text, const PtFindings *findings);

/* One line, which also has the spectra and trajectories. */
void pt_findings_write_json(GString *text, const PtFindings *findings);
