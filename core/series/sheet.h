/* Lines of CSV to the rows of its table, without what people write around one. */
#pragma once

#include "core/series/fields.h"

typedef struct PtSheet PtSheet;

/* The rows have no more fields than there are `names`. */
typedef void (*PtRowFunc)(gpointer data, const PtTextRow *names, const PtTextRow *row);

/* With `prompt`, a row goes on as its line ends. If a column is called `prose`, it marks the
 * header, and rows of nothing but words are kept. */
PtSheet *pt_sheet_new(PtFaults *faults, gboolean prompt, const char *prose, PtRowFunc on_row,
                      gpointer data);

/* Overwrites `text`. */
void pt_sheet_add(PtSheet *sheet, char *text, gsize length, guint line);
void pt_sheet_finish(PtSheet *sheet);

/* NULL until they are known. */
const PtTextRow *pt_sheet_names(const PtSheet *sheet);
char pt_sheet_separator(const PtSheet *sheet);

/* Whether the next line, if it has a field for each name, is a row. */
gboolean pt_sheet_is_steady(const PtSheet *sheet);

/* Whether there has been nothing but blank lines and comments. */
gboolean pt_sheet_is_empty(const PtSheet *sheet);

void pt_sheet_free(PtSheet *sheet);
