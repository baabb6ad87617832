#include "core/json.h"

#include <math.h>

typedef enum { SOUND, TOO_LARGE, NOT_PLAIN } Outline;

/* json-glib recurses without a limit, and spends some hundred bytes on a value. It also takes
 * comments and single quotes, in which a bracket could hide, and leaks all but the last of several
 * objects. */
static Outline trace_outline(const char *text, gsize length) {
  int depth = 0, values = 0;
  gboolean quoted = FALSE;
  for (gsize i = 0; i < length; i++) {
    char c = text[i];
    if (quoted) {
      quoted = c != '"';
      i += c == '\\';
      continue;
    }
    if (c == '\'' || c == '/' || c == '#' ||
        (depth == 0 && !g_ascii_isspace(c) && (values || c != '{')))
      return NOT_PLAIN;
    quoted = c == '"';
    values += c == ',' || c == '[' || c == '{';
    depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > PT_JSON_MAX_DEPTH || values > PT_JSON_MAX_VALUES)
      return TOO_LARGE;
  }
  return values && !depth ? SOUND : NOT_PLAIN;
}

JsonObject *pt_json_parse(const char *text, gsize length, const char *source, GError **error) {
  Outline outline = length > PT_JSON_MAX_BYTES ? TOO_LARGE : trace_outline(text, length);
  if (outline == TOO_LARGE)
    return pt_fail_null(
        error, PT_ERROR_INPUT,
        "%s is past the limits for JSON: %d MiB and %d values, nested at most %d deep", source,
        PT_JSON_MAX_BYTES >> 20, PT_JSON_MAX_VALUES, PT_JSON_MAX_DEPTH);
  g_autoptr(JsonParser) parser = json_parser_new();
  JsonNode *root =
      outline == SOUND && json_parser_load_from_data(parser, text, (gssize)length, NULL)
          ? json_parser_get_root(parser)
          : NULL;
  if (!root || !JSON_NODE_HOLDS_OBJECT(root))
    return pt_fail_null(error, PT_ERROR_INPUT, "%s is not a valid JSON object", source);
  return json_node_dup_object(root);
}

JsonObject *pt_json_load(const char *path, GError **error) {
  g_autoptr(GBytes) file = pt_map_file(path, error);
  if (!file)
    return NULL;
  gsize length = g_bytes_get_size(file);
  const char *text = length ? g_bytes_get_data(file, NULL) : "";
  gsize mark = pt_byte_order_mark(text, length);
  return pt_json_parse(text + mark, length - mark, path, error);
}

char *pt_json_format(JsonObject *object, gboolean pretty) {
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
  return json_to_string(root, pretty);
}

static JsonNode *member(JsonObject *object, const char *key) {
  JsonNode *node = object ? json_object_get_member(object, key) : NULL;
  return node && !JSON_NODE_HOLDS_NULL(node) ? node : NULL;
}

static void refuse(PtJsonReader reader, const char *key, const char *wanted) {
  if (!*reader.error)
    g_set_error(reader.error, PT_ERROR, PT_ERROR_INPUT, "%s: \"%s\" must be %s", reader.source, key,
                wanted);
}

double pt_json_node_number(JsonNode *node) {
  GType type = json_node_get_value_type(node);
  return type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double(node) : NAN;
}

double pt_json_number(PtJsonReader reader, const char *key, double fallback, double least,
                      double most) {
  JsonNode *node = member(reader.object, key);
  double value = node ? pt_json_node_number(node) : fallback;
  if (value >= least && value <= most)
    return value;
  g_autofree char *wanted = g_strdup_printf("a number from %.10g to %.10g", least, most);
  refuse(reader, key, wanted);
  return fallback;
}

int pt_json_int(PtJsonReader reader, const char *key, int fallback, int least, int most) {
  double value = pt_json_number(reader, key, fallback, least, most);
  if (value != floor(value))
    refuse(reader, key, "a whole number");
  return (int)value;
}

static JsonNode *typed_member(PtJsonReader reader, const char *key, GType type,
                              const char *wanted) {
  JsonNode *node = member(reader.object, key);
  if (!node || json_node_get_value_type(node) == type)
    return node;
  refuse(reader, key, wanted);
  return NULL;
}

gboolean pt_json_boolean(PtJsonReader reader, const char *key, gboolean fallback) {
  JsonNode *node = typed_member(reader, key, G_TYPE_BOOLEAN, "true or false");
  return node ? json_node_get_boolean(node) : fallback;
}

const char *pt_json_string(PtJsonReader reader, const char *key, const char *fallback) {
  JsonNode *node = typed_member(reader, key, G_TYPE_STRING, "a string");
  return node ? json_node_get_string(node) : fallback;
}

JsonObject *pt_json_object(JsonObject *object, const char *key) {
  JsonNode *node = member(object, key);
  return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

JsonArray *pt_json_array(JsonObject *object, const char *key) {
  JsonNode *node = member(object, key);
  return node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
}
