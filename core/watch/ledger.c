#include "core/watch/ledger.h"

/* Of the hash table and the allocator, roughly. */
#define OVERHEAD_BYTES 128

static guint hash_key(gconstpointer data) {
  const PtLedgerKey *key = data;
  return (g_str_hash(key->id) * 31 + g_str_hash(key->target)) * 31 + g_direct_hash(key->group);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b) {
  const PtLedgerKey *left = a, *right = b;
  return left->group == right->group && g_str_equal(left->id, right->id) &&
         g_str_equal(left->target, right->target);
}

PtLedger *pt_ledger_new(PtLedgerLimits limits, gsize entry_size, GDestroyNotify clear) {
  PtLedger *ledger = g_new(PtLedger, 1);
  *ledger =
      (PtLedger){limits, entry_size, clear, .entries = g_hash_table_new(hash_key, keys_equal)};
  return ledger;
}

void pt_ledger_free(PtLedger *ledger) {
  for (GList *link = ledger->order.head, *next; link; link = next) {
    next = link->next;
    pt_ledger_remove(ledger, link->data);
  }
  g_hash_table_unref(ledger->entries);
  g_free(ledger);
}

gpointer pt_ledger_find(const PtLedger *ledger, PtLedgerKey key) {
  return g_hash_table_lookup(ledger->entries, &key);
}

gpointer pt_ledger_use(PtLedger *ledger, PtLedgerKey key, gboolean *fresh) {
  PtLedgerEntry *entry = pt_ledger_find(ledger, key);
  *fresh = !entry;
  if (entry) {
    g_queue_unlink(&ledger->order, &entry->link);
  } else {
    entry = g_malloc0(ledger->entry_size);
    entry->key = (PtLedgerKey){key.group, g_ref_string_new(key.id), g_ref_string_new(key.target)};
    entry->link.data = entry;
    g_hash_table_add(ledger->entries, entry);
    pt_ledger_charge(ledger, entry, 0);
  }
  g_queue_push_tail_link(&ledger->order, &entry->link);
  return entry;
}

void pt_ledger_charge(PtLedger *ledger, gpointer entry, gsize owned) {
  PtLedgerEntry *head = entry;
  ledger->bytes -= head->bytes;
  head->bytes =
      OVERHEAD_BYTES + ledger->entry_size + strlen(head->key.id) + strlen(head->key.target) + owned;
  ledger->bytes += head->bytes;
}

gpointer pt_ledger_surplus(const PtLedger *ledger) {
  gboolean over = ledger->order.length > (guint)ledger->limits.entries ||
                  ledger->bytes > (gsize)ledger->limits.memory << 20;
  return over && ledger->order.length > 1 ? ledger->order.head->data : NULL;
}

void pt_ledger_remove(PtLedger *ledger, gpointer entry) {
  PtLedgerEntry *head = entry;
  g_hash_table_remove(ledger->entries, head);
  g_queue_unlink(&ledger->order, &head->link);
  ledger->bytes -= head->bytes;
  if (ledger->clear)
    ledger->clear(entry);
  g_ref_string_release((char *)head->key.id);
  g_ref_string_release((char *)head->key.target);
  g_free(entry);
}

void pt_pack_key(GByteArray *bytes, PtLedgerKey key) {
  pt_pack_text(bytes, key.group ? key.group : "");
  pt_pack_text(bytes, key.id);
  pt_pack_text(bytes, key.target);
}

PtLedgerKey pt_unpack_key(PtUnpack *unpack) {
  const char *group = pt_unpack_text(unpack), *id = pt_unpack_text(unpack);
  return (PtLedgerKey){*group ? g_intern_string(group) : NULL, id, pt_unpack_text(unpack)};
}
