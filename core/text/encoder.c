#include "core/text/encoder.h"

#include "core/hub/hub.h"
#include "core/json.h"
#include "core/text/bert.h"
#include "core/text/vectorcache.h"
#include "opencl/opencl.h"

#include <glib/gstdio.h>

/* Raise this when the tokenizer, the encoder or a kernel changes any bit of a vector. */
#define VECTORS_VERSION PT_VERSION " 2"

#define DEFAULT_WIDTH 384
#define E5_PREFIX "query: "

/* At the default width, 77,000 and 335,000 vectors. */
#define MEMORY_BYTES (128 << 20)
#define DISK_BYTES (512 << 20)

/* A folder may lack the files after these, as a plain BERT does. */
#define N_REQUIRED_FILES 4

const char *const pt_text_encoder_files[] = {
    "config.json",
    "model.safetensors",
    "vocab.txt",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    NULL,
};

struct PtTextEncoder {
  char *name, *prefix;
  gboolean from_hub;
  int width;
  PtDevice *device;
  PtPrecision precision;
  PtProgress progress;

  PtVectorCache *cache; /* NULL until there is a text */
  char *identity;       /* all that decides a vector, but its text */
  PtBert *bert;         /* NULL until a text is missing */
};

static gboolean is_e5(const char *name) {
  g_autofree char *last = g_path_get_basename(name);
  return g_regex_match_simple("(^|[-_])e5([-_@]|$)", last, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
         strstr(name, "models--intfloat--e5-");
}

static gboolean check_folder(const char *folder, GError **error) {
  if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
    return pt_fail(error, PT_ERROR_MODEL,
                   "the text encoder \"%s\" is neither a folder nor a Hugging Face name such as %s",
                   folder, PT_DEFAULT_TEXT_ENCODER);
  for (int i = 0; i < N_REQUIRED_FILES; i++) {
    g_autofree char *path = g_build_filename(folder, pt_text_encoder_files[i], NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return pt_fail(error, PT_ERROR_MODEL,
                     "the text encoder folder %s has no %s; copy it from the encoder's repository",
                     folder, pt_text_encoder_files[i]);
  }
  return TRUE;
}

static char *locate(const PtTextEncoder *self, const char *const *files, GError **error) {
  if (self->from_hub)
    return pt_hub_fetch(self->name, files, self->progress, error);
  return check_folder(self->name, error) ? g_strdup(self->name) : NULL;
}

/* Sets the width, and `*origin` to the hub name that the config gives for itself, if any. */
static gboolean read_config(PtTextEncoder *self, char **origin, GError **error) {
  const char *const files[] = {pt_text_encoder_files[0], NULL};
  g_autofree char *folder = locate(self, files, error);
  g_autofree char *path = folder ? g_build_filename(folder, files[0], NULL) : NULL;
  g_autoptr(JsonObject) config = path ? pt_json_load(path, error) : NULL;
  if (!config)
    return FALSE;
  GError *failure = NULL;
  PtJsonReader reader = {config, path, &failure};
  self->width = pt_json_int(reader, "hidden_size", 768, 1, PT_MAX_TEXT_WIDTH);
  const char *name = pt_json_string(reader, "_name_or_path", "");
  *origin = pt_hub_is_name(name) ? g_strdup(name) : NULL;
  if (failure)
    g_propagate_error(error, failure);
  return !failure;
}

static gboolean is_default(const char *name) {
  return g_str_equal(name, PT_DEFAULT_TEXT_ENCODER) ||
         g_str_has_prefix(name, PT_DEFAULT_TEXT_ENCODER "@");
}

static char *resolve_name(const PtTextEncoderSettings *settings) {
  if (settings->model && is_default(settings->name)) {
    g_autofree char *folder = g_build_filename(settings->model, PT_TEXT_ENCODER_FOLDER, NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
      return g_steal_pointer(&folder);
  }
  return g_strdup(settings->name);
}

/* The default encoder's config does not name it, so a model's own copy is taken to be the default
 * unless it names another. */
static const char *usual_prefix(const PtTextEncoder *self, const char *asked, const char *origin) {
  return is_e5(self->name) || is_e5(origin ? origin : asked) ? E5_PREFIX : "";
}

PtTextEncoder *pt_text_encoder_new(const PtTextEncoderSettings *settings, GError **error) {
  g_autoptr(PtTextEncoder) self = g_new0(PtTextEncoder, 1);
  self->name = resolve_name(settings);
  self->from_hub = !g_file_test(self->name, G_FILE_TEST_IS_DIR) && pt_hub_is_name(self->name);
  self->device = settings->device;
  self->precision = settings->precision;
  self->progress = settings->progress;
  g_autofree char *origin = NULL;
  if (self->from_hub && is_default(self->name))
    self->width = DEFAULT_WIDTH;
  else if (!read_config(self, &origin, error))
    return NULL;
  self->prefix =
      g_strdup(settings->prefix ? settings->prefix : usual_prefix(self, settings->name, origin));
  return g_steal_pointer(&self);
}

int pt_text_encoder_width(const PtTextEncoder *self) {
  return self->width;
}

static char *folder_revision(const char *folder) {
  GString *revision = g_string_new(NULL);
  for (const char *const *file = pt_text_encoder_files; *file; file++) {
    g_autofree char *path = g_build_filename(folder, *file, NULL);
    GStatBuf status = {0};
    g_stat(path, &status);
    g_string_append_printf(revision, "%jd %ju %jd.%ld ", (intmax_t)status.st_size,
                           (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec);
  }
  return g_string_free(revision, FALSE);
}

/* The commit in the hub's cache. It is noted beside the vectors, which so outlive that cache. */
static char *hub_revision(const char *name) {
  g_autofree char *folder = pt_cache_folder("texts");
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
  g_autofree char *note = g_strdup_printf("%s/%.24s.commit", folder, digest);
  g_autofree char *snapshot = pt_hub_find_cached(name, pt_text_encoder_files);
  g_autofree char *noted = NULL;
  g_file_get_contents(note, &noted, NULL, NULL);
  char *commit = snapshot ? g_path_get_basename(snapshot) : g_strdup(noted ? noted : "");
  if (snapshot && g_strcmp0(commit, noted) != 0)
    g_file_set_contents(note, commit, -1, NULL);
  return commit;
}

/* Other devices and kernels round differently, so they are part of it. */
static void identify(PtTextEncoder *self) {
  const PtDevice *device = self->device;
  g_autofree char *revision =
      self->from_hub ? hub_revision(self->name) : folder_revision(self->name);
  g_autofree char *facts = g_strjoin(
      "\n", VECTORS_VERSION, self->from_hub ? self->name : "", revision, device->info->name,
      device->info->driver, device->target->name, pt_precision_name(self->precision), NULL);
  g_free(self->identity);
  self->identity = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
}

static gboolean load(PtTextEncoder *self, GError **error) {
  g_autofree char *folder = locate(self, pt_text_encoder_files, error);
  if (!folder)
    return FALSE;
  identify(self);
  g_autoptr(PtBert) bert =
      pt_bert_load(folder, self->device, self->precision, self->progress, error);
  if (bert && pt_bert_width(bert) != self->width)
    return pt_fail(error, PT_ERROR_MODEL,
                   "the text encoder %s changed its width from %d to %d while in use; start again",
                   self->name, self->width, pt_bert_width(bert));
  self->bert = g_steal_pointer(&bert);
  return self->bert != NULL;
}

static char *key_of(const PtTextEncoder *self, const char *text) {
  return g_strconcat(self->identity, self->prefix, text, NULL);
}

/* Adds what the cache has to `found`, and returns the other texts, borrowed. */
static GPtrArray *look_up(PtTextEncoder *self, const GPtrArray *texts, PtTexts *found) {
  if (!self->cache && texts->len > 0) {
    g_autofree char *folder = pt_cache_folder("texts");
    self->cache = pt_vector_cache_open(folder, self->width, MEMORY_BYTES, DISK_BYTES);
    identify(self);
  }
  GPtrArray *missing = g_ptr_array_new();
  for (guint i = 0; i < texts->len; i++) {
    g_autofree char *key = key_of(self, texts->pdata[i]);
    GBytes *vector = pt_vector_cache_find(self->cache, key);
    if (vector)
      g_hash_table_insert(found->vectors, g_strdup(texts->pdata[i]), vector);
    else
      g_ptr_array_add(missing, texts->pdata[i]);
  }
  return missing;
}

static gboolean compute(PtTextEncoder *self, const GPtrArray *texts, PtTexts *found,
                        GError **error) {
  g_autoptr(GPtrArray) prefixed = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < texts->len; i++)
    g_ptr_array_add(prefixed, g_strconcat(self->prefix, texts->pdata[i], NULL));
  g_autoptr(GPtrArray) vectors = pt_bert_embed(self->bert, prefixed, error);
  for (guint i = 0; vectors && i < texts->len; i++) {
    g_autofree char *key = key_of(self, texts->pdata[i]);
    pt_vector_cache_add(self->cache, key, vectors->pdata[i]);
    g_hash_table_insert(found->vectors, g_strdup(texts->pdata[i]), g_bytes_ref(vectors->pdata[i]));
  }
  return vectors != NULL;
}

PtTexts *pt_text_encoder_recall(PtTextEncoder *self, const GPtrArray *texts) {
  PtTexts *found = pt_texts_new(self->width);
  g_ptr_array_unref(look_up(self, texts, found));
  return found;
}

PtTexts *pt_text_encoder_embed(PtTextEncoder *self, const GPtrArray *texts, GError **error) {
  g_autoptr(PtTexts) found = pt_texts_new(self->width);
  g_autoptr(GPtrArray) missing = look_up(self, texts, found);
  if (missing->len > 0 && !self->bert) {
    if (!load(self, error))
      return NULL;
    /* What was loaded may be newer than what was just found. */
    g_ptr_array_unref(missing);
    missing = look_up(self, texts, found);
  }
  return missing->len == 0 || compute(self, missing, found, error) ? g_steal_pointer(&found) : NULL;
}

void pt_text_encoder_free(PtTextEncoder *self) {
  g_clear_pointer(&self->bert, pt_bert_free);
  g_clear_pointer(&self->cache, pt_vector_cache_free);
  g_free(self->identity);
  g_free(self->prefix);
  g_free(self->name);
  g_free(self);
}
