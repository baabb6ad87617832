/* The words that go with the series of a table: their events and their descriptions. */
#pragma once

#include "core/series/cut.h"
#include "core/series/events.h"

typedef struct {
  char *events, *entities; /* paths, or NULL */
  int max_events;          /* in a window; 0 leaves the events unread */
  gboolean one_clock;      /* as for pt_events_load() */
} PtAnnotationOptions;

typedef struct {
  char *source;             /* of the events */
  PtEvents *events;         /* NULL if there are none */
  GHashTable *descriptions; /* id -> text; "" is for every other series */
  int max_events;
} PtAnnotations;

PT_DECLARE_SHARED(PtAnnotations, pt_annotations)

/* For series that were read with `header` and lie on grids like `grid`. */
PtAnnotations *pt_annotations_read(const PtAnnotationOptions *options, const PtHeader *header,
                                   const PtGrid *grid, GError **error);

/* The same for those of a frame. */
PtAnnotations *pt_annotations_load(const PtAnnotationOptions *options, const PtFrame *frame,
                                   GError **error);

/* Fails if there are events, and none is about a series of the frame. */
gboolean pt_annotations_check_ids(const PtAnnotations *annotations, const PtFrame *frame,
                                  GError **error);

/* pt_frame_cut(), with the series' description and the events that were known. */
PtWindow *pt_annotations_cut(const PtAnnotations *annotations, const PtFrame *frame,
                             const PtCut *cut);

/* How many different events the windows of some PtCut have. */
guint pt_annotations_count_used(const PtAnnotations *annotations, const PtFrame *frame,
                                const GArray *cuts);
