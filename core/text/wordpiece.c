#include "core/text/wordpiece.h"

#include "core/json.h"

/* A longer word is unknown. */
#define MAX_WORD_CHARACTERS 100

enum { UNKNOWN, FIRST, LAST, PADDING, MASK, N_SPECIALS };

static const struct {
  const char *key, *usual;
} specials[N_SPECIALS] = {
    [UNKNOWN] = {"unk_token", "[UNK]"}, [FIRST] = {"cls_token", "[CLS]"},
    [LAST] = {"sep_token", "[SEP]"},    [PADDING] = {"pad_token", "[PAD]"},
    [MASK] = {"mask_token", "[MASK]"},
};

struct PtWordPiece {
  GHashTable *ids;            /* piece -> its id + 1 */
  char *specials[N_SPECIALS]; /* NULL if not in the vocabulary */
  gboolean lower_case, strip_accents, split_ideographs;
  guint max_tokens;
};

static int find_id(const PtWordPiece *self, const char *piece) {
  return GPOINTER_TO_INT(g_hash_table_lookup(self->ids, piece)) - 1;
}

static gboolean is_space(gunichar c) {
  return c != '\f' && g_unichar_isspace(c);
}

static gboolean is_invisible(gunichar c) {
  GUnicodeType type = g_unichar_type(c);
  return c == 0xFFFD || type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
         type == G_UNICODE_PRIVATE_USE;
}

/* The library starts extension E at 0x2B920, not at 0x2B820. */
static gboolean is_ideograph(gunichar c) {
  static const gunichar ranges[][2] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},   {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(ranges); i++)
    if (c >= ranges[i][0] && c <= ranges[i][1])
      return TRUE;
  return FALSE;
}

/* GLib counts symbols as punctuation; BERT does so only in ASCII. */
static gboolean is_punctuation(gunichar c) {
  GUnicodeType type = g_unichar_type(c);
  return c < 128 ? g_ascii_ispunct(c)
                 : type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION;
}

static void append_character(GString *text, gunichar c, gboolean alone) {
  g_string_append(text, alone ? " " : "");
  g_string_append_unichar(text, c);
  g_string_append(text, alone ? " " : "");
}

/* GLib leaves Roman numerals and circled letters as they are, and drops the dot of U+0130. */
static void append_lower_case(GString *text, gunichar c) {
  if (c >= 0x2160 && c <= 0x216F)
    c += 16;
  else if (c >= 0x24B6 && c <= 0x24CF)
    c += 26;
  g_string_append_unichar(text, g_unichar_tolower(c));
  if (c == 0x130)
    g_string_append_unichar(text, 0x307);
}

static char *clean(const PtWordPiece *self, const char *text, const char *end) {
  g_autoptr(GString) cleaned = g_string_new(NULL);
  for (; text < end; text = g_utf8_next_char(text)) {
    gunichar c = g_utf8_get_char(text);
    if (is_space(c))
      g_string_append_c(cleaned, ' ');
    else if (!is_invisible(c))
      append_character(cleaned, c, self->split_ideographs && is_ideograph(c));
  }
  return self->strip_accents ? g_utf8_normalize(cleaned->str, -1, G_NORMALIZE_NFD)
                             : g_strdup(cleaned->str);
}

/* The words of a text, with spaces between them. */
static char *separate_words(const PtWordPiece *self, const char *text, const char *end) {
  g_autofree char *cleaned = clean(self, text, end);
  GString *words = g_string_new(NULL);
  for (const char *at = cleaned; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (self->strip_accents && g_unichar_type(c) == G_UNICODE_NON_SPACING_MARK)
      continue;
    if (self->lower_case && !is_punctuation(c))
      append_lower_case(words, c);
    else
      append_character(words, c, is_punctuation(c));
  }
  return g_string_free(words, FALSE);
}

static void add_special(const PtWordPiece *self, int special, GArray *ids) {
  int id = find_id(self, self->specials[special]);
  g_array_append_val(ids, id);
}

/* Adds the longest piece that `*at` starts with, if there is one, and steps over it. */
static gboolean add_piece(const PtWordPiece *self, const char **at, const char *end,
                          gboolean continues, GArray *ids) {
  g_autoptr(GString) piece = g_string_new(continues ? "##" : "");
  gsize marker = piece->len;
  g_string_append_len(piece, *at, end - *at);
  for (; end > *at; end = g_utf8_prev_char(end)) {
    int id = find_id(self, g_string_truncate(piece, marker + (end - *at))->str);
    if (id >= 0) {
      g_array_append_val(ids, id);
      *at = end;
      return TRUE;
    }
  }
  return FALSE;
}

static void add_word(const PtWordPiece *self, const char *word, const char *end, GArray *ids) {
  guint before = ids->len;
  gboolean known = g_utf8_strlen(word, end - word) <= MAX_WORD_CHARACTERS;
  for (const char *at = word; known && at < end;)
    known = add_piece(self, &at, end, at > word, ids);
  if (!known)
    add_special(self, UNKNOWN, g_array_set_size(ids, before));
}

static void add_words(const PtWordPiece *self, const char *text, const char *end, GArray *ids) {
  g_autofree char *words = separate_words(self, text, end);
  for (const char *word = words; *word && ids->len < self->max_tokens;) {
    const char *after = strchrnul(word, ' ');
    add_word(self, word, after, ids);
    word = *after ? after + 1 : after;
  }
}

/* Where the text first spells out a special token, or its end if `*special` is then -1. */
static const char *find_special(const PtWordPiece *self, const char *text, int *special) {
  for (; *text; text++)
    for (*special = 0; *special < N_SPECIALS; ++*special) {
      const char *name = self->specials[*special];
      if (name && *text == *name && strncmp(text, name, strlen(name)) == 0)
        return text;
    }
  *special = -1;
  return text;
}

GArray *pt_word_piece_encode(const PtWordPiece *self, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(int));
  add_special(self, FIRST, ids);
  for (const char *at = valid; ids->len < self->max_tokens;) {
    int special;
    const char *end = find_special(self, at, &special);
    add_words(self, at, end, ids);
    if (special < 0)
      break;
    add_special(self, special, ids);
    at = end + strlen(self->specials[special]);
  }
  add_special(self, LAST, g_array_set_size(ids, MIN(ids->len, self->max_tokens - 1)));
  return ids;
}

static gboolean read_vocabulary(PtWordPiece *self, const char *folder, int n_words,
                                GError **error) {
  g_autofree char *path = g_build_filename(folder, "vocab.txt", NULL);
  g_autofree char *text = NULL;
  gsize length;
  if (!g_file_get_contents(path, &text, &length, error))
    return FALSE;
  if (!g_utf8_validate_len(text, length, NULL))
    return pt_fail(error, PT_ERROR_MODEL, "%s is not UTF-8 text; fetch the encoder again", path);
  int count = 0;
  for (const char *line = text; *line;) {
    const char *end = strchrnul(line, '\n');
    if (++count > n_words)
      return pt_fail(error, PT_ERROR_MODEL,
                     "%s has more than the model's %d words; use the model's own vocabulary", path,
                     n_words);
    g_hash_table_insert(self->ids, g_strchomp(g_strndup(line, end - line)), GINT_TO_POINTER(count));
    line = *end ? end + 1 : end;
  }
  return TRUE;
}

/* A special token is given as a string, or as an object with that "content". */
static const char *read_special(PtJsonReader config, int special) {
  const char *key = specials[special].key;
  JsonObject *object = pt_json_object(config.object, key);
  config.object = object ? object : config.object;
  return pt_json_string(config, object ? "content" : key, specials[special].usual);
}

static void read_specials(PtWordPiece *self, PtJsonReader config) {
  for (int i = 0; i < N_SPECIALS && !*config.error; i++) {
    const char *name = read_special(config, i);
    if (*name && find_id(self, name) >= 0)
      self->specials[i] = g_strdup(name);
    else if (i <= LAST && !*config.error)
      g_set_error(config.error, PT_ERROR, PT_ERROR_MODEL,
                  "%s: the token \"%s\" is not in vocab.txt; use the model's own vocabulary",
                  config.source, name);
  }
}

static void read_settings(PtWordPiece *self, PtJsonReader config, PtJsonReader sentences,
                          int positions) {
  gboolean lower_case = pt_json_boolean(config, "do_lower_case", TRUE);
  self->strip_accents = pt_json_boolean(config, "strip_accents", lower_case);
  self->lower_case = pt_json_boolean(sentences, "do_lower_case", FALSE) || lower_case;
  self->split_ideographs = pt_json_boolean(config, "tokenize_chinese_chars", TRUE);
  double most = pt_json_number(config, "model_max_length", positions, 2, G_MAXDOUBLE);
  most = pt_json_number(sentences, "max_seq_length", most, 2, G_MAXDOUBLE);
  self->max_tokens = (guint)MIN(most, positions);
}

/* Where a tokenizer has no limit, its config has 10^30, a whole number that json-glib refuses or
 * wraps around. */
static JsonObject *load_config(const char *path, GError **error) {
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, error))
    return NULL;
  g_autoptr(GString) plain = g_string_new(text);
  g_string_replace(plain, "1000000000000000019884624838656", "1000000000", 0);
  return pt_json_parse(plain->str, plain->len, path, error);
}

PtWordPiece *pt_word_piece_load(const char *folder, int n_words, int positions, GError **error) {
  g_autofree char *config_path = g_build_filename(folder, "tokenizer_config.json", NULL);
  g_autofree char *sentences_path = g_build_filename(folder, "sentence_bert_config.json", NULL);
  g_autoptr(PtWordPiece) self = g_new0(PtWordPiece, 1);
  self->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(JsonObject) config = load_config(config_path, error);
  if (!config || !read_vocabulary(self, folder, n_words, error))
    return NULL;
  GError *failure = NULL;
  g_autoptr(JsonObject) sentences = g_file_test(sentences_path, G_FILE_TEST_EXISTS)
                                        ? pt_json_load(sentences_path, &failure)
                                        : NULL;
  PtJsonReader reader = {config, config_path, &failure};
  read_settings(self, reader, (PtJsonReader){sentences, sentences_path, &failure}, positions);
  read_specials(self, reader);
  if (!failure)
    return g_steal_pointer(&self);
  g_propagate_error(error, failure);
  return NULL;
}

void pt_word_piece_free(PtWordPiece *self) {
  g_hash_table_unref(self->ids);
  for (int i = 0; i < N_SPECIALS; i++)
    g_free(self->specials[i]);
  g_free(self);
}
