#include "plugins/web/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#define MAX_CONNECTIONS 128
#define MAX_UPLOADS 8
#define IDLE_SECONDS 30

#define POLICY                                                                            \
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src " \
  "'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

struct PtServer {
  const PtRoute *routes;
  gpointer data;
  GStrv names;
  char *host, *url;
  GSocket *listener;
  GMainContext *context;
  GThread *thread;
  int stopping; /* atomic */

  /* These belong to the thread. */
  SoupServer *soup;
  GQueue sockets; /* weak references, oldest first */
  int uploads;
};

void pt_reply(SoupServerMessage *message, guint status, const char *type, GString *body) {
  gsize size = body->len;
  soup_server_message_set_status(message, status, NULL);
  soup_server_message_set_response(message, type, SOUP_MEMORY_TAKE, g_string_free(body, FALSE),
                                   size);
}

void pt_reply_text(SoupServerMessage *message, guint status, const char *format, ...) {
  GString *body = g_string_new(NULL);
  va_list arguments;
  va_start(arguments, format);
  g_string_vprintf(body, format, arguments);
  va_end(arguments);
  pt_reply(message, status, "text/plain; charset=utf-8", g_string_append_c(body, '\n'));
}

static const PtRoute *find_route(const PtServer *server, const char *path) {
  const PtRoute *route = server->routes;
  while (route->path && !g_str_equal(route->path, path))
    route++;
  return route->path ? route : NULL;
}

/* Any site can point a name of its own at this machine, and a browser then lets it read us. */
static gboolean is_our_name(const PtServer *server, const char *host) {
  gboolean known = g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0 ||
                   g_ascii_strcasecmp(host, server->host) == 0;
  for (char **name = server->names; *name && !known; name++)
    known = g_ascii_strcasecmp(host, *name) == 0;
  return known;
}

/* Another site may link to the page, but not fetch from us or post to us. */
static gboolean is_from_elsewhere(SoupMessageHeaders *headers, const char *path) {
  const char *origin = soup_message_headers_get_one(headers, "Origin");
  const char *site = soup_message_headers_get_one(headers, "Sec-Fetch-Site");
  const char *authority = origin ? strstr(origin, "://") : NULL;
  if (origin)
    return !authority ||
           g_strcmp0(authority + 3, soup_message_headers_get_one(headers, "Host")) != 0;
  return site && !g_str_equal(site, "same-origin") && !g_str_equal(site, "none") &&
         !g_str_equal(path, "/");
}

static void refuse_body(SoupServerMessage *message, const PtRoute *route) {
  SoupMessageBody *body = soup_server_message_get_request_body(message);
  soup_message_body_set_accumulate(body, FALSE);
  pt_reply_text(message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
                "the body is larger than %" G_GSIZE_FORMAT " MiB; send fewer rows at a time",
                route->most_bytes >> 20);
}

/* A chunked body does not say how long it is. */
static void measure_body(SoupServerMessage *message, G_GNUC_UNUSED GBytes *chunk, gpointer data) {
  const PtRoute *route = data;
  if (!soup_server_message_get_status(message) &&
      soup_server_message_get_request_body(message)->length > (goffset)route->most_bytes)
    refuse_body(message, route);
}

static void end_upload(gpointer server, G_GNUC_UNUSED GObject *message) {
  ((PtServer *)server)->uploads--;
}

static void admit_upload(PtServer *server, SoupServerMessage *message, const PtRoute *route) {
  SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
  if (soup_message_headers_get_content_length(headers) > (goffset)route->most_bytes) {
    refuse_body(message, route);
  } else if (server->uploads >= MAX_UPLOADS) {
    soup_message_headers_replace(soup_server_message_get_response_headers(message), "Retry-After",
                                 "1");
    pt_reply_text(message, SOUP_STATUS_SERVICE_UNAVAILABLE,
                  "%d requests are waiting already; try again shortly", MAX_UPLOADS);
  } else {
    server->uploads++;
    g_object_weak_ref(G_OBJECT(message), end_upload, server);
    soup_message_body_set_accumulate(soup_server_message_get_request_body(message), TRUE);
    g_signal_connect(message, "got-chunk", G_CALLBACK(measure_body), (gpointer)route);
  }
}

/* Runs before the body is read. A request that gets a status here goes no further. */
static void admit(G_GNUC_UNUSED SoupServer *soup, SoupServerMessage *message, const char *path,
                  G_GNUC_UNUSED GHashTable *query, gpointer data) {
  PtServer *server = data;
  SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
  const char *host = g_uri_get_host(soup_server_message_get_uri(message));
  const char *method = soup_server_message_get_method(message);
  const PtRoute *route = find_route(server, path);
  const char *wanted = route && route->most_bytes ? SOUP_METHOD_POST : SOUP_METHOD_GET;
  /* libsoup would copy the reply once for each range. */
  soup_message_headers_remove(headers, "Range");
  if (!is_our_name(server, host))
    pt_reply_text(message, SOUP_STATUS_MISDIRECTED_REQUEST,
                  "this server is not known as %s; list that name in --serve-names", host);
  else if (is_from_elsewhere(headers, path))
    pt_reply_text(message, SOUP_STATUS_FORBIDDEN, "other sites may not use this server");
  else if (!route)
    pt_reply_text(message, SOUP_STATUS_NOT_FOUND, "there is no such page");
  else if ((method == SOUP_METHOD_HEAD ? SOUP_METHOD_GET : method) != wanted) {
    soup_message_headers_replace(soup_server_message_get_response_headers(message), "Allow",
                                 wanted);
    pt_reply_text(message, SOUP_STATUS_METHOD_NOT_ALLOWED, "%s takes %s", path, wanted);
  } else if (route->most_bytes)
    admit_upload(server, message, route);
}

static void dispatch(G_GNUC_UNUSED SoupServer *soup, SoupServerMessage *message, const char *path,
                     GHashTable *query, gpointer data) {
  PtServer *server = data;
  find_route(server, path)->answer(server->data, message, query);
}

static void start_request(G_GNUC_UNUSED SoupServer *soup, SoupServerMessage *message) {
  SoupMessageHeaders *headers = soup_server_message_get_response_headers(message);
  soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
  soup_message_headers_replace(headers, "Content-Security-Policy", POLICY);
  soup_message_headers_replace(headers, "Cross-Origin-Resource-Policy", "same-origin");
  soup_message_headers_replace(headers, "X-Content-Type-Options", "nosniff");
  soup_message_headers_replace(headers, "Cache-Control", "no-store");
}

static void forget_socket(gpointer server, GObject *socket) {
  g_queue_remove(&((PtServer *)server)->sockets, socket);
}

static void hang_up_oldest(PtServer *server) {
  GSocket *socket = g_queue_pop_head(&server->sockets);
  g_object_weak_unref(G_OBJECT(socket), forget_socket, server);
  g_socket_shutdown(socket, TRUE, TRUE, NULL);
}

/* libsoup's own listener limits neither how many connections there are nor how long they idle. */
static gboolean accept_client(GSocket *listener, G_GNUC_UNUSED GIOCondition ready, gpointer data) {
  PtServer *server = data;
  g_autoptr(GSocket) socket = g_socket_accept(listener, NULL, NULL);
  g_autoptr(GSocketAddress) local = socket ? g_socket_get_local_address(socket, NULL) : NULL;
  g_autoptr(GSocketAddress) remote = socket ? g_socket_get_remote_address(socket, NULL) : NULL;
  if (!local || !remote)
    return G_SOURCE_CONTINUE;
  if (server->sockets.length == MAX_CONNECTIONS)
    hang_up_oldest(server);
  g_queue_push_tail(&server->sockets, socket);
  g_object_weak_ref(G_OBJECT(socket), forget_socket, server);
  g_socket_set_timeout(socket, IDLE_SECONDS);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
  g_autoptr(GSocketConnection) connection = g_socket_connection_factory_create_connection(socket);
  soup_server_accept_iostream(server->soup, G_IO_STREAM(connection), local, remote, NULL);
  return G_SOURCE_CONTINUE;
}

static gpointer serve(gpointer data) {
  PtServer *server = data;
  g_main_context_push_thread_default(server->context);
  server->soup = soup_server_new(NULL, NULL);
  g_signal_connect(server->soup, "request-started", G_CALLBACK(start_request), NULL);
  soup_server_add_early_handler(server->soup, NULL, admit, server, NULL);
  soup_server_add_handler(server->soup, NULL, dispatch, server, NULL);
  g_autoptr(GSource) arrivals = g_socket_create_source(server->listener, G_IO_IN, NULL);
  g_source_set_callback(arrivals, G_SOURCE_FUNC(accept_client), server, NULL);
  g_source_attach(arrivals, server->context);
  while (!g_atomic_int_get(&server->stopping))
    g_main_context_iteration(server->context, TRUE);
  g_source_destroy(arrivals);
  while (server->sockets.length)
    hang_up_oldest(server);
  while (g_main_context_iteration(server->context, FALSE))
    continue;
  g_object_unref(server->soup);
  g_main_context_pop_thread_default(server->context);
  return NULL;
}

static GSocket *listen_at(const PtNetAddress *address, GError **error) {
  g_autoptr(GSocketConnectable) host = g_network_address_new(address->host, address->port);
  g_autoptr(GSocketAddressEnumerator) candidates = g_socket_connectable_enumerate(host);
  g_autoptr(GSocketAddress) local = g_socket_address_enumerator_next(candidates, NULL, error);
  g_autoptr(GSocket) socket =
      local ? g_socket_new(g_socket_address_get_family(local), G_SOCKET_TYPE_STREAM, 0, error)
            : NULL;
  if (!socket)
    return NULL;
  g_socket_set_blocking(socket, FALSE);
  g_socket_set_listen_backlog(socket, MAX_CONNECTIONS);
  return g_socket_bind(socket, local, TRUE, error) && g_socket_listen(socket, error)
             ? g_steal_pointer(&socket)
             : NULL;
}

PtServer *pt_server_start(const PtNetAddress *address, const char *names, const PtRoute *routes,
                          gpointer data, GError **error) {
  g_autoptr(GError) failure = NULL;
  GSocket *listener = listen_at(address, &failure);
  if (!listener)
    return pt_fail_null(error, PT_ERROR_NETWORK, "cannot serve at %s (%s); choose another address",
                        address->name, failure->message);
  g_autoptr(GSocketAddress) local = g_socket_get_local_address(listener, NULL);
  int port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(local));
  PtServer *server = g_new(PtServer, 1);
  *server = (PtServer){
      .routes = routes,
      .data = data,
      .names = pt_split_list(names),
      .host = g_strdup(address->host),
      .url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, address->host, port, "/", NULL, NULL),
      .listener = listener,
      .context = g_main_context_new(),
  };
  server->thread = g_thread_new("web", serve, server);
  return server;
}

void pt_server_stop(PtServer *server) {
  g_atomic_int_set(&server->stopping, TRUE);
  g_main_context_wakeup(server->context);
  g_thread_join(server->thread);
  g_main_context_unref(server->context);
  g_object_unref(server->listener);
  g_strfreev(server->names);
  g_free(server->host);
  g_free(server->url);
  g_free(server);
}

const char *pt_server_url(const PtServer *server) {
  return server->url;
}
