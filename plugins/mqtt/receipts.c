#include "plugins/mqtt/receipts.h"

#include "core/hash.h"
#include "plugins/base/stage.h"

PtReceipts pt_receipts_new(GBytes *earlier) {
  PtReceipts receipts = {g_array_new(FALSE, FALSE, sizeof(guint64)), .expected = G_MAXUINT};
  if (earlier)
    g_array_append_vals(receipts.kept, g_bytes_get_data(earlier, NULL),
                        g_bytes_get_size(earlier) / sizeof(guint64));
  return receipts;
}

void pt_receipts_clear(PtReceipts *receipts) {
  g_clear_pointer(&receipts->kept, g_array_unref);
}

void pt_receipts_expect_repeats(PtReceipts *receipts) {
  receipts->expected = receipts->kept->len - MIN(receipts->kept->len, PT_RECEIPTS_KEPT);
}

static gboolean is_repeat(PtReceipts *receipts, guint64 receipt) {
  while (receipts->expected < receipts->kept->len)
    if (g_array_index(receipts->kept, guint64, receipts->expected++) == receipt)
      return TRUE;
  receipts->expected = G_MAXUINT;
  return FALSE;
}

gboolean pt_receipts_add(PtReceipts *receipts, const struct mosquitto_message *message) {
  /* With QoS 0 there is neither a packet number nor a second delivery. */
  if (message->qos == 0)
    return TRUE;
  guint64 receipt = pt_hash_bytes(PT_HASH_START, message->topic, strlen(message->topic) + 1);
  receipt = pt_hash_bytes(receipt, message->payload, message->payloadlen) << 16 | message->mid;
  if (is_repeat(receipts, receipt))
    return FALSE;
  if (receipts->kept->len >= 2 * PT_RECEIPTS_KEPT)
    g_array_remove_range(receipts->kept, 0, PT_RECEIPTS_KEPT);
  g_array_append_val(receipts->kept, receipt);
  receipts->fresh = MIN(receipts->fresh + 1, PT_RECEIPTS_KEPT);
  return TRUE;
}

GBytes *pt_receipts_take(PtReceipts *receipts) {
  guint count = receipts->fresh;
  receipts->fresh = 0;
  return g_bytes_new(count ? &g_array_index(receipts->kept, guint64, receipts->kept->len - count)
                           : NULL,
                     count * sizeof(guint64));
}
