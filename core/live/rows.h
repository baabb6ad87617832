/* A queue of items of one size, side by side in memory, with little room to spare. */
#pragma once

#include <glib.h>

typedef struct {
  guint8 *data;
  gsize size; /* of an item: whole doubles */
  guint first, count, room;
} PtRows;

static inline gpointer pt_rows_at(const PtRows *rows, guint index) {
  return rows->data + (rows->first + index) * rows->size;
}

/* Room for an item before the one at `index`, which may be `count`. */
gpointer pt_rows_insert(PtRows *rows, guint index);

void pt_rows_drop_first(PtRows *rows, guint count);

/* Adds a NaN to the end of every item. */
void pt_rows_widen(PtRows *rows);

/* Frees the items; the queue can be used again. */
void pt_rows_clear(PtRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtRows, pt_rows_clear)

/* Moves the items to the result. */
PtRows pt_rows_steal(PtRows *rows);

static inline gsize pt_rows_bytes(const PtRows *rows) {
  return rows->room * rows->size;
}
