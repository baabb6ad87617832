#include "core/model/manifest.h"

#include "core/hub/hub.h"

#define FORMAT_VERSION 1
#define SAMPLED_BYTES 64

static const char *text_of(JsonObject *object, const char *key) {
  g_autoptr(GError) ignored = NULL;
  return pt_json_string((PtJsonReader){object, "", &ignored}, key, NULL);
}

static JsonObject *child(JsonObject *object, const char *key) {
  if (!pt_json_object(object, key))
    json_object_set_object_member(object, key, json_object_new());
  return pt_json_object(object, key);
}

gboolean pt_is_manifest(JsonObject *config) {
  return g_strcmp0(text_of(config, "model_type"), "pythia") == 0;
}

gboolean pt_is_latent_manifest(JsonObject *config) {
  return g_strcmp0(text_of(config, "model_type"), "latenttsf") == 0;
}

static JsonObject *manifest_of_type(const char *type) {
  JsonObject *manifest = json_object_new();
  json_object_set_string_member(manifest, "model_type", type);
  json_object_set_int_member(manifest, "format_version", FORMAT_VERSION);
  return manifest;
}

JsonObject *pt_latent_manifest_new(void) {
  return manifest_of_type("latenttsf");
}

gboolean pt_manifest_check_version(JsonObject *manifest, const char *folder, GError **error) {
  g_autoptr(GError) ignored = NULL;
  return pt_json_int((PtJsonReader){manifest, "", &ignored}, "format_version", 0, 0, G_MAXINT) ==
             FORMAT_VERSION ||
         pt_fail(error, PT_ERROR_MODEL,
                 "%s is in a format that this release does not know; upgrade gst-pythia", folder);
}

char *pt_fingerprint(const PtSafetensors *weights) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_autoptr(GList) names =
      g_list_sort(g_hash_table_get_keys(weights->arrays), (GCompareFunc)strcmp);
  for (GList *name = names; name; name = name->next) {
    gsize size;
    const guchar *data = g_bytes_get_data(
        ((PtArray *)g_hash_table_lookup(weights->arrays, name->data))->data, &size);
    g_autofree char *label = g_strdup_printf("%s %zu\n", (char *)name->data, size);
    g_checksum_update(sum, (const guchar *)label, -1);
    g_checksum_update(sum, data, (gssize)MIN(size, SAMPLED_BYTES));
  }
  return g_strdup(g_checksum_get_string(sum));
}

JsonObject *pt_manifest_new(const char *name, const char *folder, const PtSafetensors *weights) {
  g_autofree char *pinned =
      g_str_equal(name, folder) ? g_canonicalize_filename(name, NULL) : pt_hub_pin(name, folder);
  JsonObject *manifest = manifest_of_type("pythia");
  json_object_set_string_member(child(manifest, "backbone"), "name", pinned);
  if (weights) {
    g_autofree char *fingerprint = pt_fingerprint(weights);
    json_object_set_string_member(child(manifest, "backbone"), "fingerprint", fingerprint);
  }
  return manifest;
}

char *pt_manifest_backbone(JsonObject *manifest, const char *folder, GError **error) {
  g_autofree char *beside = g_build_filename(folder, "backbone", NULL);
  const char *name = text_of(pt_json_object(manifest, "backbone"), "name");
  if (!pt_manifest_check_version(manifest, folder, error))
    return NULL;
  if (!name)
    return pt_fail_null(error, PT_ERROR_MODEL, "the config in %s names no backbone", folder);
  return g_file_test(beside, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&beside) : g_strdup(name);
}

gboolean pt_manifest_check_backbone(JsonObject *manifest, const PtSafetensors *weights,
                                    GError **error) {
  g_autofree char *fingerprint = pt_fingerprint(weights);
  return g_strcmp0(fingerprint, text_of(pt_json_object(manifest, "backbone"), "fingerprint")) ==
             0 ||
         pt_fail(error, PT_ERROR_MODEL, "%s is not the backbone that this model was trained on",
                 weights->path);
}

char *pt_manifest_chain(JsonObject *manifest) {
  JsonArray *chain = pt_json_array(manifest, "chain");
  GString *list = g_string_new(NULL);
  for (guint i = 0; chain && i < json_array_get_length(chain); i++) {
    JsonNode *element = json_array_get_element(chain, i);
    g_string_append_printf(
        list, "%s%s", i ? "," : "",
        json_node_get_value_type(element) == G_TYPE_STRING ? json_node_get_string(element) : "?");
  }
  return g_string_free(list, FALSE);
}

void pt_manifest_clear_chain(JsonObject *manifest) {
  json_object_set_array_member(manifest, "chain", json_array_new());
}

void pt_manifest_extend_chain(JsonObject *manifest, const char *element) {
  if (!pt_json_array(manifest, "chain"))
    pt_manifest_clear_chain(manifest);
  json_array_add_string_element(pt_json_array(manifest, "chain"), element);
}

const char *pt_manifest_property(JsonObject *manifest, const char *element, const char *property) {
  return text_of(pt_json_object(pt_json_object(manifest, "elements"), element), property);
}

void pt_manifest_set_property(JsonObject *manifest, const char *element, const char *property,
                              const char *value) {
  json_object_set_string_member(child(child(manifest, "elements"), element), property, value);
}
