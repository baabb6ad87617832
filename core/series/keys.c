#include "core/series/keys.h"

struct PtKeys {
  GHashTable *places; /* name -> 1 + its place; owns the names */
  PtTextRow names, values;
  guint most;
};

void pt_pairs_start(PtPairs *pairs, guint line) {
  *pairs = (PtPairs){g_string_truncate(pairs->text, 0), 0, line};
}

void pt_pairs_add(PtPairs *pairs, const char *name, const char *value) {
  g_string_append_len(pairs->text, name, (gssize)strlen(name) + 1);
  g_string_append_len(pairs->text, value, (gssize)strlen(value) + 1);
  pairs->count++;
}

PtKeys *pt_keys_new(guint most) {
  PtKeys *keys = g_new0(PtKeys, 1);
  keys->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  keys->names.fields = g_new0(char *, most + 1);
  keys->values.fields = g_new0(char *, most + 1);
  keys->most = most;
  return keys;
}

void pt_keys_free(PtKeys *keys) {
  g_hash_table_unref(keys->places);
  g_free(keys->names.fields);
  g_free(keys->values.fields);
  g_free(keys);
}

const PtTextRow *pt_keys_names(const PtKeys *keys) {
  return &keys->names;
}

/* Records tend to keep one order, so `likely` is tried first. Returns `most` if there is no
 * room. */
static guint find(PtKeys *keys, const char *name, guint likely) {
  PtTextRow *names = &keys->names;
  if (likely < names->count && g_str_equal(names->fields[likely], name))
    return likely;
  guint known = GPOINTER_TO_UINT(g_hash_table_lookup(keys->places, name));
  if (known || names->count == keys->most)
    return known ? known - 1 : keys->most;
  names->fields[names->count] = g_strdup(name);
  g_hash_table_insert(keys->places, names->fields[names->count],
                      GUINT_TO_POINTER(names->count + 1));
  return names->count++;
}

static void forget_from(PtKeys *keys, guint count) {
  while (keys->names.count > count)
    g_hash_table_remove(keys->places, g_steal_pointer(keys->names.fields + --keys->names.count));
}

const PtTextRow *pt_keys_arrange(PtKeys *keys, const PtPairs *pairs, PtFaults *faults) {
  guint known = keys->names.count, next = 0;
  char **values = keys->values.fields, *name = pairs->text->str;
  for (guint i = 0; i < known; i++)
    values[i] = "";
  for (guint i = 0; i < pairs->count; i++) {
    guint place = find(keys, name, next);
    if (place == keys->most) {
      pt_fault(faults, pairs->line,
               "the key \"%.80s\" is past the limit of %u different keys; give each series and "
               "time a record",
               name, keys->most);
      forget_from(keys, known);
      return NULL;
    }
    values[place] = pt_pairs_next(name);
    name = pt_pairs_next(values[place]);
    next = place + 1;
  }
  values[keys->names.count] = NULL;
  keys->values = (PtTextRow){values, keys->names.count, pairs->line};
  return &keys->values;
}
