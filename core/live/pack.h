/* Numbers and texts as bytes that any machine reads back, for the files of a state folder. */
#pragma once

#include "core/series/time.h"

/* Seven bits a byte, lowest first, after moving the sign to the lowest bit. */
void pt_pack_int(GByteArray *bytes, gint64 number);

/* Values of 64 bits, such as doubles, in little-endian order. */
void pt_pack_words(GByteArray *bytes, gconstpointer words, gsize count);
void pt_pack_real(GByteArray *bytes, double number);

void pt_pack_time(GByteArray *bytes, PtTime time);

/* Its length, its bytes and a zero. */
void pt_pack_text(GByteArray *bytes, const char *text);

/* A read that does not fit sets `failed`, and it and all later ones give zero or "". So a caller
 * reads on and checks once. */
typedef struct {
  const guint8 *next;
  gsize left;
  gboolean failed;
} PtUnpack;

/* Borrows `bytes`, as do the texts read. */
PtUnpack pt_unpack_bytes(GBytes *bytes);

gint64 pt_unpack_int(PtUnpack *unpack);
void pt_unpack_words(PtUnpack *unpack, gpointer words, gsize count);
double pt_unpack_real(PtUnpack *unpack);
const char *pt_unpack_text(PtUnpack *unpack);
PtTime pt_unpack_time(PtUnpack *unpack);

/* An integer that must lie in a range. After a failure it is `least`. */
gint64 pt_unpack_within(PtUnpack *unpack, gint64 least, gint64 most);

/* The number of items that follow, each of `size` bytes or more; so it is safe to allocate them. */
guint pt_unpack_count(PtUnpack *unpack, gsize size);
