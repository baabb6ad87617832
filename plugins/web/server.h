/* An HTTP server on a thread of its own, which other sites open in a browser cannot use, and whose
 * memory no client can make grow without bound. */
#pragma once

#include "core/address.h"

#include <libsoup/soup.h>

typedef struct {
  const char *path;
  /* Runs on the server's thread. `query` may be NULL. */
  void (*answer)(gpointer data, SoupServerMessage *message, GHashTable *query);
  gsize most_bytes; /* of a body: a route with none takes GET and HEAD, and the others POST */
} PtRoute;

typedef struct PtServer PtServer;

/* `names` lists the host names that it answers to, besides numeric ones, localhost and that of
 * `address`. `routes` ends with one that has no path. */
PtServer *pt_server_start(const PtNetAddress *address, const char *names, const PtRoute *routes,
                          gpointer data, GError **error);
void pt_server_stop(PtServer *server);

/* With the port that was chosen, if it was asked for 0. */
const char *pt_server_url(const PtServer *server);

/* Takes `body`. */
void pt_reply(SoupServerMessage *message, guint status, const char *type, GString *body);

/* With one line of plain text. */
void pt_reply_text(SoupServerMessage *message, guint status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
