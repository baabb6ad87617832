#include "core/address.h"

#define PATTERN                                                          \
  "^(?:(?<scheme>[a-z]+)://)?+(?:(?<user>[^:]*)(?::(?<password>.*))?@)?" \
  "(?:\\[(?<six>[^]@]+)\\]|(?!\\d+$)(?<host>[^:/@[]*))?:?(?<port>\\d*)(?:/(?<path>[^@]*))?$"

void pt_net_address_free(PtNetAddress *address) {
  g_free(address->scheme);
  g_free(address->user);
  g_free(address->password);
  g_free(address->host);
  g_free(address->path);
  g_free(address->name);
  g_free(address);
}

char *pt_net_address_hide_password(const char *text) {
  const char *slashes = strstr(text, "://"), *at = strrchr(text, '@');
  const char *colon = strchr(slashes && at && slashes < at ? slashes + 3 : text, ':');
  return colon && at && colon < at ? g_strdup_printf("%.*s%s", (int)(colon - text), text, at)
                                   : g_strdup(text);
}

/* Leaves `*part` alone if the group is empty. */
static gboolean take(const GMatchInfo *match, const char *group, char **part) {
  g_autofree char *text = g_match_info_fetch_named(match, group);
  if (!text || !*text)
    return TRUE;
  g_free(*part);
  *part = g_uri_unescape_string(text, NULL);
  return *part != NULL;
}

PtNetAddress *pt_net_address_parse(const char *text, int usual_port, GError **error) {
  g_autofree char *shown = pt_net_address_hide_password(text);
  g_autoptr(GRegex) pattern = g_regex_new(PATTERN, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, text, 0, &match))
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "\"%s\" is no address; write HOST:PORT, with an IPv6 host in brackets",
                        shown);
  g_autoptr(PtNetAddress) address = g_new(PtNetAddress, 1);
  *address = (PtNetAddress){g_strdup(""), .host = g_strdup("127.0.0.1"), .path = g_strdup("")};
  g_autofree char *port = g_strdup_printf("%d", usual_port);
  if (!take(match, "scheme", &address->scheme) || !take(match, "user", &address->user) ||
      !take(match, "password", &address->password) || !take(match, "six", &address->host) ||
      !take(match, "host", &address->host) || !take(match, "port", &port) ||
      !take(match, "path", &address->path))
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "the address %s has a %% that starts no escape; write it as %%25", shown);
  guint64 number;
  if (!g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, &number, NULL))
    return pt_fail_null(error, PT_ERROR_SETTING, "the address %s needs a port, up to 65535", shown);
  address->port = (int)number;
  address->name = strchr(address->host, ':')
                      ? g_strdup_printf("[%s]:%d", address->host, address->port)
                      : g_strdup_printf("%s:%d", address->host, address->port);
  return g_steal_pointer(&address);
}
