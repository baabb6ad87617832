/* Reading JSON that someone else wrote, and writing our own. */
#pragma once

#include "core/common.h"

#include <json-glib/json-glib.h>

#define PT_JSON_MAX_BYTES (16 << 20)
#define PT_JSON_MAX_DEPTH 64
#define PT_JSON_MAX_VALUES 2000000

/* The object in `text`. `source` names it in errors. */
JsonObject *pt_json_parse(const char *text, gsize length, const char *source, GError **error);
JsonObject *pt_json_load(const char *path, GError **error);

/* The text of `object`: indented if `pretty`, else on one line. */
char *pt_json_format(JsonObject *object, gboolean pretty);

/* Reads the members of an object and keeps the first error, so that a run of reads needs one
 * check. An absent or null member gives `fallback`, as does one that is refused. */
typedef struct {
  JsonObject *object;
  const char *source;
  GError **error; /* not NULL */
} PtJsonReader;

/* A `fallback` outside the range makes the member required. */
double pt_json_number(PtJsonReader reader, const char *key, double fallback, double least,
                      double most);
int pt_json_int(PtJsonReader reader, const char *key, int fallback, int least, int most);
gboolean pt_json_boolean(PtJsonReader reader, const char *key, gboolean fallback);
const char *pt_json_string(PtJsonReader reader, const char *key, const char *fallback);

/* NULL, and no error, unless the member is of that kind. */
JsonObject *pt_json_object(JsonObject *object, const char *key);
JsonArray *pt_json_array(JsonObject *object, const char *key);

/* The value of a node that holds a number, else NaN. */
double pt_json_node_number(JsonNode *node);
