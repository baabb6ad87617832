/* The rows of an input so far, less those that no window will need. They may come in any order.
 *
 * A small input is kept whole. In a large one, each series keeps a little more than its windows
 * span, and condenses the rows that share a cell of a much coarser grid. */
#pragma once

#include "core/series/origins.h"

typedef struct PtBacklog PtBacklog;

/* `options` and `rolling` are borrowed. If `rolling` is NULL, every row is needed. */
PtBacklog *pt_backlog_new(const PtHeader *header, const PtFrameOptions *options,
                          const PtRolling *rolling);
void pt_backlog_free(PtBacklog *backlog);

gboolean pt_backlog_add(PtBacklog *backlog, const PtTable *rows, GError **error);

const PtHeader *pt_backlog_header(const PtBacklog *backlog);

/* pt_frame_new() on what was kept. Nothing can be added afterwards. */
PtFrame *pt_backlog_finish(PtBacklog *backlog, const PtTable *future, GError **error);
