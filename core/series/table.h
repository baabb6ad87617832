/* Parsed rows: a series, a time and a cell for each other column. */
#pragma once

#include "core/series/options.h"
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
  gboolean ids_guessed;  /* rather than named by the user */
  char *usual_target;    /* the column that a recognised layout forecasts, or NULL */
  PtReadOptions reading; /* for the files that go with it: as given, or as this one showed */
} PtHeader;

PT_DECLARE_SHARED(PtHeader, pt_header)

/* The columns of an event. */
enum {
  PT_EVENT_TEXT,
  PT_EVENT_TIMESTAMP,
  PT_EVENT_START,
  PT_EVENT_END,
  PT_EVENT_VALUE,
  PT_EVENT_FIELDS
};

extern const char *const pt_event_columns[PT_EVENT_FIELDS + 1];

/* An event among the samples of a live stream. */
typedef struct {
  guint row; /* how many of the table's rows came before it */
  guint line;
  char *id;                      /* empty for every series */
  char *fields[PT_EVENT_FIELDS]; /* as in a PtRecord */
} PtRemark;

typedef struct {
  PtHeader *header;
  GArray *stamps;    /* PtStamp */
  GArray *cells;     /* double, row by row: a number, a label, or NaN for missing */
  GPtrArray *labels; /* the distinct texts */
  GHashTable *codes; /* text -> 1 + its position in `labels` */
  GArray *events;    /* PtRemark; appending leaves them behind */
  char *time_fault;  /* about the first time that could not be read, or NULL */
  guint infinities;  /* cells that held one, and count as missing */
} PtTable;

PT_DECLARE_SHARED(PtTable, pt_table)

PtTable *pt_table_new(const PtHeader *header);

/* Gives the table a header that has further columns after its own. Their cells are missing. */
void pt_table_widen(PtTable *table, const PtHeader *header);

/* Adds the rows of a table from the same input. Of the two headers, the wider is kept. */
void pt_table_append(PtTable *table, const PtTable *more);

/* Removes each row whose entry in `dropped` is set. */
void pt_table_drop_rows(PtTable *table, const guint8 *dropped);

/* Adds a row and returns its cells, which are not yet set. */
double *pt_table_add_row(PtTable *table, PtStamp stamp);

/* Keeps only the first rows, or adds some that are not yet set. */
void pt_table_resize(PtTable *table, guint rows);

/* Fails if the table cannot take so many more rows. */
gboolean pt_table_check_room(const PtTable *table, guint rows, GError **error);

/* The position of `text` among the labels, where it is added if new. */
guint pt_table_intern(PtTable *table, const char *text);

/* The same for pt_compose() of `text`. */
guint pt_table_intern_composed(PtTable *table, const char *text);

/* A cell holds text as a NaN whose payload is its label. pt_cell_label() is -1 for other cells. */
double pt_cell_from_label(guint label);
gint64 pt_cell_label(double cell);

/* A missing cell that says that the sensor was unavailable: the reading before it holds no longer.
 */
double pt_cell_unavailable(void);
gboolean pt_cell_is_unavailable(double cell);

/* The position of `name` among `names`, in any letter case if none matches exactly, or -1. */
int pt_find_name(char *const *names, const char *name);

/* The position of the first of `wanted` that is there, or -1. */
int pt_find_any_name(char *const *names, const char *const *wanted);

/* A copy with accents joined to their letters, as everything but macOS stores them. */
char *pt_compose(const char *text);

/* As pt_find_name(), but absence is an error that lists the names that `source` has. */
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
