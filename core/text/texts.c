#include "core/text/texts.h"

static void texts_clear(PtTexts *texts) {
  g_hash_table_unref(texts->vectors);
}

PT_DEFINE_SHARED(PtTexts, pt_texts, texts_clear)

PtTexts *pt_texts_new(int width) {
  PtTexts *texts = g_atomic_rc_box_new0(PtTexts);
  texts->width = width;
  texts->vectors =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
  return texts;
}

const float *pt_texts_find(const PtTexts *texts, const char *text) {
  GBytes *vector = g_hash_table_lookup(texts->vectors, text);
  return vector ? g_bytes_get_data(vector, NULL) : NULL;
}

char *pt_window_describe_frequency(const PtWindow *window) {
  if (window->grid.anchor.notation == PT_NOTATION_NUMBER)
    return g_strdup("Sampled at regular steps.");
  g_autofree char *step = pt_step_to_words(window->grid.step);
  return g_strdup_printf("Sampled every %s.", step);
}

char *pt_quote_text(const char *text, int longest) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  for (char *c = valid; *c; c++)
    if (g_ascii_iscntrl(*c))
      *c = ' ';
  glong length = g_utf8_strlen(valid, -1);
  g_autofree char *start = g_utf8_substring(valid, 0, MIN(length, longest));
  return g_strconcat("\"", start, length > longest ? "...\"" : "\"", NULL);
}
