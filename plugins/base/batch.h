/* One buffer is one batch: no bytes, and a meta that maps names to immutable, shared values.
 * Stages add names, so nothing is copied between them, even at a tee.
 *
 *   samples    PtTable
 *   receipts   GBytes of guint64, one for each message that the samples came in
 *   windows    GPtrArray of PtWindow
 *   arrivals   GArray of PtArrival, in a live stream; its batches may have no windows
 *   tick       GDateTime: when a real-time stream sent it, as it does at least once a second
 *   ticket     PtTicket, from a source of windows
 *   views      PtPass, if the windows are views of another batch's
 *   texts      PtTexts
 *   model      PtModel
 *   tokens     PtTokens
 *   states     PtTensor [tokens, width]
 *   targets    the same for the complete view; NULL unless pythiaencode was asked for them
 *   queries    PtQueries
 *   prediction PtTensor [queries, width]: n
 *   context    PtContext
 *   correction PtCorrection
 *   world      PtTensor [queries, width]: w
 *   scaled     PtTensor: the head's output
 *   loss       PtTensor [1, 1]
 *   terms      GHashTable: name -> PtTensor [1, 1], the parts of the loss
 *   forecasts  GPtrArray of PtForecast
 *   finish     PtFinish: what is still to be done to the forecasts of views */
#pragma once

#include <gst/gst.h>

/* Its caps have a field for each name that the batches carry. */
#define PT_BATCH_MEDIA_TYPE "application/x-pythia"

GstBuffer *pt_batch_new(void);

/* Borrowed from the batch; NULL if it has no such name. */
gpointer pt_batch_get(GstBuffer *batch, const char *name);

/* Adds a reference to `value`, of the boxed `type`, to a writable batch. */
void pt_batch_set(GstBuffer *batch, const char *name, GType type, gconstpointer value);

/* The names that have a value of `type`, in the order in which they were added. */
GStrv pt_batch_list(GstBuffer *batch, GType type);
