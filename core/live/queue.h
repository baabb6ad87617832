/* A queue of items of one size, side by side in memory, with little room to spare. */
#pragma once

#include <glib.h>

typedef struct {
  guint8 *data;
  gsize size; /* of an item: whole doubles */
  guint first, count, room;
} PtQueue;

static inline gpointer pt_queue_at(const PtQueue *queue, guint index) {
  return queue->data + (queue->first + index) * queue->size;
}

/* Room for an item before the one at `index`, which may be `count`. */
gpointer pt_queue_insert(PtQueue *queue, guint index);

void pt_queue_drop_first(PtQueue *queue, guint count);

/* Adds a NaN to the end of every item. */
void pt_queue_widen(PtQueue *queue);

/* Frees the items; the queue can be used again. */
void pt_queue_clear(PtQueue *queue);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtQueue, pt_queue_clear)

/* Moves the items to the result. */
PtQueue pt_queue_steal(PtQueue *queue);

static inline gsize pt_queue_bytes(const PtQueue *queue) {
  return queue->room * queue->size;
}
