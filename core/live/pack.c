#include "core/live/pack.h"

/* Sums and differences of two such times cannot overflow. */
#define FURTHEST_TIME ((gint64)4e18)

void pt_pack_int(GByteArray *bytes, gint64 number) {
  guint64 bits = number < 0 ? ~((guint64)number << 1) : (guint64)number << 1;
  guint8 digits[10];
  guint count = 0;
  for (; bits > 127; bits >>= 7)
    digits[count++] = bits | 128;
  digits[count++] = bits;
  g_byte_array_append(bytes, digits, count);
}

static void order_words(guint8 *words, gsize count) {
  for (gsize i = 0; G_BYTE_ORDER != G_LITTLE_ENDIAN && i < count; i++) {
    guint64 word;
    memcpy(&word, words + 8 * i, 8);
    word = GUINT64_SWAP_LE_BE(word);
    memcpy(words + 8 * i, &word, 8);
  }
}

void pt_pack_words(GByteArray *bytes, gconstpointer words, gsize count) {
  if (count == 0)
    return;
  g_byte_array_append(bytes, words, 8 * count);
  order_words(bytes->data + bytes->len - 8 * count, count);
}

void pt_pack_real(GByteArray *bytes, double number) {
  pt_pack_words(bytes, &number, 1);
}

void pt_pack_text(GByteArray *bytes, const char *text) {
  gsize length = strlen(text);
  pt_pack_int(bytes, (gint64)length);
  g_byte_array_append(bytes, (const guint8 *)text, length + 1);
}

PtUnpack pt_unpack_bytes(GBytes *bytes) {
  return (PtUnpack){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), FALSE};
}

static const guint8 *take(PtUnpack *unpack, gsize size) {
  unpack->failed = unpack->failed || size > unpack->left;
  if (unpack->failed)
    return NULL;
  unpack->next += size;
  unpack->left -= size;
  return unpack->next - size;
}

gint64 pt_unpack_int(PtUnpack *unpack) {
  guint64 bits = 0;
  const guint8 *digit;
  for (int shift = 0; shift < 64 && (digit = take(unpack, 1)); shift += 7) {
    bits |= (guint64)(*digit & 127) << shift;
    if (*digit < 128)
      return (gint64)(bits & 1 ? ~(bits >> 1) : bits >> 1);
  }
  unpack->failed = TRUE;
  return 0;
}

void pt_unpack_words(PtUnpack *unpack, gpointer words, gsize count) {
  if (count == 0)
    return;
  const guint8 *found = take(unpack, 8 * count);
  if (found)
    order_words(memcpy(words, found, 8 * count), count);
  else
    memset(words, 0, 8 * count);
}

double pt_unpack_real(PtUnpack *unpack) {
  double number;
  pt_unpack_words(unpack, &number, 1);
  return number;
}

const char *pt_unpack_text(PtUnpack *unpack) {
  gsize length = pt_unpack_count(unpack, 1);
  const char *text = (const char *)take(unpack, length + 1);
  unpack->failed = !text || strnlen(text, length + 1) != length;
  return unpack->failed ? "" : text;
}

gint64 pt_unpack_within(PtUnpack *unpack, gint64 least, gint64 most) {
  gint64 number = pt_unpack_int(unpack);
  unpack->failed = unpack->failed || number < least || number > most;
  return unpack->failed ? least : number;
}

guint pt_unpack_count(PtUnpack *unpack, gsize size) {
  return pt_unpack_within(unpack, 0, (gint64)MIN(unpack->left / size, G_MAXINT));
}

void pt_pack_time(GByteArray *bytes, PtTime time) {
  pt_pack_int(bytes, CLAMP(time.time, -FURTHEST_TIME, FURTHEST_TIME));
  pt_pack_int(bytes, time.offset);
  pt_pack_int(bytes, time.notation);
}

PtTime pt_unpack_time(PtUnpack *unpack) {
  PtTime time = {.time = pt_unpack_within(unpack, -FURTHEST_TIME, FURTHEST_TIME)};
  time.offset = (int)pt_unpack_within(unpack, -2 * PT_DAY / PT_SECOND, 2 * PT_DAY / PT_SECOND);
  time.notation = (PtNotation)pt_unpack_within(unpack, PT_NOTATION_NUMBER, PT_NOTATION_OFFSET);
  return time;
}
