/* json-glib builds a tree for each record and refuses the NaN that Python writes, so rows are
 * scanned here. Values stay text, to be read as the cells of a CSV file are. */
#include "core/series/jsonl.h"

#include "core/json.h"
#include "core/series/lines.h"

#define BLANKS " \t\r\n"

typedef struct {
  char closer;
  gsize path_length; /* of its own name */
  guint items;
} Level;

struct PtJsonLines {
  PtFaults *faults;
  PtPairsFunc on_record;
  gpointer data;

  Level levels[PT_JSON_MAX_DEPTH];
  int depth; /* 0 between records */
  enum { ITEM, COLON, VALUE, COMMA } expected;
  gboolean spread; /* the record's first line had no key, so it is laid out over several */
  GString *path, *value;
  PtPairs pairs;
};

PtJsonLines *pt_json_lines_new(PtFaults *faults, PtPairsFunc on_record, gpointer data) {
  PtJsonLines *json = g_new(PtJsonLines, 1);
  *json = (PtJsonLines){faults,
                        on_record,
                        data,
                        .path = g_string_new(NULL),
                        .value = g_string_new(NULL),
                        .pairs = {g_string_new(NULL)}};
  return json;
}

void pt_json_lines_free(PtJsonLines *json) {
  g_string_free(json->path, TRUE);
  g_string_free(json->value, TRUE);
  g_string_free(json->pairs.text, TRUE);
  g_free(json);
}

gboolean pt_json_lines_recognise(const char *text) {
  text += strspn(text, BLANKS);
  const char *inside = text + strspn(text, "[" BLANKS);
  if (*inside == '{')
    return strchr("\"}", inside[1 + strspn(inside + 1, BLANKS)]) != NULL;
  return inside > text &&
         (!*inside || *inside == ']' || (g_ascii_isdigit(*inside) && g_str_has_suffix(text, "]")));
}

/* The four digits after "\u", or -1. */
static int take_code(const char **at) {
  int code = 0;
  for (int i = 0; i < 4; i++) {
    if (!g_ascii_isxdigit(**at))
      return -1;
    code = 16 * code + g_ascii_xdigit_value(*(*at)++);
  }
  return code;
}

static gboolean take_escape(const char **at, GString *text) {
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  char letter = *(*at)++;
  if (letter != 'u')
    return letter && strchr(letters, letter) &&
           g_string_append_c(text, meanings[strchr(letters, letter) - letters]);
  int code = take_code(at);
  if (code >= 0xd800 && code < 0xdc00 && g_str_has_prefix(*at, "\\u")) {
    const char *after = *at + 2;
    int low = take_code(&after);
    if (low >= 0xdc00 && low < 0xe000) {
      code = 0x10000 + ((code - 0xd800) << 10) + low - 0xdc00;
      *at = after;
    }
  }
  return code >= 0 &&
         g_string_append_unichar(text, code && g_unichar_validate(code) ? code : 0xfffd);
}

static gboolean take_string(const char **at, GString *text) {
  if (*(*at)++ != '"')
    return FALSE;
  for (;;) {
    gsize plain = strcspn(*at, "\"\\");
    g_string_append_len(text, *at, (gssize)plain);
    char stop = (*at)[plain];
    *at += plain + 1;
    if (stop != '\\' || !take_escape(at, text))
      return stop == '"';
  }
}

static gboolean take_scalar(const char **at, GString *value) {
  g_string_truncate(value, 0);
  if (**at == '"')
    return take_string(at, value);
  gsize length = strcspn(*at, ",]}" BLANKS);
  const char *word = g_string_append_len(value, *at, (gssize)length)->str;
  *at += length;
  if (g_ascii_isdigit(word[*word == '-']))
    return !word[strspn(word, G_CSET_DIGITS "+-.eE")];
  if (g_str_equal(word, "true") || g_str_equal(word, "false"))
    return g_string_assign(value, *word == 't' ? "1" : "0") != NULL;
  if (g_str_equal(word, "null"))
    return g_string_truncate(value, 0) != NULL;
  return pt_is_any_of(word, (const char *[]){"nan", "infinity", "-infinity", NULL});
}

/* These return NULL, or what is wrong. */

#define NOT_JSON "this is not valid JSON"

static const char *open_level(PtJsonLines *json, char opener) {
  if (json->depth == PT_JSON_MAX_DEPTH)
    return "this JSON is nested more than " G_STRINGIFY(PT_JSON_MAX_DEPTH) " deep";
  json->levels[json->depth++] = (Level){opener == '{' ? '}' : ']', json->path->len, 0};
  json->expected = ITEM;
  return NULL;
}

static const char *take_name(PtJsonLines *json, const char **at) {
  Level *level = json->levels + json->depth - 1;
  g_string_truncate(json->path, level->path_length);
  if (json->depth > 1)
    g_string_append_c(json->path, '.');
  if (level->closer == ']')
    g_string_append_printf(json->path, "%u", level->items);
  else if (!take_string(at, json->path))
    return NOT_JSON;
  level->items++;
  json->expected = level->closer == ']' ? VALUE : COLON;
  return json->path->len > PT_MAX_KEY_BYTES
             ? "this key is longer than " G_STRINGIFY(PT_MAX_KEY_BYTES) " bytes"
             : NULL;
}

static const char *take_value(PtJsonLines *json, const char **at) {
  if (**at == '{' || **at == '[')
    return open_level(json, *(*at)++);
  if (!take_scalar(at, json->value))
    return NOT_JSON;
  pt_pairs_add(&json->pairs, json->path->str, json->value->str);
  json->expected = COMMA;
  if (json->pairs.count > PT_MAX_KEYS || json->pairs.text->len > PT_MAX_LINE_BYTES)
    return "this object has more than " G_STRINGIFY(
        PT_MAX_KEYS) " values or 16 MiB; give each row an object of its own";
  return NULL;
}

static const char *take_between_records(PtJsonLines *json, const char **at, guint line) {
  char c = *(*at)++;
  if (c != '{')
    return strchr("[],", c)
               ? NULL
               : "this is not a JSON object; give each row one, with a key for each column";
  pt_pairs_start(&json->pairs, line);
  g_string_truncate(json->path, 0);
  json->spread = !(*at)[strspn(*at, BLANKS)];
  return open_level(json, c);
}

static const char *take_token(PtJsonLines *json, const char **at) {
  if ((json->expected == ITEM || json->expected == COMMA) &&
      **at == json->levels[json->depth - 1].closer) {
    ++*at;
    json->expected = COMMA;
    if (--json->depth == 0)
      json->on_record(json->data, &json->pairs);
    return NULL;
  }
  if (json->expected == ITEM || json->expected == VALUE)
    return (json->expected == ITEM ? take_name : take_value)(json, at);
  char mark = json->expected == COLON ? ':' : ',';
  json->expected = json->expected == COLON ? VALUE : ITEM;
  return *(*at)++ == mark ? NULL : NOT_JSON;
}

void pt_json_lines_add(PtJsonLines *json, const char *text, guint line) {
  const char *fault = NULL;
  while (!fault && !json->faults->error && *text)
    if (*text == ' ' || (*text >= '\t' && *text <= '\r'))
      text++;
    else
      fault = json->depth ? take_token(json, &text) : take_between_records(json, &text, line);
  if (fault) {
    pt_fault(json->faults, json->depth && !json->spread ? json->pairs.line : line, "%s", fault);
    json->depth = 0;
  }
  /* A line that was cut short must not take the next with it. */
  if (json->faults->forgiving && !json->spread)
    pt_json_lines_flush(json);
}

void pt_json_lines_flush(PtJsonLines *json) {
  if (json->depth)
    pt_fault(json->faults, json->pairs.line, "this JSON object is never closed");
  json->depth = 0;
}
