#include "core/model/safetensors.h"

#include "core/json.h"

#include <math.h>

#define ALIGNMENT 128
#define LENGTH_BYTES 8

static void array_free(gpointer data) {
  PtArray *array = data;
  g_free(array->dtype);
  g_bytes_unref(array->data);
  g_free(array);
}

static void safetensors_clear(PtSafetensors *file) {
  g_free(file->path);
  g_hash_table_unref(file->arrays);
  g_hash_table_unref(file->metadata);
}

PT_DEFINE_SHARED(PtSafetensors, pt_safetensors, safetensors_clear)

PtSafetensors *pt_safetensors_new(void) {
  PtSafetensors *file = g_atomic_rc_box_new0(PtSafetensors);
  file->arrays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, array_free);
  file->metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  return file;
}

void pt_safetensors_add(PtSafetensors *file, const char *name, const char *dtype, int rank,
                        gint64 rows, gint64 columns, GBytes *data) {
  PtArray *array = g_new(PtArray, 1);
  *array = (PtArray){g_strdup(dtype), rank, rows, columns, g_bytes_ref(data)};
  g_hash_table_insert(file->arrays, g_strdup(name), array);
}

PtSafetensors *pt_safetensors_copy(const PtSafetensors *file) {
  PtSafetensors *copy = pt_safetensors_new();
  GHashTableIter each;
  gpointer name, value;
  for (g_hash_table_iter_init(&each, file->arrays); g_hash_table_iter_next(&each, &name, &value);) {
    const PtArray *array = value;
    pt_safetensors_add(copy, name, array->dtype, array->rank, array->rows, array->columns,
                       array->data);
  }
  for (g_hash_table_iter_init(&each, file->metadata); g_hash_table_iter_next(&each, &name, &value);)
    g_hash_table_insert(copy->metadata, g_strdup(name), g_strdup(value));
  return copy;
}

/* Element `i` if it is a count that doubles hold exactly, else NaN. */
static double count_at(JsonArray *list, guint i) {
  double value = pt_json_node_number(json_array_get_element(list, i));
  return value >= 0 && value < 0x1p53 && value == floor(value) ? value : NAN;
}

static gboolean read_entry(PtSafetensors *file, const char *name, JsonObject *entry, GBytes *body,
                           GError **error) {
  g_autoptr(GError) ignored = NULL;
  const char *dtype = pt_json_string((PtJsonReader){entry, "", &ignored}, "dtype", NULL);
  JsonArray *shape = pt_json_array(entry, "shape"), *span = pt_json_array(entry, "data_offsets");
  double rows = 1, columns = 1, start = NAN, end = NAN;
  guint rank = shape ? json_array_get_length(shape) : 0;
  for (guint i = 0; i < rank; i++) {
    rows *= columns;
    columns = count_at(shape, i);
  }
  if (span && json_array_get_length(span) == 2) {
    start = count_at(span, 0);
    end = count_at(span, 1);
  }
  if (!dtype || !shape || !(start <= end) || !(rows < 0x1p53) || isnan(columns))
    return pt_fail(error, PT_ERROR_MODEL, "%s is damaged: its entry for \"%s\" makes no sense",
                   file->path, name);
  if (end > (double)g_bytes_get_size(body))
    return pt_fail(error, PT_ERROR_MODEL,
                   "%s is truncated: it ends before \"%s\" does; download or copy it again",
                   file->path, name);
  g_autoptr(GBytes) data = g_bytes_new_from_bytes(body, (gsize)start, (gsize)(end - start));
  pt_safetensors_add(file, name, dtype, (int)rank, (gint64)rows, (gint64)columns, data);
  return TRUE;
}

static void read_metadata(G_GNUC_UNUSED JsonObject *object, const char *key, JsonNode *node,
                          gpointer metadata) {
  if (json_node_get_value_type(node) == G_TYPE_STRING)
    g_hash_table_insert(metadata, g_strdup(key), json_node_dup_string(node));
}

PtSafetensors *pt_safetensors_open(const char *path, GError **error) {
  g_autoptr(GBytes) whole = pt_map_file(path, error);
  if (!whole)
    return NULL;
  gsize size;
  const char *bytes = g_bytes_get_data(whole, &size);
  guint64 length = 0;
  if (size >= LENGTH_BYTES)
    memcpy(&length, bytes, LENGTH_BYTES);
  length = GUINT64_FROM_LE(length);
  if (size < LENGTH_BYTES || length > size - LENGTH_BYTES)
    return pt_fail_null(error, PT_ERROR_MODEL,
                        "%s is truncated or is not a safetensors file; download or copy it again",
                        path);
  g_autofree char *source = g_strconcat("the header of ", path, NULL);
  g_autoptr(JsonObject) header = pt_json_parse(bytes + LENGTH_BYTES, length, source, error);
  if (!header)
    return NULL;

  g_autoptr(PtSafetensors) file = pt_safetensors_new();
  file->path = g_strdup(path);
  gsize start = LENGTH_BYTES + length;
  g_autoptr(GBytes) body = g_bytes_new_from_bytes(whole, start, size - start);
  g_autoptr(GList) names = json_object_get_members(header);
  for (GList *name = names; name; name = name->next) {
    JsonObject *entry = pt_json_object(header, name->data);
    if (entry && g_str_equal(name->data, "__metadata__"))
      json_object_foreach_member(entry, read_metadata, file->metadata);
    else if (!read_entry(file, name->data, entry, body, error))
      return NULL;
  }
  return g_steal_pointer(&file);
}

static gboolean is_aligned(const PtSafetensors *file, const char *name) {
  const PtArray *array = g_hash_table_lookup(file->arrays, name);
  return g_bytes_get_size(array->data) % ALIGNMENT == 0;
}

static int aligned_first(gconstpointer a, gconstpointer b, gpointer file) {
  int order = is_aligned(file, b) - is_aligned(file, a);
  return order ? order : strcmp(a, b);
}

static void add_pair(JsonObject *object, const char *key, int count, gint64 first, gint64 second) {
  JsonArray *pair = json_array_new();
  if (count == 2)
    json_array_add_int_element(pair, first);
  json_array_add_int_element(pair, second);
  json_object_set_array_member(object, key, pair);
}

static JsonObject *metadata_object(const PtSafetensors *file) {
  JsonObject *object = json_object_new();
  g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(file->metadata), (GCompareFunc)strcmp);
  for (GList *key = keys; key; key = key->next)
    json_object_set_string_member(object, key->data,
                                  g_hash_table_lookup(file->metadata, key->data));
  return object;
}

gboolean pt_safetensors_save(const PtSafetensors *file, const char *path, GError **error) {
  g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_autoptr(JsonObject) header = json_object_new();
  json_object_set_object_member(header, "__metadata__", metadata_object(file));
  g_autoptr(GList) names =
      g_list_sort_with_data(g_hash_table_get_keys(file->arrays), aligned_first, (gpointer)file);
  gint64 offset = 0;
  for (GList *name = names; name; name = name->next) {
    const PtArray *array = g_hash_table_lookup(file->arrays, name->data);
    gint64 end = offset + (gint64)g_bytes_get_size(array->data);
    JsonObject *entry = json_object_new();
    json_object_set_string_member(entry, "dtype", array->dtype);
    add_pair(entry, "shape", array->rank, array->rows, array->columns);
    add_pair(entry, "data_offsets", 2, offset, end);
    json_object_set_object_member(header, name->data, entry);
    g_ptr_array_add(pieces, g_bytes_ref(array->data));
    offset = end;
  }

  g_autofree char *json = pt_json_format(header, FALSE);
  GString *start = g_string_new(json);
  while ((LENGTH_BYTES + start->len) % ALIGNMENT != 0)
    g_string_append_c(start, ' ');
  guint64 length = GUINT64_TO_LE(start->len);
  g_string_prepend_len(start, (const char *)&length, LENGTH_BYTES);
  g_ptr_array_insert(pieces, 0, g_string_free_to_bytes(start));
  return pt_write_file(path, pieces, error);
}

static gsize float_size(const char *dtype) {
  if (g_str_equal(dtype, "F32"))
    return 4;
  return g_str_equal(dtype, "F16") || g_str_equal(dtype, "BF16") ? 2 : 0;
}

const PtArray *pt_safetensors_find(const PtSafetensors *file, const char *name, int rows,
                                   int columns, GError **error) {
  const PtArray *array = g_hash_table_lookup(file->arrays, name);
  if (!array)
    return pt_fail_null(error, PT_ERROR_MODEL, "%s does not match its config: it has no \"%s\"",
                        file->path, name);
  if (array->rows != rows || array->columns != columns)
    return pt_fail_null(error, PT_ERROR_MODEL,
                        "%s does not match its config: \"%s\" is %" G_GINT64_FORMAT
                        " x %" G_GINT64_FORMAT ", not %d x %d",
                        file->path, name, array->rows, array->columns, rows, columns);
  if (!float_size(array->dtype))
    return pt_fail_null(error, PT_ERROR_MODEL, "%s holds \"%s\" as %s, not as F32, F16 or BF16",
                        file->path, name, array->dtype);
  if (g_bytes_get_size(array->data) != float_size(array->dtype) * rows * columns)
    return pt_fail_null(error, PT_ERROR_MODEL, "%s is damaged: \"%s\" has the wrong size",
                        file->path, name);
  return array;
}

static float from_f16(guint16 bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
  if (exponent == 31)
    size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

static float from_bf16(guint16 bits) {
  return (union {
           guint32 bits;
           float value;
         }){(guint32)bits << 16}
      .value;
}

GBytes *pt_array_floats(const PtArray *array) {
  gsize size;
  const guint8 *bytes = g_bytes_get_data(array->data, &size);
  if (float_size(array->dtype) == 4)
    return (guintptr)bytes % 4 ? g_bytes_new(bytes, size) : g_bytes_ref(array->data);
  float (*widen)(guint16) = g_str_equal(array->dtype, "F16") ? from_f16 : from_bf16;
  float *values = g_new(float, size / 2);
  for (gsize i = 0; i < size / 2; i++)
    values[i] = widen(bytes[2 * i] | bytes[2 * i + 1] << 8);
  return g_bytes_new_take(values, 2 * size);
}
