/* textembed: turns the texts of each batch into vectors, for a context module.
 *
 *   ... ! pythiapatch ! ... ! textembed encoder=intfloat/e5-small-v2 ! pythiacontext ! ... */
#include "core/hub/hub.h"
#include "core/model/manifest.h"
#include "core/model/model.h"
#include "core/text/encoder.h"
#include "core/text/vectorfile.h"
#include "plugins/base/stage.h"

#include <math.h>

/* The characters of a text that an error quotes. */
#define MAX_QUOTED 200

/* The pause after a real-time stream's encoder has failed doubles between these. Forecasts wait for
 * each attempt, so it is also this many times as long as that took. */
#define FIRST_PAUSE G_TIME_SPAN_SECOND
#define LAST_PAUSE (10 * G_TIME_SPAN_MINUTE)
#define PAUSE_PER_ATTEMPT 10

enum { REPLACE_NONE, REPLACE_ZEROS, REPLACE_RANDOM };

typedef struct {
  PtStage parent;
  char *encoder_name, *prefix, *vectors_path;
  int precision, replace, seed;
  gboolean normalize, covariates;

  PtTexts *given; /* from `vectors_path`, or NULL */
  PtTextEncoder *encoder;
  PtModel *model; /* that `encoder` was chosen for */
  gint64 pause;   /* 0 unless it has failed */
  gint64 next_attempt;
} PtTextEmbed;

static const PtProperty properties[] = {
    {"encoder", PT_STRING, offsetof(PtTextEmbed, encoder_name), PT_DEFAULT_TEXT_ENCODER,
     .blurb = "A BERT sentence encoder: a folder, or a Hugging Face name",
     .record = PT_RECORD_DEFAULT},
    {"prefix", PT_STRING, offsetof(PtTextEmbed, prefix),
     .blurb = "Put before each text; unless set, \"query: \" for e5 models and otherwise nothing",
     .record = PT_RECORD_DEFAULT},
    {"precision", PT_CHOICE, offsetof(PtTextEmbed, precision),
     .blurb = "The precision of the encoder's matrix products", .choices = "f32,bf16,int8",
     .record = PT_RECORD_DEFAULT},
    {"vectors", PT_STRING, offsetof(PtTextEmbed, vectors_path),
     .blurb = "A JSON Lines file of texts and their vectors, to use instead of an encoder",
     .record = PT_RECORD_DEFAULT},
    {"normalize", PT_BOOLEAN, offsetof(PtTextEmbed, normalize), "true",
     .blurb = "Scale each vector so that its norm is the square root of its width",
     .record = PT_RECORD_DEFAULT},
    {"covariates", PT_BOOLEAN, offsetof(PtTextEmbed, covariates), "true",
     .blurb = "Embed the names of covariates; without them, a file of numbers needs no encoder",
     .record = PT_RECORD_DEFAULT},
    {"replace", PT_CHOICE, offsetof(PtTextEmbed, replace),
     .blurb = "Replace every vector, to test what a model makes of them",
     .choices = "none,zeros,random"},
    {"seed", PT_INTEGER, offsetof(PtTextEmbed, seed), .blurb = "The seed of replace=random",
     .least = 0, .most = G_MAXINT},
    {0},
};

static gboolean is_set(const char *value) {
  return value && *value;
}

static void drop_encoder(PtTextEmbed *self) {
  g_clear_pointer(&self->encoder, pt_text_encoder_free);
  g_clear_pointer(&self->model, pt_model_unref);
  self->pause = 0;
}

static void close_embed(gpointer stage) {
  PtTextEmbed *self = stage;
  g_clear_pointer(&self->given, pt_texts_unref);
  drop_encoder(self);
}

static gboolean choose_encoder(PtTextEmbed *self, const PtModel *model, GError **error) {
  if (self->encoder && self->model == model)
    return TRUE;
  PtTextEncoderSettings settings = {
      .name = is_set(self->encoder_name) ? self->encoder_name : PT_DEFAULT_TEXT_ENCODER,
      .model = model->name,
      .prefix = self->prefix,
      .device = model->store->device,
      .precision = self->precision,
      .progress = pt_bus_progress(self),
  };
  drop_encoder(self);
  self->model = pt_model_ref(model);
  self->encoder = pt_text_encoder_new(&settings, error);
  return self->encoder != NULL;
}

/* A trained model names the very commit or file whose vectors it learned from. */
static void pin_source(const PtTextEmbed *self, const PtModel *model) {
  const char *name = self->given ? self->vectors_path : self->encoder_name;
  g_autofree char *pinned = NULL;
  if (name && g_file_test(name, G_FILE_TEST_EXISTS)) {
    pinned = g_canonicalize_filename(name, NULL);
  } else if (name && pt_hub_is_name(name)) {
    g_autofree char *folder = pt_hub_find_cached(name, (const char *[]){"config.json", NULL});
    pinned = folder ? pt_hub_pin(name, folder) : NULL;
  }
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&model->store->lock);
  if (pinned)
    pt_manifest_set_property(model->manifest, "textembed", self->given ? "vectors" : "encoder",
                             pinned);
}

static void add_once(GPtrArray *texts, GHashTable *seen, const char *text) {
  if (!text || g_hash_table_contains(seen, text))
    return;
  char *copy = g_strdup(text);
  g_ptr_array_add(texts, copy);
  g_hash_table_add(seen, copy);
}

/* Each text once. The first `*n_written` are descriptions and events; labels of ours follow. */
static GPtrArray *list_texts(const GPtrArray *windows, gboolean covariates, guint *n_written) {
  GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    add_once(texts, seen, window->description);
    for (guint e = 0; e < window->events->len; e++)
      add_once(texts, seen, g_array_index(window->events, PtEvent, e).text);
  }
  *n_written = texts->len;
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = pt_window_whole(windows->pdata[i]);
    int end = covariates ? window->n_rows : window->n_targets;
    if (!window->description && window->events->len == 0 && end == window->n_targets)
      continue;
    for (int row = window->n_targets; row < end; row++)
      add_once(texts, seen, window->names[row]);
    g_autofree char *frequency = pt_window_describe_frequency(window);
    add_once(texts, seen, frequency);
  }
  return texts;
}

static PtTexts *find_given(const PtTextEmbed *self, const GPtrArray *texts, guint n_written,
                           GError **error) {
  for (guint i = 0; i < n_written; i++)
    if (!pt_texts_find(self->given, texts->pdata[i])) {
      g_autofree char *quoted = pt_quote_text(texts->pdata[i], MAX_QUOTED);
      return pt_fail_null(error, PT_ERROR_INPUT,
                          "%s has no vector for %s; add a line for that text", self->vectors_path,
                          quoted);
    }
  return pt_texts_ref(self->given);
}

/* One event must not end a real-time stream, which does without the texts that are not cached. */
static PtTexts *embed_or_recall(PtTextEmbed *self, const GPtrArray *texts) {
  gint64 start = g_get_monotonic_time();
  if (self->pause) {
    g_autoptr(PtTexts) cached = pt_text_encoder_recall(self->encoder, texts);
    if (start < self->next_attempt || g_hash_table_size(cached->vectors) == texts->len)
      return g_steal_pointer(&cached);
  }
  g_autoptr(GError) error = NULL;
  PtTexts *found = pt_text_encoder_embed(self->encoder, texts, &error);
  if (found && self->pause)
    pt_post_note(self, "the text encoder is ready, so events and descriptions count again");
  if (!found && !self->pause)
    pt_post_note(self,
                 "%s; forecasting without new events and descriptions, and trying again later",
                 error->message);
  gint64 end = g_get_monotonic_time();
  self->pause = found ? 0 : CLAMP(2 * self->pause, FIRST_PAUSE, LAST_PAUSE);
  self->next_attempt = end + MAX(self->pause, MIN(PAUSE_PER_ATTEMPT * (end - start), LAST_PAUSE));
  return found ? found : pt_text_encoder_recall(self->encoder, texts);
}

/* The vectors before scaling. Where they are to be replaced, only their width is needed. */
static PtTexts *find_raw(PtTextEmbed *self, const GPtrArray *texts, guint n_written,
                         gboolean forgiving, GError **error) {
  if (self->replace != REPLACE_NONE)
    return pt_texts_new(self->given ? self->given->width : pt_text_encoder_width(self->encoder));
  if (self->given)
    return find_given(self, texts, n_written, error);
  return forgiving ? embed_or_recall(self, texts)
                   : pt_text_encoder_embed(self->encoder, texts, error);
}

/* A zero vector stays as it is. */
static void scale_to(float *vector, int width, double norm) {
  double squares = 0;
  for (int i = 0; i < width; i++)
    squares += (double)vector[i] * vector[i];
  for (int i = 0; squares > 0 && i < width; i++)
    vector[i] = (float)(vector[i] * (norm / sqrt(squares)));
}

static void draw_direction(float *vector, int width, int seed, const char *text) {
  g_autoptr(GRand) random = pt_random_new(seed, text);
  for (int i = 0; i < width; i++)
    vector[i] = (float)pt_random_normal(random);
  scale_to(vector, width, 1);
}

static GBytes *finish_vector(const PtTextEmbed *self, const PtTexts *raw, const char *text) {
  gsize size = raw->width * sizeof(float);
  const float *found = pt_texts_find(raw, text);
  float *vector = found ? g_memdup2(found, size) : g_malloc0(size);
  if (self->replace == REPLACE_RANDOM)
    draw_direction(vector, raw->width, self->seed, text);
  if (self->normalize)
    scale_to(vector, raw->width, sqrt(raw->width));
  return g_bytes_new_take(vector, size);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtTextEmbed *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  if (!self->given && is_set(self->vectors_path) &&
      !(self->given = pt_vector_file_load(self->vectors_path, error)))
    return FALSE;
  if (!self->given && !choose_encoder(self, model, error))
    return FALSE;
  guint n_written;
  g_autoptr(GPtrArray) list =
      list_texts(pt_batch_get(batch, "windows"), self->covariates, &n_written);
  gboolean forgiving = pt_batch_get(batch, "tick") && !model->store->rules;
  g_autoptr(PtTexts) raw = find_raw(self, list, n_written, forgiving, error);
  if (!raw)
    return FALSE;
  if (model->store->rules)
    pin_source(self, model);
  g_autoptr(PtTexts) texts = pt_texts_new(raw->width);
  for (guint i = 0; i < list->len; i++)
    if (!self->pause || pt_texts_find(raw, list->pdata[i]))
      g_hash_table_insert(texts->vectors, g_strdup(list->pdata[i]),
                          finish_vector(self, raw, list->pdata[i]));
  pt_batch_set(batch, "texts", pt_texts_get_type(), texts);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Text embedding",
    .description = "Turns descriptions, events and covariates' names into vectors",
    .flow = PT_FLOW_FILTER,
    .reads = {{"windows", "serieswindow"}, {"model", "pythiapatch"}},
    .writes = "texts",
    .properties = properties,
    .in_chain = TRUE,
    .close = close_embed,
    .process = process,
};

PT_DEFINE_STAGE(PtTextEmbed, pt_text_embed, info)
