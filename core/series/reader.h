/* A CSV file's bytes to tables. */
#pragma once

#include "core/series/layout.h"

typedef struct PtReader PtReader;

PtReader *pt_reader_new(const PtLayoutOptions *options);
gboolean pt_reader_feed(PtReader *reader, const char *bytes, gsize size, GError **error);
gboolean pt_reader_finish(PtReader *reader, GError **error);

/* The rows read since the last call, if there are at least `least`, else NULL. */
PtTable *pt_reader_take(PtReader *reader, guint least);

void pt_reader_free(PtReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtReader, pt_reader_free)

/* All of the file `options->source`, which may have no rows. */
PtTable *pt_read_table(const PtLayoutOptions *options, GError **error);
