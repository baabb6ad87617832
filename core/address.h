/* Where to connect or listen: [SCHEME://][USER[:PASSWORD]@][HOST][:PORT][/PATH].
 *
 * Unlike in a URL, "#" and "?" belong to the path, as they do to an MQTT topic, and everything
 * before the last "@" is the user and password. Errors never quote those. */
#pragma once

#include "core/common.h"

typedef struct {
  char *scheme;          /* may be empty */
  char *user, *password; /* or NULL */
  char *host;            /* 127.0.0.1 if none is given */
  int port;
  char *path; /* without its first slash; may be empty */
  char *name; /* the host and port, for messages */
} PtNetAddress;

/* A `usual_port` of -1 makes the port required. A number alone is a port. */
PtNetAddress *pt_net_address_parse(const char *text, int usual_port, GError **error);
void pt_net_address_free(PtNetAddress *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtNetAddress, pt_net_address_free)

/* `text` without its password, if it has one. */
char *pt_net_address_hide_password(const char *text);
