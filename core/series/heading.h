/* What the first lines of a CSV file show: its separator, and which line names the columns. */
#pragma once

#include "core/series/fields.h"

typedef struct {
  const GPtrArray *lines;
  const char *comment; /* the last before them, without its mark, or NULL */
  const char *wanted;  /* a name that marks the header, or NULL */
  int separator;       /* if the file states it, else -1 */
} PtFirstLines;

typedef struct {
  char separator;
  PtTextRow *names;   /* NULL if there are none */
  gboolean nameless;  /* the file starts with several columns of bare numbers */
  guint start;        /* the first line after the header */
  gboolean has_rows;  /* some line fits the names */
  gboolean row_names; /* each row starts with a field that has no name, as R writes them */
  gboolean ragged;    /* rows leave off the empty fields at their end */
} PtHeading;

/* The caller frees `names`. */
PtHeading pt_heading_find(const PtFirstLines *opening);

/* Whether the row has no number, date or time, as titles, units and footnotes have none. */
gboolean pt_row_is_words(const PtTextRow *row);

/* Whether its first text is "Total" or the like. */
gboolean pt_row_is_total(const PtTextRow *row);

/* The first name that comes a second time, or NULL. */
const char *pt_row_repeated_name(const PtTextRow *names);
