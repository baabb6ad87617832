#include "core/live/shard.h"

#include "core/hash.h"

#define MOST_SHARDS 65536

gboolean pt_shard_parse(const char *text, PtShard *shard, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text ? text : "0/1", "/", -1);
  guint64 index, count;
  if (g_strv_length(parts) != 2 ||
      !g_ascii_string_to_unsigned(parts[1], 10, 1, MOST_SHARDS, &count, NULL) ||
      !g_ascii_string_to_unsigned(parts[0], 10, 0, count - 1, &index, NULL))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the shard \"%s\" is not i/N with i from 0 to N - 1, such as 0/4", text);
  *shard = (PtShard){index, count};
  return TRUE;
}

/* FNV-1a, then the first half of MurmurHash3's finaliser: FNV alone deals out ids that differ in
 * their last character unevenly. */
gboolean pt_shard_has(PtShard shard, const char *id) {
  if (shard.count <= 1)
    return TRUE;
  guint64 hash = pt_hash_string(id);
  hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
  return (hash >> 32) % shard.count == shard.index;
}
