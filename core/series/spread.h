/* Wide layouts, whose column names are times or parts of times. */
#pragma once

#include "core/series/fields.h"

typedef enum {
  PT_SPREAD_NONE,
  PT_SPREAD_DATES,  /* 2024-01-31, 2024-02-01 */
  PT_SPREAD_YEARS,  /* 1990, 1991, or steps as in d_1, d_2 */
  PT_SPREAD_CLOCKS, /* 00:00, 00:15 or H1, H2, beside a column of dates */
  PT_SPREAD_MONTHS, /* Jan, Feb or Q1, Q2, beside a column of years */
} PtSpreadKind;

typedef struct {
  PtSpreadKind kind;
  GArray *places;    /* int */
  GPtrArray *labels; /* for each of those: its time, or what completes that of its row */
} PtSpread;

/* The columns of the kind that most names are of. Without any, the arrays are empty. */
PtSpread pt_spread_find(const PtTextRow *names);

/* Makes it PT_SPREAD_NONE. */
void pt_spread_reset(PtSpread *spread);

void pt_spread_clear(PtSpread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtSpread, pt_spread_clear)
