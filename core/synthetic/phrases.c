#include "core/synthetic/phrases.h"

#include "core/series/csv.h"

#define BUILT_IN "/pythia/synthetic/phrases.csv"
#define PLACEHOLDER "{percent}"

static const char *const columns[] = {"kind", "split", "text", NULL};
static const char *const splits[] = {"training", "held-out", NULL};
static const char *const kinds[] = {
    "stop", "surge",      "dip",    "shift-up", "shift-down", "percent-up", "percent-down",
    "none", "percent-of", "halved", "doubled",  "tripled",    NULL};

struct PtPhrases {
  char *source;
  gboolean has_header;
  GPtrArray *texts[PT_N_WORDINGS][PT_N_KINDS];
};

/* The place of `word` in `choices`, or -1 with an error. */
static int choose(const PtPhrases *phrases, guint line, const char *what, const char *word,
                  const char *const *choices, GError **error) {
  for (int i = 0; choices[i]; i++)
    if (g_str_equal(word, choices[i]))
      return i;
  g_autofree char *list = g_strjoinv(", ", (GStrv)choices);
  g_set_error(error, PT_ERROR, PT_ERROR_INPUT, "%s:%u: there is no %s \"%s\"; use one of %s",
              phrases->source, line, what, word, list);
  return -1;
}

/* Events without effect may state a size too, so that a number alone does not give them away. */
static gboolean check_text(const PtPhrases *phrases, guint line, PtEventKind kind, const char *text,
                           GError **error) {
  gboolean sized =
      kind == PT_KIND_PERCENT_UP || kind == PT_KIND_PERCENT_DOWN || kind == PT_KIND_PERCENT_OF;
  if (!*text)
    return pt_fail(error, PT_ERROR_INPUT, "%s:%u: the text is empty; write one or remove the row",
                   phrases->source, line);
  return kind == PT_KIND_NONE || sized == (strstr(text, PLACEHOLDER) != NULL) ||
         pt_fail(error, PT_ERROR_INPUT, "%s:%u: a %s phrase must %s " PLACEHOLDER, phrases->source,
                 line, kinds[kind], sized ? "hold" : "not hold");
}

static gboolean on_record(gpointer data, char **fields, guint count, guint line, GError **error) {
  PtPhrases *phrases = data;
  if (!phrases->has_header) {
    phrases->has_header = g_strv_equal((const char *const *)fields, columns);
    return phrases->has_header ||
           pt_fail(error, PT_ERROR_INPUT, "%s:%u: the header must be kind,split,text",
                   phrases->source, line);
  }
  if (count != 3)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s:%u: the row has %u fields instead of 3; quote a text that holds commas",
                   phrases->source, line, count);
  int kind = choose(phrases, line, "kind", fields[0], kinds, error);
  int split = kind < 0 ? -1 : choose(phrases, line, "split", fields[1], splits, error);
  if (split < 0 || !check_text(phrases, line, kind, fields[2], error))
    return FALSE;
  g_ptr_array_add(phrases->texts[split][kind], g_strdup(fields[2]));
  return TRUE;
}

static gboolean feed_built_in(PtCsv *csv, GError **error) {
  g_autoptr(GBytes) bytes = g_resources_lookup_data(BUILT_IN, 0, error);
  return bytes && pt_csv_feed(csv, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error) &&
         pt_csv_finish(csv, error);
}

PtPhrases *pt_phrases_load(const char *path, GError **error) {
  g_autoptr(PtPhrases) phrases = g_new0(PtPhrases, 1);
  phrases->source = g_filename_display_name(path ? path : BUILT_IN);
  for (int split = 0; split < PT_N_WORDINGS; split++)
    for (int kind = 0; kind < PT_N_KINDS; kind++)
      phrases->texts[split][kind] = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(PtCsv) csv = pt_csv_new(phrases->source, on_record, phrases);
  gboolean read = path ? pt_csv_feed_file(csv, path, error) : feed_built_in(csv, error);
  return read ? g_steal_pointer(&phrases) : NULL;
}

void pt_phrases_free(PtPhrases *phrases) {
  for (int split = 0; split < PT_N_WORDINGS; split++)
    for (int kind = 0; kind < PT_N_KINDS; kind++)
      g_ptr_array_unref(phrases->texts[split][kind]);
  g_free(phrases->source);
  g_free(phrases);
}

gboolean pt_phrases_have(const PtPhrases *phrases, PtWording wording, PtEventKind kind) {
  return phrases->texts[wording][kind]->len > 0;
}

gboolean pt_phrases_check(const PtPhrases *phrases, PtWording wording, GError **error) {
  for (int kind = 0; kind <= PT_KIND_NONE; kind++)
    if (!pt_phrases_have(phrases, wording, kind))
      return pt_fail(error, PT_ERROR_INPUT,
                     "%s has no %s phrase of the kind %s; add one, or choose another wording",
                     phrases->source, splits[wording], kinds[kind]);
  return TRUE;
}

char *pt_phrases_draw(const PtPhrases *phrases, PtWording wording, PtEventKind kind, int percent,
                      GRand *random) {
  const GPtrArray *texts = phrases->texts[wording][kind];
  g_autoptr(GString) text = g_string_new(texts->pdata[(guint)(g_rand_double(random) * texts->len)]);
  g_autofree char *number = g_strdup_printf("%d", percent);
  g_string_replace(text, PLACEHOLDER, number, 0);
  return g_ref_string_new(text->str);
}
