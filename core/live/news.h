/* The events of a live stream. They are kept as they were written, since their times can only be
 * read on the clock of a series, and there may be none yet. */
#pragma once

#include "core/live/pack.h"
#include "core/live/sensor.h"

typedef struct {
  GPtrArray *items; /* GBytes, oldest first: the id and the fields of a PtRemark, packed */
  GHashTable *seen; /* the same */
  gsize bytes;
  guint64 forgotten, read;    /* how many of all items so far have left, and have been read */
  PtAnnotations *annotations; /* of the files, with the items read; NULL until there is a clock */
  PtGrid grid;                /* that clock */
} PtNews;

void pt_news_init(PtNews *news);
void pt_news_clear(PtNews *news);

/* `now`, if not NULL, is the time of an event that has none. */
GBytes *pt_news_pack(const PtRemark *remark, const PtTime *now);

/* FALSE if it has that item already. The oldest make room. */
gboolean pt_news_add(PtNews *news, GBytes *item);
void pt_news_forget_all(PtNews *news);

/* Reads the files. `header` may be NULL if there are none. */
gboolean pt_news_begin(PtNews *news, const PtAnnotationOptions *options, const PtHeader *header,
                       const PtGrid *grid, GError **error);

/* Brings the annotations, if there are any yet, up to date. Unreadable events are counted. */
void pt_news_read(PtNews *news, PtIntake *intake);
