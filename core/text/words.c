#include "core/text/words.h"

#include <math.h>

#define MOST_WORDS 48
#define STEM 4
#define NUMBER "(\\d{1,4}(?:[.,]\\d{1,2})?)"

/* FNV-1a, continued from `hash`. */
static guint32 hash_more(guint32 hash, const char *bytes, gsize count) {
  for (gsize i = 0; i < count; i++)
    hash = (hash ^ (guchar)g_ascii_tolower(bytes[i])) * 16777619U;
  return hash;
}

static void add_hash(GArray *hashes, guint32 hash, int buckets) {
  g_array_append_vals(hashes, &(int){(int)((hash >> 8) % (guint32)buckets)}, 1);
}

/* A word is a run of ASCII letters, or one of the signs that matter beside a number. */
GArray *pt_hash_words(const char *text, int buckets) {
  static const guint32 start = 2166136261U;
  GArray *hashes = g_array_new(FALSE, FALSE, sizeof(int));
  guint32 previous = hash_more(start, "^", 1);
  for (int words = 0; *text && words < MOST_WORDS; words++) {
    text += strcspn(text, G_CSET_A_2_Z G_CSET_a_2_z "%+-");
    gsize length = MAX(strspn(text, G_CSET_A_2_Z G_CSET_a_2_z), *text ? 1 : 0);
    guint32 word = hash_more(start, text, length);
    add_hash(hashes, hash_more(hash_more(previous, " ", 1), text, length), buckets);
    if (length > 0)
      add_hash(hashes, word, buckets);
    if (length >= STEM)
      add_hash(hashes, hash_more(hash_more(start, "~", 1), text, STEM), buckets);
    previous = word;
    text += length;
  }
  return hashes;
}

static double number_of(const GMatchInfo *match, int group) {
  g_autofree char *digits = g_match_info_fetch(match, group);
  return *digits ? g_ascii_strtod(g_strdelimit(digits, ",", '.'), NULL) : NAN;
}

double pt_find_percentage(const char *text) {
  PT_STATIC_REGEX(pattern, "(?<!\\d)(?:" NUMBER "(?:-|\xe2\x80\x93| to ))?" NUMBER
                           "(?: |\xc2\xa0)?(?:%|per ?cent|pct)");
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, text, 0, &match))
    return NAN;
  /* In "line 2 to 60%", the first number is no percentage. */
  double least = number_of(match, 1), most = number_of(match, 2);
  return (least < most && least >= most / 2 ? (least + most) / 2 : most) / 100;
}
