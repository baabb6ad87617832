/* Chunks of bytes, gzipped or not, to lines of UTF-8. */
#pragma once

#include "core/series/faults.h"

#define PT_MAX_LINE_BYTES (16 << 20)

typedef struct PtLines PtLines;

/* `text` lacks its line end and any byte order mark, ends in a zero byte and may be overwritten. */
typedef void (*PtLineFunc)(gpointer data, char *text, gsize length, guint line);

/* May take whole lines off the start of `text`, unchecked. Returns their bytes and counts them. */
typedef gsize (*PtBulkFunc)(gpointer data, const char *text, gsize size, guint *line);

/* `encoding` is NULL for UTF-8. */
PtLines *pt_lines_new(PtFaults *faults, const char *encoding, PtLineFunc on_line, gpointer data);

void pt_lines_offer_bulk(PtLines *lines, PtBulkFunc on_bulk, gpointer data);

/* A chunk may end anywhere. */
void pt_lines_feed(PtLines *lines, const char *bytes, gsize size);
void pt_lines_feed_file(PtLines *lines, const char *path);

/* Ends the line in hand. More may follow. */
void pt_lines_flush(PtLines *lines);

void pt_lines_free(PtLines *lines);
