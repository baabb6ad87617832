/* The two requests that a Hugging Face download makes, on libcurl. */
#pragma once

#include "core/common.h"

typedef struct {
  char *commit, *etag;
  gint64 size; /* -1 if not stated */
} PtRemoteFile;

void pt_remote_file_clear(PtRemoteFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtRemoteFile, pt_remote_file_clear)

/* Asks what is at `url`. `token` may be NULL, and is sent to no other host. */
gboolean pt_http_describe(const char *url, const char *token, PtRemoteFile *file, GError **error);

/* Appends to `path` whatever it still lacks of the `size` bytes at `url`. */
gboolean pt_http_download(const char *url, const char *token, const char *path, gint64 size,
                          const char *task, PtProgress progress, GError **error);
