#include "core/text/vectorfile.h"

#include "core/json.h"
#include "core/text/bert.h"

#include <float.h>
#include <math.h>

static GBytes *read_vector(JsonArray *array, int width, const char *source, GError **error) {
  g_autofree float *values = g_new(float, width);
  for (int i = 0; i < width; i++) {
    double value = pt_json_node_number(json_array_get_element(array, i));
    if (!(fabs(value) <= FLT_MAX))
      return pt_fail_null(error, PT_ERROR_INPUT,
                          "%s: value %d of \"vector\" must be a finite number", source, i + 1);
    values[i] = (float)value;
  }
  return g_bytes_new_take(g_steal_pointer(&values), width * sizeof(float));
}

static gboolean read_line(PtTexts *texts, const char *line, gsize length, const char *source,
                          GError **error) {
  g_autoptr(JsonObject) object = pt_json_parse(line, length, source, error);
  if (!object)
    return FALSE;
  g_autoptr(GError) ignored = NULL;
  const char *text = pt_json_string((PtJsonReader){object, source, &ignored}, "text", NULL);
  JsonArray *array = pt_json_array(object, "vector");
  int width = array ? (int)json_array_get_length(array) : 0;
  if (!text || width < 1 || width > PT_MAX_TEXT_WIDTH)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s must have a string \"text\" and a \"vector\" of 1 to %d numbers", source,
                   PT_MAX_TEXT_WIDTH);
  if (texts->width && width != texts->width)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s: the vector has %d values and those before it %d; use one encoder for all",
                   source, width, texts->width);
  texts->width = width;
  GBytes *vector = read_vector(array, width, source, error);
  if (vector)
    g_hash_table_insert(texts->vectors, g_strdup(text), vector);
  return vector != NULL;
}

static gboolean read_lines(PtTexts *texts, GDataInputStream *lines, const char *path,
                           GError **error) {
  for (gsize number = 1;; number++) {
    gsize length;
    GError *failure = NULL;
    g_autofree char *line = g_data_input_stream_read_line(lines, &length, NULL, &failure);
    if (failure)
      g_propagate_prefixed_error(error, failure, "%s: ", path);
    if (!line)
      return !failure;
    gsize skip = pt_byte_order_mark(line, length);
    skip += strspn(line + skip, " \t\r");
    g_autofree char *source = g_strdup_printf("%s:%zu", path, number);
    if (skip < length && !read_line(texts, line + skip, length - skip, source, error))
      return FALSE;
  }
}

PtTexts *pt_vector_file_load(const char *path, GError **error) {
  g_autoptr(GFile) file = g_vfs_get_file_for_path(g_vfs_get_local(), path);
  g_autoptr(GFileInputStream) stream = g_file_read(file, NULL, error);
  if (!stream)
    return NULL;
  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(G_INPUT_STREAM(stream));
  g_autoptr(PtTexts) texts = pt_texts_new(0);
  if (!read_lines(texts, lines, path, error))
    return NULL;
  if (texts->width == 0)
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "%s has no vectors; give it a line {\"text\": ..., \"vector\": [...]} for "
                        "each text",
                        path);
  return g_steal_pointer(&texts);
}
