/* The cache holds, for each model:
 *
 *   models--OWNER--MODEL/blobs/ETAG                  a file's contents
 *   models--OWNER--MODEL/snapshots/COMMIT/FILE       a link to its blob
 *   models--OWNER--MODEL/refs/REVISION               the commit that a branch or tag named
 *   .locks/models--OWNER--MODEL/ETAG.lock            held with flock() while a blob is written
 *
 * A blob gets its name once it has been checked, its link after that, and the ref comes last. */
#include "core/hub/hub.h"

#include "core/hub/http.h"
#include "core/order.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define WORD "[A-Za-z0-9_][A-Za-z0-9_.-]*"
#define ATTEMPTS 3

typedef struct {
  char *id, *revision;
  char *folder, *locks;
} Repository;

static void repository_clear(Repository *repository) {
  g_free(repository->id);
  g_free(repository->revision);
  g_free(repository->folder);
  g_free(repository->locks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repository, repository_clear)

static gboolean matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

static gboolean is_commit(const char *text) {
  return matches("^[0-9a-f]{40}$", text);
}

gboolean pt_hub_is_name(const char *name) {
  return matches("^" WORD "/" WORD "(@" WORD ")?$", name) && !strstr(name, "--");
}

static const char *setting(const char *variable) {
  const char *value = g_getenv(variable);
  return value && *value ? value : NULL;
}

static gboolean is_set(const char *variable) {
  return setting(variable) && matches("^(?i)(1|on|yes|true)$", setting(variable));
}

/* The path in `variable`, where ~ is the home folder, or NULL. */
static char *path_setting(const char *variable) {
  const char *value = setting(variable);
  return value && value[0] == '~' ? g_build_filename(g_get_home_dir(), value + 1, NULL)
                                  : g_strdup(value);
}

static char *in_home(const char *variable, const char *name) {
  g_autofree char *home = path_setting("HF_HOME");
  if (setting(variable))
    return path_setting(variable);
  return home ? g_build_filename(home, name, NULL)
              : g_build_filename(g_get_user_cache_dir(), "huggingface", name, NULL);
}

char *pt_hub_cache_folder(void) {
  return in_home(setting("HF_HUB_CACHE") ? "HF_HUB_CACHE" : "HUGGINGFACE_HUB_CACHE", "hub");
}

static char *find_token(void) {
  g_autofree char *path = in_home("HF_TOKEN_PATH", "token");
  g_autofree char *token = g_strdup(setting("HF_TOKEN"));
  if (is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN") ||
      (!token && !g_file_get_contents(path, &token, NULL, NULL)))
    return NULL;
  return matches("^[!-~]+$", g_strstrip(token)) ? g_steal_pointer(&token) : NULL;
}

static Repository repository_of(const char *name) {
  g_auto(GStrv) parts = g_strsplit_set(name, "/@", 3);
  g_autofree char *cache = pt_hub_cache_folder();
  g_autofree char *folder = g_strdup_printf("models--%s--%s", parts[0], parts[1]);
  return (Repository){
      .id = g_strdup_printf("%s/%s", parts[0], parts[1]),
      .revision = g_strdup(parts[2] ? parts[2] : "main"),
      .folder = g_build_filename(cache, folder, NULL),
      .locks = g_build_filename(cache, ".locks", folder, NULL),
  };
}

char *pt_hub_find_cached(const char *name, const char *const *files) {
  g_auto(Repository) repository = repository_of(name);
  g_autofree char *ref = g_build_filename(repository.folder, "refs", repository.revision, NULL);
  g_autofree char *commit = NULL;
  if (!g_file_get_contents(ref, &commit, NULL, NULL))
    commit = g_strdup(repository.revision);
  if (!is_commit(g_strstrip(commit)))
    return NULL;
  g_autofree char *snapshot = g_build_filename(repository.folder, "snapshots", commit, NULL);
  for (; *files; files++) {
    g_autofree char *path = g_build_filename(snapshot, *files, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return NULL;
  }
  return g_steal_pointer(&snapshot);
}

static gboolean fail_to_write(const char *path, GError **error) {
  return pt_fail(error, PT_ERROR_MODEL, "cannot write %s: %s; set HF_HOME to another folder", path,
                 g_strerror(errno));
}

static gboolean make_parent(const char *path, GError **error) {
  g_autofree char *parent = g_path_get_dirname(path);
  return g_mkdir_with_parents(parent, 0777) == 0 || fail_to_write(parent, error);
}

/* A large file's ETag is its SHA-256. */
static gboolean is_intact(const char *path, const PtRemoteFile *remote) {
  g_autoptr(GBytes) contents = pt_map_file(path, NULL);
  if (!contents || (remote->size >= 0 && g_bytes_get_size(contents) != (gsize)remote->size))
    return FALSE;
  if (!matches("^[0-9a-f]{64}$", remote->etag))
    return TRUE;
  g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
  return g_str_equal(digest, remote->etag);
}

typedef struct {
  const Repository *repository;
  const char *token;
  char *commit; /* the first file's, so that all come from one */
  PtProgress progress;
} Fetch;

static gboolean download_blob(const Fetch *fetch, const char *url, const PtRemoteFile *remote,
                              const char *blob, GError **error) {
  g_autofree char *partial = g_strconcat(blob, ".incomplete", NULL);
  g_autofree char *task = g_strconcat("Downloading ", fetch->repository->id, NULL);
  g_autoptr(GError) failure = NULL;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (failure && failure->code != PT_ERROR_NETWORK)
      break;
    g_clear_error(&failure);
    if (!pt_http_download(url, fetch->token, partial, remote->size, task, fetch->progress,
                          &failure))
      continue;
    if (is_intact(partial, remote))
      return g_rename(partial, blob) == 0 || fail_to_write(blob, error);
    g_unlink(partial);
    g_set_error(&failure, PT_ERROR, PT_ERROR_NETWORK, "the download does not match its checksum");
  }
  g_propagate_error(error, g_steal_pointer(&failure));
  return FALSE;
}

static gboolean link_blob(const char *pointer, const char *file, const char *etag, GError **error) {
  g_autoptr(GString) target = g_string_new("../../");
  for (const char *c = file; *c; c++)
    g_string_append(target, *c == '/' ? "../" : "");
  g_string_append_printf(target, "blobs/%s", etag);
  if (g_file_test(pointer, G_FILE_TEST_IS_REGULAR))
    return TRUE;
  g_unlink(pointer);
  return symlink(target->str, pointer) == 0 || fail_to_write(pointer, error);
}

static gboolean fetch_file(Fetch *fetch, const char *file, GError **error) {
  const Repository *repository = fetch->repository;
  g_autofree char *path =
      g_strdup_printf("%s/resolve/%s/%s", repository->id,
                      fetch->commit ? fetch->commit : repository->revision, file);
  const char *endpoint = setting("HF_ENDPOINT") ? setting("HF_ENDPOINT") : "https://huggingface.co";
  g_autofree char *url = g_build_path("/", endpoint, path, NULL);
  g_auto(PtRemoteFile) remote = {0};
  if (!pt_http_describe(url, fetch->token, &remote, error))
    return FALSE;
  if (!is_commit(remote.commit) || !matches("^" WORD "$", remote.etag))
    return pt_fail(error, PT_ERROR_NETWORK,
                   "the server does not answer as a Hugging Face hub does");
  if (!fetch->commit)
    fetch->commit = g_strdup(remote.commit);

  g_autofree char *blob = g_build_filename(repository->folder, "blobs", remote.etag, NULL);
  g_autofree char *pointer =
      g_build_filename(repository->folder, "snapshots", fetch->commit, file, NULL);
  g_autofree char *lock_path = g_strdup_printf("%s/%s.lock", repository->locks, remote.etag);
  if (!make_parent(blob, error) || !make_parent(pointer, error) || !make_parent(lock_path, error))
    return FALSE;
  int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0664);
  if (lock < 0)
    return fail_to_write(lock_path, error);
  while (flock(lock, LOCK_EX) != 0 && errno == EINTR)
    continue;
  gboolean fetched = (g_file_test(blob, G_FILE_TEST_IS_REGULAR) ||
                      download_blob(fetch, url, &remote, blob, error)) &&
                     link_blob(pointer, file, remote.etag, error);
  close(lock);
  return fetched;
}

static gboolean fetch_files(Fetch *fetch, const char *const *files, GError **error) {
  const Repository *repository = fetch->repository;
  if (is_set("HF_HUB_OFFLINE") || is_set("TRANSFORMERS_OFFLINE"))
    return pt_fail(error, PT_ERROR_NETWORK, "HF_HUB_OFFLINE forbids the network");
  for (; *files; files++)
    if (!fetch_file(fetch, *files, error))
      return FALSE;
  g_autofree char *ref = g_build_filename(repository->folder, "refs", repository->revision, NULL);
  return is_commit(repository->revision) ||
         (make_parent(ref, error) && g_file_set_contents(ref, fetch->commit, -1, error));
}

char *pt_hub_fetch(const char *name, const char *const *files, PtProgress progress,
                   GError **error) {
  char *cached = pt_hub_find_cached(name, files);
  if (cached)
    return cached;
  g_auto(Repository) repository = repository_of(name);
  g_autofree char *token = find_token();
  Fetch fetch = {&repository, token, NULL, progress};
  if (is_set("HF_HUB_DISABLE_PROGRESS_BARS"))
    fetch.progress.report = NULL;
  gboolean fetched = fetch_files(&fetch, files, error);
  g_autofree char *commit = fetch.commit;
  if (fetched)
    return g_build_filename(repository.folder, "snapshots", commit, NULL);
  g_prefix_error(error,
                 "the model %s is not a folder, is not cached and cannot be downloaded: ", name);
  return NULL;
}

char *pt_hub_pin(const char *name, const char *folder) {
  g_autofree char *commit = g_path_get_basename(folder);
  return g_strdup_printf("%.*s@%s", (int)strcspn(name, "@"), name, commit);
}

/* The snapshot of the main branch goes by the model's plain name. */
static void list_snapshots(GPtrArray *names, const char *name) {
  g_auto(Repository) repository = repository_of(name);
  g_autofree char *usual = pt_hub_find_cached(name, (const char *const[]){NULL});
  g_autofree char *snapshots = g_build_filename(repository.folder, "snapshots", NULL);
  g_autoptr(GDir) listing = g_dir_open(snapshots, 0, NULL);
  for (const char *commit; listing && (commit = g_dir_read_name(listing));)
    if (is_commit(commit))
      g_ptr_array_add(names, usual && g_str_has_suffix(usual, commit) ? g_strdup(name)
                                                                      : pt_hub_pin(name, commit));
}

GStrv pt_hub_list_cached(void) {
  g_autofree char *cache = pt_hub_cache_folder();
  g_autoptr(GDir) listing = g_dir_open(cache, 0, NULL);
  GPtrArray *names = g_ptr_array_new();
  for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
    g_auto(GStrv) parts = g_strsplit(entry, "--", -1);
    if (g_strv_length(parts) != 3 || !g_str_equal(parts[0], "models"))
      continue;
    g_autofree char *name = g_strjoinv("/", parts + 1);
    if (pt_hub_is_name(name))
      list_snapshots(names, name);
  }
  g_ptr_array_sort(names, pt_compare_strings);
  g_ptr_array_add(names, NULL);
  return (GStrv)g_ptr_array_free(names, FALSE);
}
