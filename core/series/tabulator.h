/* Rows of text to the rows of a table. */
#pragma once

#include "core/series/layout.h"
#include "core/series/plain.h"

#define PT_MAX_SERIES 1000000

typedef struct {
  PtFaults *faults;
  PtRowLayoutOptions options;
  gboolean keyed;
  gint64 arrival; /* the next stamp for a row without a time, or 0 to number such rows */

  PtRowLayout layout;
  PtTimeColumn times;
  PtNumberStyle style;
  GArray *columns;     /* PtNumberColumn, for each of the table's */
  int switches;        /* the column whose "on" and "off" are numbers, or -1 */
  PtNotation notation; /* of the times so far */
  gboolean first_is_iso;

  PtTable *table;  /* NULL until the layout is known */
  guint64 count;   /* of rows, in all tables */
  guint64 filled;  /* of their cells, those that the input spelled out */
  guint series;    /* the label of the last row's id */
  GHashTable *ids; /* hashes of all so far */
  GString *id, *time;
} PtTabulator;

/* Finds the layout, once the first four fields are set. `sample` lists PtTextRow. */
gboolean pt_tabulator_start(PtTabulator *self, const PtTextRow *names, const GPtrArray *sample,
                            PtPointHabit habit, GError **error);

/* Gives the table a column for each new name. */
void pt_tabulator_extend(PtTabulator *self, const PtTextRow *names);

/* Learns how times and numbers are written from a row that is added later. */
void pt_tabulator_observe(PtTabulator *self, const PtTextRow *row);

/* Whether the rows observed leave that open. */
gboolean pt_tabulator_is_open(const PtTabulator *self);

/* Passes what was observed on to the header, before the rows are added. */
void pt_tabulator_settle(PtTabulator *self, const PtTextRow *names);

/* If it `may_wait`, a row that later ones may explain is not added, and the result is FALSE. */
gboolean pt_tabulator_add(PtTabulator *self, const PtTextRow *row, gboolean may_wait);

/* The parts of that. Each is FALSE for a time or a cell that pt_tabulator_add() has to deal with.
 */
gboolean pt_tabulator_stamp(PtTabulator *self, const PtTextRow *row, PtStamp *stamp);
gboolean pt_tabulator_cell(PtTabulator *self, guint column, const char *text, double *cell);

/* Forgets all but the first four fields. */
void pt_tabulator_clear(PtTabulator *self);
