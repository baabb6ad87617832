/* Bytes to rows of text, in whichever format the first line shows. */
#pragma once

#include "core/series/lines.h"
#include "core/series/numbers.h"
#include "core/series/sheet.h"

typedef struct PtScanner PtScanner;

/* As pt_sheet_new(). The names may grow from one row to the next. */
PtScanner *pt_scanner_new(PtFaults *faults, const PtReadOptions *options, gboolean prompt,
                          const char *prose, PtRowFunc on_row, gpointer data);

/* What the bytes are fed to. */
PtLines *pt_scanner_lines(PtScanner *scanner);
void pt_scanner_finish(PtScanner *scanner);

/* NULL if none are known. */
const PtTextRow *pt_scanner_names(const PtScanner *scanner);

/* Whether each record names its own fields. */
gboolean pt_scanner_is_keyed(const PtScanner *scanner);

/* One of PT_SEPARATORS if it is all that it takes to make the next line a row, else 0. */
char pt_scanner_steady_separator(const PtScanner *scanner);

/* What the format implies of decimal points. */
PtPointHabit pt_scanner_habit(const PtScanner *scanner);

void pt_scanner_free(PtScanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtScanner, pt_scanner_free)
