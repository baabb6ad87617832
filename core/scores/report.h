/* Scores as text. */
#pragma once

#include "core/scores/scores.h"

typedef enum { PT_REPORT_TABLE, PT_REPORT_CSV, PT_REPORT_JSON } PtReportFormat;

/* Each group, and then all of them as "overall". */
void pt_write_scores(GString *text, const PtScoreboard *board, PtReportFormat format);

/* CSV of raw sums: group, id, target and origin, then pt_sum_names. */
void pt_write_scored_header(GString *text);
void pt_write_scored(GString *text, const PtScored *scored);
