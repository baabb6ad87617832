/* Cells as files write them: numbers with marks and units, and the spellings of "missing". */
#pragma once

#include "core/series/options.h"

#define PT_UNIT_BYTES 16

typedef struct {
  guint8 shown;   /* a set of PtDecimal: the marks of the numbers that left no doubt */
  guint8 assumed; /* the PtDecimal that a number such as 1,234 was read with */
  char open;      /* the mark of such a number, if there was one */
  gboolean bare;  /* there was a whole number such as 987, which makes 1.023 suspect */
  gboolean has_numbers;
  char unit[PT_UNIT_BYTES]; /* of the first */
} PtNumberColumn;

/* What 1.234 is when no other number decides. */
typedef enum { PT_POINT_UNSURE, PT_POINT_USUAL, PT_POINT_CERTAIN } PtPointHabit;

/* What holds for all the columns of a file. */
typedef struct {
  PtDecimal given;
  PtPointHabit habit;
  guint8 shown;
} PtNumberStyle;

typedef enum {
  PT_CELL_NUMBER, /* or an infinity */
  PT_CELL_MISSING,
  PT_CELL_UNAVAILABLE,
  PT_CELL_TEXT,
  PT_CELL_OPEN, /* a number, but nothing so far says which */
} PtCellKind;

/* Learns from a cell, ahead of reading it. */
void pt_number_observe(PtNumberStyle *style, PtNumberColumn *column, const char *text);

/* Whether a cell that was observed would be PT_CELL_OPEN. */
gboolean pt_number_is_open(const PtNumberStyle *style, const PtNumberColumn *column);

/* A number at odds with the earlier ones of its column is text. */
PtCellKind pt_number_read(PtNumberStyle *style, PtNumberColumn *column, const char *text,
                          double *value);

/* Why text that looks like a number was not read as one, to follow its name in a sentence. NULL for
 * ordinary words. */
const char *pt_number_fault(const char *text);

/* Whether it is a number in any style, or a word for one that is missing. */
gboolean pt_is_value(const char *text);

/* Reads on, off, true and false as 1 and 0. */
gboolean pt_parse_switch(const char *text, double *value);
