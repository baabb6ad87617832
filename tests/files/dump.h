/* What a reader makes of some bytes, as text to compare. */
#pragma once

#include "core/series/reader.h"

/* A line for each row: its time, any id in brackets, and its cells. Text is quoted, a missing cell
 * is _ and an unavailable one !. A line for each event comes before the row that followed it. */
void dump_table(GString *text, const PtTable *table);

/* The names of the columns on one line, and then the rows; or "error: " and the first error or
 * fault of a time. The bytes arrive in chunks of the size given. */
char *dump_bytes(const char *bytes, gsize size, gsize chunk, const PtReadOptions *options,
                 PtReadFlags flags);

typedef struct {
  const char *input;
  const char *expected; /* after "error: ", only a part of the message */
  PtReadOptions options;
} DumpCase;

void check_result(const DumpCase *each, const char *result);

/* Each case must hold whether its input comes whole or byte by byte. */
void check_cases(const DumpCase *cases, gsize count, PtReadFlags flags);
