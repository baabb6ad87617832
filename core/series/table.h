/* Parsed rows: a series, a time and a cell for each other column. */
#pragma once

#include "core/series/time.h"

typedef struct {
  PtTime time;
  guint series; /* the label of its id */
  guint line;
} PtStamp;

typedef struct {
  char *source;  /* the file's name, for messages */
  GStrv columns; /* all but the time and the ids */
  int n_columns;
  char *time_column; /* NULL if there is none, and rows are numbered instead */
  GStrv id_columns;
  gboolean ids_guessed; /* rather than named by the user */
  char *usual_target;   /* the column that a recognised layout forecasts, or NULL */
} PtHeader;

PT_DECLARE_SHARED(PtHeader, pt_header)

typedef struct {
  PtHeader *header;
  GArray *stamps;    /* PtStamp */
  GArray *cells;     /* double, row by row: a number, a label, or NaN for missing */
  GPtrArray *labels; /* the distinct texts */
  GHashTable *codes; /* text -> 1 + its position in `labels` */
  char *time_fault;  /* about the first time that could not be read, or NULL */
  guint infinities;  /* cells that held one, and count as missing */
} PtTable;

PT_DECLARE_SHARED(PtTable, pt_table)

PtTable *pt_table_new(const PtHeader *header);

/* Adds the rows of a table with the same header. */
void pt_table_append(PtTable *table, const PtTable *more);

/* The same for one row, and only the labels that it uses. */
void pt_table_append_row(PtTable *table, const PtTable *from, guint row);

/* Fails if the table cannot take so many more rows. */
gboolean pt_table_check_room(const PtTable *table, guint rows, GError **error);

/* The position of `text` among the labels, where it is added if new. */
guint pt_table_intern(PtTable *table, const char *text);

/* A cell holds text as a NaN whose payload is its label. pt_cell_label() is -1 for other cells. */
double pt_cell_from_label(guint label);
gint64 pt_cell_label(double cell);

/* The position of `name` among `names`, in any letter case if none matches exactly, or -1. */
int pt_find_name(char *const *names, const char *name);

/* The same, but absence is an error that lists the names that `source` has. */
int pt_require_name(char *const *names, const char *name, const char *source, GError **error);

static inline double *pt_table_row(const PtTable *table, gsize row) {
  return &g_array_index(table->cells, double, row * table->header->n_columns);
}

static inline PtStamp *pt_table_stamp(const PtTable *table, gsize row) {
  return &g_array_index(table->stamps, PtStamp, row);
}

static inline const char *pt_table_label(const PtTable *table, gint64 label) {
  return g_ptr_array_index(table->labels, label);
}
