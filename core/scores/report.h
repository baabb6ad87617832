/* Scores as text. */
#pragma once

#include "core/scores/scores.h"

typedef enum { PT_REPORT_TABLE, PT_REPORT_CSV, PT_REPORT_JSON } PtReportFormat;

/* Each group, and then all of them as "overall". */
void pt_write_scores(GString *text, const PtScoreboard *board, PtReportFormat format);
