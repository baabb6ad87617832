/* The file is a hash table: WAYS runs of equal slots, in each of which a key has one place. It
 * takes the first that is free, so the file fills from its start. A slot holds the digest of a key,
 * a vector, and the digest of those two.
 *
 * Nobody locks it. A slot that a kill or a second writer tore fails its digest, and is a miss. */
#include "core/text/vectorcache.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WAYS 16

/* What an entry in memory costs beside its vector. */
#define ENTRY_OVERHEAD 192

typedef struct {
  guint64 words[4];
} Digest;

struct PtVectorCache {
  int file; /* or -1 */
  gsize vector_size, slot_size, slots_per_way;
  /* Digest -> GBytes. When `recent` is full it replaces `older`. */
  GHashTable *recent, *older;
  gsize entries_per_table;
};

static Digest digest_of(const void *data, gsize size) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  Digest digest;
  g_checksum_update(checksum, data, (gssize)size);
  g_checksum_get_digest(checksum, (guint8 *)&digest, &(gsize){sizeof digest});
  return digest;
}

static guint hash_digest(gconstpointer digest) {
  return (guint)((const Digest *)digest)->words[1];
}

static gboolean are_equal(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(Digest)) == 0;
}

static GHashTable *table_new(void) {
  return g_hash_table_new_full(hash_digest, are_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

PtVectorCache *pt_vector_cache_open(const char *folder, int width, gsize memory_bytes,
                                    gsize disk_bytes) {
  PtVectorCache *self = g_new0(PtVectorCache, 1);
  self->vector_size = width * sizeof(float);
  self->slot_size = self->vector_size + 2 * sizeof(Digest);
  self->slots_per_way = MAX(disk_bytes / self->slot_size / WAYS, 1);
  self->entries_per_table = MAX(memory_bytes / (self->vector_size + ENTRY_OVERHEAD) / 2, 1);
  self->recent = table_new();
  self->older = table_new();
  g_autofree char *path = g_strdup_printf("%s/%d-%zu.vectors", folder, width, self->slots_per_way);
  self->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (self->file < 0)
    self->file = open(path, O_RDONLY | O_CLOEXEC);
  return self;
}

static off_t place_of(const PtVectorCache *self, const Digest *key, gsize way) {
  return (off_t)((way * self->slots_per_way + key->words[0] % self->slots_per_way) *
                 self->slot_size);
}

/* The slot that has the key, or else the first free one, or else one that may be given up. */
static off_t find_slot(const PtVectorCache *self, const Digest *key) {
  for (gsize way = 0; way < WAYS; way++) {
    Digest found;
    off_t place = place_of(self, key, way);
    if (pread(self->file, &found, sizeof found, place) != sizeof found || are_equal(&found, key) ||
        are_equal(&found, &(Digest){0}))
      return place;
  }
  return place_of(self, key, g_random_int_range(0, WAYS));
}

static GBytes *read_vector(const PtVectorCache *self, const Digest *key) {
  g_autofree char *slot = g_malloc(self->slot_size);
  gsize checked = self->slot_size - sizeof(Digest);
  if (pread(self->file, slot, self->slot_size, find_slot(self, key)) != (gssize)self->slot_size ||
      !are_equal(slot, key))
    return NULL;
  Digest check = digest_of(slot, checked);
  return are_equal(slot + checked, &check) ? g_bytes_new(slot + sizeof *key, self->vector_size)
                                           : NULL;
}

static void write_vector(const PtVectorCache *self, const Digest *key, GBytes *vector) {
  g_autofree char *slot = g_malloc(self->slot_size);
  gsize checked = self->slot_size - sizeof(Digest);
  memcpy(slot, key, sizeof *key);
  memcpy(slot + sizeof *key, g_bytes_get_data(vector, NULL), self->vector_size);
  Digest check = digest_of(slot, checked);
  memcpy(slot + checked, &check, sizeof check);
  if (self->file >= 0 && pwrite(self->file, slot, self->slot_size, find_slot(self, key)) < 0)
    g_debug("cannot cache a vector: %s", g_strerror(errno));
}

static void remember(PtVectorCache *self, const Digest *key, GBytes *vector) {
  if (g_hash_table_size(self->recent) >= self->entries_per_table) {
    g_hash_table_unref(self->older);
    self->older = self->recent;
    self->recent = table_new();
  }
  g_hash_table_insert(self->recent, g_memdup2(key, sizeof *key), g_bytes_ref(vector));
}

GBytes *pt_vector_cache_find(PtVectorCache *self, const char *key) {
  Digest digest = digest_of(key, strlen(key));
  GBytes *vector = g_hash_table_lookup(self->recent, &digest);
  if (vector)
    return g_bytes_ref(vector);
  vector = g_hash_table_lookup(self->older, &digest);
  vector = vector ? g_bytes_ref(vector) : read_vector(self, &digest);
  if (vector)
    remember(self, &digest, vector);
  return vector;
}

void pt_vector_cache_add(PtVectorCache *self, const char *key, GBytes *vector) {
  g_assert(g_bytes_get_size(vector) == self->vector_size);
  Digest digest = digest_of(key, strlen(key));
  remember(self, &digest, vector);
  write_vector(self, &digest, vector);
}

void pt_vector_cache_free(PtVectorCache *self) {
  if (self->file >= 0)
    close(self->file);
  g_hash_table_unref(self->recent);
  g_hash_table_unref(self->older);
  g_free(self);
}
