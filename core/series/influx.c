#include "core/series/influx.h"

#include "core/order.h"

#define MALFORMED "this is not line protocol such as weather,site=leeds temperature=21.5 1706724000"
#define TOO_MANY "this line has more than " G_STRINGIFY(PT_MAX_KEYS) " tags or fields"

/* Reads up to one of `stops`, which a backslash escapes. Returns whether there was anything. */
static gboolean take_name(const char **at, const char *stops, GString *name) {
  g_string_truncate(name, 0);
  for (; **at && !strchr(stops, **at); ++*at) {
    *at += **at == '\\' && (*at)[1] && strchr(stops, (*at)[1]);
    g_string_append_c(name, **at);
  }
  return name->len > 0;
}

static gboolean take_key(const char **at, GString *key) {
  return take_name(at, ",= ", key) && key->len <= PT_MAX_KEY_BYTES && *(*at)++ == '=';
}

static gboolean take_string(const char **at, GString *value) {
  g_string_truncate(value, 0);
  for (++*at; **at && **at != '"'; ++*at) {
    *at += **at == '\\' && ((*at)[1] == '"' || (*at)[1] == '\\');
    g_string_append_c(value, **at);
  }
  return *(*at)++ == '"';
}

static gboolean take_value(const char **at, GString *value) {
  if (**at == '"')
    return take_string(at, value);
  if (!take_name(at, ", ", value))
    return FALSE;
  if (pt_is_any_of(value->str, (const char *[]){"t", "true", "f", "false", NULL}))
    return g_string_assign(value, g_ascii_tolower(*value->str) == 't' ? "1" : "0") != NULL;
  if (g_str_has_suffix(value->str, "i") || g_str_has_suffix(value->str, "u"))
    g_string_truncate(value, value->len - 1);
  double number;
  return pt_parse_number(value->str, &number);
}

static const char *take_series(const char **at, gboolean with_tags, GString *key, GString *value,
                               PtPairs *pairs) {
  const char *start = *at;
  if (!take_name(at, ", ", value))
    return MALFORMED;
  if (with_tags)
    pt_pairs_add(pairs, "_measurement", value->str);
  g_autoptr(GString) series = g_string_new_len(start, *at - start);
  g_autoptr(GPtrArray) tags = g_ptr_array_new_with_free_func(g_free);
  while (**at == ',') {
    start = (*at)++;
    if (!take_key(at, key) || !take_name(at, ",= ", value))
      return MALFORMED;
    if (tags->len == PT_MAX_KEYS)
      return TOO_MANY;
    g_ptr_array_add(tags, g_strndup(start, *at - start));
    if (with_tags)
      pt_pairs_add(pairs, key->str, value->str);
  }
  g_ptr_array_sort(tags, pt_compare_strings);
  for (guint i = 0; i < tags->len; i++)
    g_string_append(series, tags->pdata[i]);
  pt_pairs_add(pairs, PT_INFLUX_SERIES, series->str);
  return **at == ' ' ? NULL : MALFORMED;
}

const char *pt_influx_read(const char *text, gboolean with_tags, PtPairs *pairs) {
  g_autoptr(GString) key = g_string_new(NULL);
  g_autoptr(GString) value = g_string_new(NULL);
  text += strspn(text, " \t");
  const char *fault = take_series(&text, with_tags, key, value, pairs);
  if (fault)
    return fault;
  text += strspn(text, " ") - 1;
  do {
    text++;
    if (!take_key(&text, key) || !take_value(&text, value))
      return MALFORMED;
    if (pairs->count >= PT_MAX_KEYS)
      return TOO_MANY;
    pt_pairs_add(pairs, key->str, value->str);
  } while (*text == ',');
  text += strspn(text, " ");
  gsize sign = *text == '-', digits = strspn(text + sign, G_CSET_DIGITS),
        length = digits ? sign + digits : 0;
  if (length)
    pt_pairs_add(pairs, PT_INFLUX_TIME,
                 g_string_append_len(g_string_truncate(value, 0), text, (gssize)length)->str);
  return text[length + strspn(text + length, " \t\r")] ? MALFORMED : NULL;
}
