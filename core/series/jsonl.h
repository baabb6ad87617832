/* Lines of JSON to flat records. Objects may follow one another or stand in arrays, and may take
 * several lines. {"a": {"b": [5, true]}} gives a.b.0 = 5 and a.b.1 = 1. */
#pragma once

#include "core/series/keys.h"

typedef struct PtJsonLines PtJsonLines;

PtJsonLines *pt_json_lines_new(PtFaults *faults, PtPairsFunc on_record, gpointer data);

/* Whether a text that starts so is JSON. */
gboolean pt_json_lines_recognise(const char *text);

void pt_json_lines_add(PtJsonLines *json, const char *text, guint line);

/* Reports and drops an object that is still open. */
void pt_json_lines_flush(PtJsonLines *json);

void pt_json_lines_free(PtJsonLines *json);
