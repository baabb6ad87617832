/* Shows tests what the tokenizer and textembed make of texts. A request is a JSON file:
 *
 *   probe tokens REQUEST   {"folder", "positions", "texts": [BASE64, ...]}: a line of ids for each
 *   probe embed REQUEST    {"model", "properties": {...}, "batches": [[WINDOW, ...], ...]}:
 *                          a line {"width", "vectors": {TEXT: BASE64}} for each batch
 *
 * A WINDOW has any of "description", "events": [...] and "covariates": [...]. */
#include "core/json.h"
#include "core/model/model.h"
#include "core/text/texts.h"
#include "core/text/wordpiece.h"
#include "plugins/base/batch.h"

#include <gst/check/gstharness.h>
#include <stdio.h>

static guint length_of(JsonArray *array) {
  return array ? json_array_get_length(array) : 0;
}

static gboolean print_tokens(JsonObject *request, GError **error) {
  g_autoptr(PtWordPiece) tokenizer =
      pt_word_piece_load(json_object_get_string_member(request, "folder"), G_MAXINT,
                         (int)json_object_get_int_member(request, "positions"), error);
  JsonArray *texts = pt_json_array(request, "texts");
  for (guint i = 0; tokenizer && i < length_of(texts); i++) {
    gsize length;
    g_autofree guchar *bytes = g_base64_decode(json_array_get_string_element(texts, i), &length);
    g_autofree char *text = g_strndup((char *)bytes, length);
    g_autoptr(GArray) ids = pt_word_piece_encode(tokenizer, text);
    for (guint k = 0; k < ids->len; k++)
      printf("%d%c", g_array_index(ids, int, k), k + 1 < ids->len ? ' ' : '\n');
  }
  return tokenizer != NULL;
}

static PtWindow *make_window(JsonObject *object) {
  JsonArray *covariates = pt_json_array(object, "covariates");
  JsonArray *events = pt_json_array(object, "events");
  g_autofree const char **names = g_new0(const char *, length_of(covariates) + 2);
  names[0] = "target";
  for (guint i = 0; i < length_of(covariates); i++)
    names[i + 1] = json_array_get_string_element(covariates, i);
  PtWindow *window = pt_window_new((char *const *)names, (int)length_of(covariates) + 1, 4, 2);
  window->n_targets = 1;
  window->grid.anchor.notation = PT_NOTATION_NUMBER;
  window->description =
      g_strdup(json_object_get_string_member_with_default(object, "description", NULL));
  for (guint i = 0; i < length_of(events); i++) {
    g_autoptr(GRefString) text = g_ref_string_new(json_array_get_string_element(events, i));
    pt_window_add_event(window, (PtEvent){.text = text});
  }
  return window;
}

static GstBuffer *make_batch(JsonArray *objects, const PtModel *model) {
  g_autoptr(GPtrArray) windows = pt_windows_new();
  for (guint i = 0; i < length_of(objects); i++)
    g_ptr_array_add(windows, make_window(json_array_get_object_element(objects, i)));
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  pt_batch_set(batch, "model", pt_model_get_type(), model);
  return batch;
}

static void add_vector(gpointer text, gpointer vector, gpointer object) {
  g_autofree char *code = g_base64_encode(g_bytes_get_data(vector, NULL), g_bytes_get_size(vector));
  json_object_set_string_member(object, text, code);
}

static void print_texts(const PtTexts *texts) {
  g_autoptr(JsonObject) vectors = json_object_new();
  g_hash_table_foreach(texts->vectors, add_vector, vectors);
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), vectors);
  g_autofree char *text = json_to_string(root, FALSE);
  printf("{\"width\": %d, \"vectors\": %s}\n", texts->width, text);
}

static void push_batches(GstElement *element, JsonArray *batches, const PtModel *model) {
  GstHarness *harness = gst_harness_new_with_element(element, "sink", "src");
  gst_harness_set_src_caps_str(harness, PT_BATCH_MEDIA_TYPE ",windows=true,model=true");
  for (guint i = 0; i < length_of(batches); i++) {
    gst_harness_push(harness, make_batch(json_array_get_array_element(batches, i), model));
    g_autoptr(GstBuffer) batch = gst_harness_try_pull(harness);
    if (batch)
      print_texts(pt_batch_get(batch, "texts"));
  }
  gst_harness_teardown(harness);
}

static void set_property(JsonObject *properties G_GNUC_UNUSED, const char *name, JsonNode *value,
                         gpointer element) {
  gst_util_set_object_arg(element, name, json_node_get_string(value));
}

static gboolean print_vectors(JsonObject *request, GError **error) {
  PtDevice *device = pt_device_open(NULL, NULL, error);
  g_autoptr(PtModel) model = device
                                 ? pt_model_load(json_object_get_string_member(request, "model"),
                                                 device, PT_PRECISION_F32, (PtProgress){0}, error)
                                 : NULL;
  if (!model)
    return FALSE;
  g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_make("textembed", NULL));
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(element, bus);
  json_object_foreach_member(pt_json_object(request, "properties"), set_property, element);
  if (gst_element_set_state(element, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE)
    push_batches(element, pt_json_array(request, "batches"), model);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  if (message)
    gst_message_parse_error(message, error, NULL);
  gst_bus_set_flushing(bus, TRUE);
  return !message;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 3)
    return 2;
  g_autoptr(GError) error = NULL;
  g_autoptr(JsonObject) request = pt_json_load(argv[2], &error);
  if (request && (g_str_equal(argv[1], "tokens") ? print_tokens : print_vectors)(request, &error))
    return 0;
  fprintf(stderr, "%s\n", error->message);
  return 1;
}
