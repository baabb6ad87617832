#include "core/hub/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 10
#define CONNECT_TIMEOUT 10L

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void pt_remote_file_clear(PtRemoteFile *file) {
  g_free(file->commit);
  g_free(file->etag);
}

/* `patience` is the variable that says how many silent seconds end the request. */
static CURL *request_new(const char *url, const char *token, const char *patience) {
  double seconds;
  if (!g_getenv(patience) || !pt_parse_number(g_getenv(patience), &seconds) || !(seconds >= 1))
    seconds = DEFAULT_TIMEOUT;
  CURL *curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "gst-pythia/" PT_VERSION);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)MIN(seconds, 3600));
  if (g_getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
  if (token) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
  }
  return curl;
}

static gboolean check(CURL *curl, CURLcode result, GError **error) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (result == CURLE_OK)
    return TRUE;
  if (result != CURLE_HTTP_RETURNED_ERROR)
    return pt_fail(error, PT_ERROR_NETWORK, "the network failed (%s)", curl_easy_strerror(result));
  if (status == 401 || status == 403 || status == 404)
    return pt_fail(error, PT_ERROR_MODEL,
                   "the hub has no such model, or it needs HF_TOKEN (HTTP %ld)", status);
  return pt_fail(error, PT_ERROR_NETWORK, "the hub answered HTTP %ld", status);
}

/* The hub states a large file's facts in the redirection to its storage, so the first wins. */
static const char *header(CURL *curl, const char *name, const char *otherwise) {
  struct curl_header *found;
  long redirections = 0;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirections);
  for (int request = 0; request <= redirections; request++)
    if (curl_easy_header(curl, name, 0, CURLH_HEADER, request, &found) == CURLHE_OK)
      return found->value;
  if (otherwise && curl_easy_header(curl, otherwise, 0, CURLH_HEADER, -1, &found) == CURLHE_OK)
    return found->value;
  return "";
}

gboolean pt_http_describe(const char *url, const char *token, PtRemoteFile *file, GError **error) {
  g_autoptr(CURL) curl = request_new(url, token, "HF_HUB_ETAG_TIMEOUT");
  curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  if (!check(curl, curl_easy_perform(curl), error))
    return FALSE;
  file->commit = g_strdup(header(curl, "X-Repo-Commit", NULL));
  const char *etag = header(curl, "X-Linked-Etag", "ETag");
  file->etag =
      g_strstrip(g_strdelimit(g_strdup(etag + (g_str_has_prefix(etag, "W/") ? 2 : 0)), "\"", ' '));
  if (!g_ascii_string_to_signed(header(curl, "X-Linked-Size", "Content-Length"), 10, 0, G_MAXINT64,
                                &file->size, NULL))
    file->size = -1;
  return TRUE;
}

typedef struct {
  FILE *file;
  gint64 done, size;
  int write_error;
  const char *task;
  PtProgress progress;
} Download;

static size_t receive(char *data, G_GNUC_UNUSED size_t one, size_t count, void *user) {
  Download *download = user;
  size_t written = fwrite(data, 1, count, download->file);
  if (written < count)
    download->write_error = errno;
  download->done += (gint64)written;
  pt_progress_report(download->progress, download->task, (double)download->done,
                     (double)MAX(download->size, download->done));
  return written;
}

gboolean pt_http_download(const char *url, const char *token, const char *path, gint64 size,
                          const char *task, PtProgress progress, GError **error) {
  g_autoptr(FILE) file = fopen(path, "abe");
  if (!file)
    return pt_fail(error, PT_ERROR_MODEL, "cannot write %s: %s", path, g_strerror(errno));
  Download download = {file, ftello(file), size, 0, task, progress};
  g_autoptr(CURL) curl = request_new(url, token, "HF_HUB_DOWNLOAD_TIMEOUT");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)download.done);

  CURLcode result =
      download.done < size || !download.done ? curl_easy_perform(curl) : CURLE_RANGE_ERROR;
  if (result == CURLE_RANGE_ERROR && ftruncate(fileno(file), 0) == 0) {
    download.done = 0;
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)0);
    result = curl_easy_perform(curl);
  }
  if (!download.write_error && (fflush(file) != 0 || fsync(fileno(file)) != 0))
    download.write_error = errno;
  if (download.write_error)
    return pt_fail(error, PT_ERROR_MODEL, "cannot write %s: %s", path,
                   g_strerror(download.write_error));
  return check(curl, result, error);
}
