#include "core/live/queue.h"

#include <math.h>

static guint room_for(guint count) {
  return count + count / 8 + 4;
}

static void move_to_front(PtQueue *queue, guint room) {
  if (queue->first)
    memmove(queue->data, pt_queue_at(queue, 0), queue->count * queue->size);
  if (room != queue->room)
    queue->data = g_realloc_n(queue->data, room, queue->size);
  queue->first = 0;
  queue->room = room;
}

gpointer pt_queue_insert(PtQueue *queue, guint index) {
  if (queue->first + queue->count == queue->room)
    move_to_front(queue, queue->first > queue->count / 64 ? queue->room : room_for(queue->count));
  guint8 *item = pt_queue_at(queue, index);
  if (index < queue->count)
    memmove(item + queue->size, item, (queue->count - index) * queue->size);
  queue->count++;
  return item;
}

void pt_queue_drop_first(PtQueue *queue, guint count) {
  queue->first += count;
  queue->count -= count;
  if (queue->room > room_for(room_for(queue->count)))
    move_to_front(queue, room_for(queue->count));
}

void pt_queue_widen(PtQueue *queue) {
  g_auto(PtQueue) narrow = pt_queue_steal(queue);
  queue->size += sizeof(double);
  for (guint i = 0; i < narrow.count; i++) {
    double *item = memcpy(pt_queue_insert(queue, i), pt_queue_at(&narrow, i), narrow.size);
    item[narrow.size / sizeof(double)] = NAN;
  }
}

void pt_queue_clear(PtQueue *queue) {
  g_free(pt_queue_steal(queue).data);
}

PtQueue pt_queue_steal(PtQueue *queue) {
  PtQueue stolen = *queue;
  *queue = (PtQueue){.size = stolen.size};
  return stolen;
}
