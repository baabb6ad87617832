/* The results of a plan, for people and for programs. */
#pragma once

#include "tools/ablate/effects.h"

/* One page that needs no other file, and runs no script. */
void pt_write_page(GString *text, const PtSchedule *schedule, const PtResults *results);

/* A record for each variant, group and metric. */
void pt_write_effects_csv(GString *text, const PtSchedule *schedule, const PtResults *results);

/* The overall changes and the answers, for a terminal. */
void pt_write_summary(GString *text, const PtSchedule *schedule, const PtResults *results);

/* The verdict that both metrics give overall, or else PT_VERDICT_NOT_RESOLVED. */
PtVerdict pt_overall_verdict(const PtResults *results, const PtVariant *variant);

/* The answer to a variant's question. */
const char *pt_answer(PtVerdict verdict);

typedef struct {
  char text[32];
} PtFigure;

/* Such as "+3.1%" for a logarithm of a ratio, or "?" if it is not finite. */
PtFigure pt_percent(double change);
