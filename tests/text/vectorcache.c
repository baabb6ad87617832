/* The cache of vectors at sizes small enough to fill. */
#include "core/text/vectorcache.h"

#include <glib/gstdio.h>

#define WIDTH 7
#define SLOT_BYTES (WIDTH * 4 + 64)
#define DISK_BYTES (1600 * SLOT_BYTES)

static char *folder, *path;

static GBytes *vector_of(int number) {
  float values[WIDTH];
  for (int i = 0; i < WIDTH; i++)
    values[i] = (float)(number + i);
  return g_bytes_new(values, sizeof values);
}

static void add_range(PtVectorCache *cache, int first, int end) {
  for (int number = first; number < end; number++) {
    g_autofree char *key = g_strdup_printf("%d", number);
    g_autoptr(GBytes) vector = vector_of(number);
    pt_vector_cache_add(cache, key, vector);
  }
}

/* Whatever is found must be right. */
static int count_found(PtVectorCache *cache, int first, int end) {
  int count = 0;
  for (int number = first; number < end; number++) {
    g_autofree char *key = g_strdup_printf("%d", number);
    g_autoptr(GBytes) expected = vector_of(number);
    g_autoptr(GBytes) found = pt_vector_cache_find(cache, key);
    g_assert_true(!found || g_bytes_equal(found, expected));
    count += found != NULL;
  }
  return count;
}

static PtVectorCache *open_cache(void) {
  return pt_vector_cache_open(folder, WIDTH, 0, DISK_BYTES);
}

static void is_shared_while_open(void) {
  g_unlink(path);
  g_autoptr(PtVectorCache) writer = open_cache();
  g_autoptr(PtVectorCache) reader = open_cache();
  g_assert_cmpint(count_found(reader, 0, 400), ==, 0);
  add_range(writer, 0, 400);
  g_assert_cmpint(count_found(reader, 0, 800), ==, 400);
}

static void stays_within_its_size(void) {
  g_unlink(path);
  g_autoptr(PtVectorCache) cache = open_cache();
  add_range(cache, 0, 8000);
  GStatBuf status;
  g_assert_cmpint(g_stat(path, &status), ==, 0);
  g_assert_cmpint(status.st_size, <=, DISK_BYTES);
  g_assert_cmpint(count_found(cache, 7900, 8000), >, 80);
}

static gpointer add_and_find(gpointer unused G_GNUC_UNUSED) {
  g_autoptr(PtVectorCache) cache = open_cache();
  for (int first = 0; first < 4000; first += 100) {
    add_range(cache, first, first + 100);
    count_found(cache, first, first + 200);
  }
  return NULL;
}

static void survives_racing_writers(void) {
  GThread *other = g_thread_new(NULL, add_and_find, NULL);
  add_and_find(NULL);
  g_thread_join(other);
}

static void works_from_bounded_memory(void) {
  g_autofree char *absent = g_build_filename(folder, "absent", NULL);
  g_autoptr(PtVectorCache) cache = pt_vector_cache_open(absent, WIDTH, 20000, DISK_BYTES);
  add_range(cache, 0, 1000);
  g_assert_cmpint(count_found(cache, 0, 900), ==, 0);
  g_assert_cmpint(count_found(cache, 980, 1000), ==, 20);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  folder = g_dir_make_tmp(NULL, NULL);
  path = g_build_filename(folder, "7-100.vectors", NULL);
  g_test_add_func("/vectorcache/is-shared-while-open", is_shared_while_open);
  g_test_add_func("/vectorcache/stays-within-its-size", stays_within_its_size);
  g_test_add_func("/vectorcache/survives-racing-writers", survives_racing_writers);
  g_test_add_func("/vectorcache/works-from-bounded-memory", works_from_bounded_memory);
  int status = g_test_run();
  g_unlink(path);
  g_rmdir(folder);
  return status;
}
