/* CSV in a form that this project fixes, record by record. Users' series go through reader.h. */
#pragma once

#include "core/common.h"

typedef struct PtCsv PtCsv;

/* Gets each record that is not empty: its `count` fields in UTF-8, then NULL. */
typedef gboolean (*PtRecordFunc)(gpointer data, char **fields, guint count, guint line,
                                 GError **error);

/* The separator is the first comma, semicolon or tab of the first record. Lines
 * before it that start with # are skipped. */
PtCsv *pt_csv_new(const char *source, PtRecordFunc on_record, gpointer data);

/* A chunk may end anywhere. */
gboolean pt_csv_feed(PtCsv *csv, const char *bytes, gsize size, GError **error);
gboolean pt_csv_finish(PtCsv *csv, GError **error);

void pt_csv_free(PtCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtCsv, pt_csv_free)

/* Feeds a whole file and finishes. */
gboolean pt_csv_feed_file(PtCsv *csv, const char *path, GError **error);
