/* Lines of CSV to the fields of records. */
#pragma once

#include "core/series/faults.h"

#define PT_MAX_COLUMNS 100000

#define PT_TOO_MANY_COLUMNS                                                                      \
  "this row has more than " G_STRINGIFY(PT_MAX_COLUMNS) " columns; give each series and time a " \
                                                        "row"

/* Those that are tried, in order of preference. */
#define PT_SEPARATORS "\t;|,"

/* The separator of a file with one column. */
#define PT_NO_SEPARATOR '\0'

typedef struct {
  char **fields; /* ends in NULL */
  guint count;
  guint line;
} PtTextRow;

/* Fields that a short row lacks are empty. */
static inline const char *pt_row_field(const PtTextRow *row, int place) {
  return (guint)place < row->count ? row->fields[place] : "";
}

/* The count without the empty fields at the end. */
guint pt_row_extent(const PtTextRow *row);

/* A copy in one block of `size` bytes, for g_free(). `size` may be NULL. */
PtTextRow *pt_row_copy(const PtTextRow *row, gsize *size);

typedef struct PtSplitter PtSplitter;

/* A separator of ' ' stands for any run of blanks. */
PtSplitter *pt_splitter_new(PtFaults *faults, char separator);

/* The record that this line ends, or NULL if it is empty, malformed or goes on in the next line. It
 * lasts until the next call, and as long as `text`, which is overwritten. */
const PtTextRow *pt_splitter_add(PtSplitter *splitter, char *text, gsize length, guint line);

gboolean pt_splitter_in_quotes(const PtSplitter *splitter);

/* Reports and drops a record whose quotation is still open. */
void pt_splitter_flush(PtSplitter *splitter);

void pt_splitter_free(PtSplitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtSplitter, pt_splitter_free)
