/* A tokenizer's config, its vocabulary and a text, with zero bytes between them. */
#include "core/text/wordpiece.h"
#include "tests/fuzz/fuzz.h"

#define WORDS 400
#define POSITIONS 64

static const char *write_part(const char *path, const char *part) {
  pt_fuzz_write(path, part, strlen(part));
  return part + strlen(part) + 1;
}

void pt_fuzz(const guint8 *data, gsize size) {
  g_autofree char *parts = g_malloc0(size + 3);
  memcpy(parts, data, size);
  const char *text = write_part("vocab.txt", write_part("tokenizer_config.json", parts));
  g_autoptr(GError) error = NULL;
  g_autoptr(PtWordPiece) tokenizer = pt_word_piece_load(".", WORDS, POSITIONS, &error);
  g_assert_true(!tokenizer != !error);
  if (!tokenizer)
    return;
  g_autoptr(GArray) ids = pt_word_piece_encode(tokenizer, text);
  g_assert_true(ids->len >= 2 && ids->len <= POSITIONS);
  for (guint i = 0; i < ids->len; i++)
    g_assert_cmpuint(g_array_index(ids, guint, i), <, WORDS);
}
