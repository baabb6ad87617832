/* What is remembered of each target of each series, within limits: the entry that has gone unused
 * for longest makes way. */
#pragma once

#include "core/live/pack.h"
#include "core/series/time.h"

typedef struct {
  const char *group; /* interned, or NULL */
  const char *id, *target;
} PtLedgerKey;

/* The start of a user's struct. */
typedef struct {
  PtLedgerKey key; /* its id and target are GRefString */
  GList link;
  gsize bytes;
} PtLedgerEntry;

typedef struct {
  int entries;
  int memory; /* in MiB */
} PtLedgerLimits;

typedef struct {
  PtLedgerLimits limits;
  gsize entry_size;
  GDestroyNotify clear; /* frees what an entry owns, or NULL */
  GHashTable *entries;
  GQueue order; /* of PtLedgerEntry, least recently used first */
  gsize bytes;
} PtLedger;

PtLedger *pt_ledger_new(PtLedgerLimits limits, gsize entry_size, GDestroyNotify clear);
void pt_ledger_free(PtLedger *ledger);

/* NULL if there is none. */
gpointer pt_ledger_find(const PtLedger *ledger, PtLedgerKey key);

/* The entry, which starts as zeros if it is `fresh`. It becomes the most recently used. */
gpointer pt_ledger_use(PtLedger *ledger, PtLedgerKey key, gboolean *fresh);

/* Says how many bytes the entry owns. */
void pt_ledger_charge(PtLedger *ledger, gpointer entry, gsize owned);

/* The entry to remove next while the ledger is past a limit; otherwise NULL. */
gpointer pt_ledger_surplus(const PtLedger *ledger);
void pt_ledger_remove(PtLedger *ledger, gpointer entry);

/* For state files. */
void pt_pack_key(GByteArray *bytes, PtLedgerKey key);
PtLedgerKey pt_unpack_key(PtUnpack *unpack);
