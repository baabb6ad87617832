#include "core/live/rows.h"

#include <math.h>

static guint room_for(guint count) {
  return count + count / 8 + 4;
}

static void move_to_front(PtRows *rows, guint room) {
  if (rows->first)
    memmove(rows->data, pt_rows_at(rows, 0), rows->count * rows->size);
  if (room != rows->room)
    rows->data = g_realloc_n(rows->data, room, rows->size);
  rows->first = 0;
  rows->room = room;
}

gpointer pt_rows_insert(PtRows *rows, guint index) {
  if (rows->first + rows->count == rows->room)
    move_to_front(rows, rows->first > rows->count / 64 ? rows->room : room_for(rows->count));
  guint8 *item = pt_rows_at(rows, index);
  if (index < rows->count)
    memmove(item + rows->size, item, (rows->count - index) * rows->size);
  rows->count++;
  return item;
}

void pt_rows_drop_first(PtRows *rows, guint count) {
  rows->first += count;
  rows->count -= count;
  if (rows->room > room_for(room_for(rows->count)))
    move_to_front(rows, room_for(rows->count));
}

void pt_rows_widen(PtRows *rows) {
  g_auto(PtRows) narrow = pt_rows_steal(rows);
  rows->size += sizeof(double);
  for (guint i = 0; i < narrow.count; i++) {
    double *item = memcpy(pt_rows_insert(rows, i), pt_rows_at(&narrow, i), narrow.size);
    item[narrow.size / sizeof(double)] = NAN;
  }
}

void pt_rows_clear(PtRows *rows) {
  g_free(pt_rows_steal(rows).data);
}

PtRows pt_rows_steal(PtRows *rows) {
  PtRows stolen = *rows;
  *rows = (PtRows){.size = stolen.size};
  return stolen;
}
