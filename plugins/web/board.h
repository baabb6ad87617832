/* The newest forecast of each series, and the alerts, for the page. Safe on any thread. */
#pragma once

#include <gst/gst.h>

typedef struct PtBoard PtBoard;

/* Beyond `most_bytes`, it forgets the series that have gone longest without news. */
PtBoard *pt_board_new(gsize most_bytes);
void pt_board_free(PtBoard *board);

/* Takes in a batch's forecasts, arrivals and alerts. */
void pt_board_update(PtBoard *board, GstBuffer *batch);

typedef struct {
  const char *search; /* a part of the id or the target, or NULL */
  gboolean alerting;
  guint offset, limit;
} PtListing;

/* These write JSON. */
void pt_board_write_list(PtBoard *board, const PtListing *listing, GString *text);
void pt_board_write_alerts(PtBoard *board, GString *text);

/* FALSE if there is no such series. */
gboolean pt_board_write_series(PtBoard *board, const char *id, const char *target, GString *text);
