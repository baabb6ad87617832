#include "core/series/columns.h"

#include "core/series/numbers.h"

#include <math.h>

/* A column of text may also use this many numbers as names, as in "0", "a", "b". */
#define NUMBERED_CATEGORIES 16

#define LONGEST_PREAMBLE 64 /* lines before the first row */

typedef struct {
  guint numbers, texts;
  guint first_text; /* its row */
  gboolean varies;  /* within a series */
  gboolean counts;  /* 0, 1, 2... or 1, 2, 3... down the whole file */
  gboolean categorical;
  gboolean unique_texts;
} Profile;

static gboolean is_missing(double cell) {
  return isnan(cell) && pt_cell_label(cell) < 0;
}

static Profile profile_column(const PtTable *table, int column, guint rows) {
  Profile profile = {.counts = rows > 2};
  g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL); /* series -> its first cell */
  g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) numbers = g_hash_table_new(g_double_hash, g_double_equal);
  double start = rows ? pt_table_row(table, 0)[column] : 0;
  /* Where only some rows were kept, a count still follows the numbers of their lines. */
  double lag = rows ? pt_table_stamp(table, 0)->line - start : 0;
  for (guint row = 0; row < table->stamps->len; row++) {
    double *cell = pt_table_row(table, row) + column;
    profile.counts =
        profile.counts &&
        (row >= rows || ((start == 0 || start == 1) && *cell == start + row) ||
         (lag > 0 && lag <= LONGEST_PREAMBLE && *cell == pt_table_stamp(table, row)->line - lag));
    if (is_missing(*cell))
      continue;
    if (!isnan(*cell)) {
      profile.numbers++;
      if (g_hash_table_size(numbers) <= NUMBERED_CATEGORIES)
        g_hash_table_add(numbers, cell);
    } else {
      profile.first_text = profile.texts++ ? profile.first_text : row;
      g_hash_table_add(texts, GSIZE_TO_POINTER(pt_cell_label(*cell)));
    }
    if (!profile.varies && row < rows) {
      gpointer series = GUINT_TO_POINTER(pt_table_stamp(table, row)->series);
      const double *first = g_hash_table_lookup(firsts, series);
      if (!first)
        g_hash_table_insert(firsts, series, cell);
      profile.varies = first && !pt_cells_equal(*first, *cell);
    }
  }
  if (profile.texts) {
    gint64 label = pt_cell_label(pt_table_row(table, profile.first_text)[column]);
    profile.categorical = g_hash_table_size(numbers) <= NUMBERED_CATEGORIES &&
                          !pt_number_fault(pt_table_label(table, label));
    profile.unique_texts = g_hash_table_size(texts) > MAX(profile.texts / 2, NUMBERED_CATEGORIES);
  }
  return profile;
}

gboolean pt_is_key_name(const char *name) {
  g_autofree char *lower = g_ascii_strdown(name, -1);
  return g_strv_contains((const char *const[]){"", "#", "index", "id", "record", NULL}, lower) ||
         g_str_has_prefix(lower, "unnamed: ") || g_str_has_suffix(lower, "_id") ||
         g_str_has_suffix(lower, " id");
}

/* Higher for columns that are likelier to be measurements. Only the best kind present is used. */
static int rank(const Profile *profile, const char *name, gboolean as_target) {
  gboolean mostly_text = profile->categorical && profile->texts >= profile->numbers;
  if (profile->numbers + profile->texts == 0 || pt_is_key_name(name) ||
      (as_target ? mostly_text : profile->categorical && profile->unique_texts))
    return 0;
  return profile->counts ? 1 : profile->varies ? 3 : 2;
}

typedef struct {
  PtTable *table;
  Profile *profiles;
  PtRole *roles;
  GArray *chosen;
} Choice;

/* A column keeps the first role it is given. */
static void assign(Choice *choice, int index, PtRole role) {
  PtColumn column = {.index = index, .role = role};
  if (choice->roles[index] != PT_ROLE_UNUSED)
    return;
  g_array_append_val(choice->chosen, column);
  choice->roles[index] = role;
}

GStrv pt_split_names(const PtHeader *header, const char *list) {
  return list && pt_find_name(header->columns, list) >= 0
             ? g_strdupv((char *[]){(char *)list, NULL})
             : pt_split_list(list);
}

static gboolean assign_named(Choice *choice, const char *list, PtRole role, GError **error) {
  const PtHeader *header = choice->table->header;
  g_auto(GStrv) names = pt_split_names(header, list);
  for (char **name = names; *name; name++) {
    int index = pt_require_name(header->columns, *name, header->source, error);
    if (index < 0)
      return FALSE;
    if (role == PT_ROLE_KNOWN && choice->roles[index] == PT_ROLE_TARGET)
      return pt_fail(error, PT_ERROR_SETTING, "\"%s\" cannot be both a target and known ahead",
                     *name);
    assign(choice, index, role);
  }
  return TRUE;
}

static void assign_measured(Choice *choice, PtRole role) {
  const PtHeader *header = choice->table->header;
  g_autofree int *ranks = g_new0(int, header->n_columns);
  int best = role == PT_ROLE_TARGET ? 1 : 3;
  for (int i = 0; i < header->n_columns; i++) {
    if (choice->roles[i] == PT_ROLE_UNUSED)
      ranks[i] = rank(choice->profiles + i, header->columns[i], role == PT_ROLE_TARGET);
    best = MAX(best, ranks[i]);
  }
  for (int i = 0; i < header->n_columns; i++)
    if (ranks[i] == best)
      assign(choice, i, role);
}

static gboolean assign_roles(Choice *choice, char *const *ahead, const PtColumnOptions *options,
                             GError **error) {
  const PtHeader *header = choice->table->header;
  const char *targets = options->targets ? options->targets : header->usual_target;
  gboolean none = g_strcmp0(options->covariates, "none") == 0;
  if (!assign_named(choice, targets, PT_ROLE_TARGET, error) ||
      !assign_named(choice, options->known, PT_ROLE_KNOWN, error))
    return FALSE;
  for (; *ahead; ahead++) {
    int index = pt_find_name(header->columns, *ahead);
    if (index >= 0)
      assign(choice, index, PT_ROLE_KNOWN);
  }
  if (!none && !assign_named(choice, options->covariates, PT_ROLE_PAST, error))
    return FALSE;
  if (!targets)
    assign_measured(choice, PT_ROLE_TARGET);
  else if (!options->covariates)
    assign_measured(choice, PT_ROLE_PAST);
  return TRUE;
}

static int by_text(gconstpointer a, gconstpointer b, gpointer table) {
  return strcmp(pt_table_label(table, (gint64)GPOINTER_TO_SIZE(a)),
                pt_table_label(table, (gint64)GPOINTER_TO_SIZE(b)));
}

static int number_categories(PtTable *table, int column, guint history_rows) {
  g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL); /* label -> 1 + its number */
  for (guint row = 0; row < table->stamps->len; row++) {
    double *cell = pt_table_row(table, row) + column;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(*cell))
      *cell = pt_cell_from_label(
          pt_table_intern(table, g_ascii_formatd(text, sizeof text, "%.15g", *cell)));
    if (!is_missing(*cell) && row < history_rows)
      g_hash_table_add(codes, GSIZE_TO_POINTER(pt_cell_label(*cell)));
  }
  g_autoptr(GList) sorted = g_list_sort_with_data(g_hash_table_get_keys(codes), by_text, table);
  int count = 0;
  for (GList *label = sorted; label; label = label->next)
    g_hash_table_insert(codes, label->data, GINT_TO_POINTER(++count));
  for (guint row = 0; row < table->stamps->len; row++) {
    double *cell = pt_table_row(table, row) + column;
    int code = GPOINTER_TO_INT(g_hash_table_lookup(codes, GSIZE_TO_POINTER(pt_cell_label(*cell))));
    if (!is_missing(*cell))
      *cell = code ? code - 1 : count + 1;
  }
  return count + 1;
}

static gboolean settle_type(Choice *choice, PtColumn *column, guint history_rows, GError **error) {
  PtTable *table = choice->table;
  const Profile *profile = choice->profiles + column->index;
  if (profile->texts && profile->categorical && column->role != PT_ROLE_TARGET)
    column->categories = number_categories(table, column->index, history_rows);
  if (!profile->texts || column->categories)
    return TRUE;
  gint64 label = pt_cell_label(pt_table_row(table, profile->first_text)[column->index]);
  const char *fault = pt_number_fault(pt_table_label(table, label));
  return pt_fail(error, PT_ERROR_INPUT, "%s:%u: \"%.80s\" in column \"%s\" %s",
                 profile->first_text < history_rows ? table->header->source : "the future file",
                 pt_table_stamp(table, profile->first_text)->line, pt_table_label(table, label),
                 table->header->columns[column->index], fault ? fault : "is not a number");
}

static gboolean mark_counters(const Choice *choice, const char *list, GError **error) {
  const PtHeader *header = choice->table->header;
  gboolean automatic = g_strcmp0(list, "auto") == 0;
  g_auto(GStrv) names =
      pt_split_names(header, automatic || g_strcmp0(list, "none") == 0 ? NULL : list);
  for (char **name = names; *name; name++) {
    int index = pt_require_name(header->columns, *name, header->source, error);
    if (index < 0)
      return FALSE;
    if (choice->roles[index] != PT_ROLE_TARGET)
      return pt_fail(error, PT_ERROR_SETTING, "the counter \"%s\" is not a target", *name);
  }
  for (guint i = 0; i < choice->chosen->len; i++) {
    PtColumn *column = &g_array_index(choice->chosen, PtColumn, i);
    if (pt_find_name(names, header->columns[column->index]) >= 0 && column->role == PT_ROLE_TARGET)
      column->counter = PT_COUNTER_ALWAYS;
    else if (automatic && column->role == PT_ROLE_TARGET)
      column->counter = PT_COUNTER_IF_RISING;
  }
  return TRUE;
}

static int by_role(gconstpointer a, gconstpointer b) {
  return (int)((const PtColumn *)a)->role - (int)((const PtColumn *)b)->role;
}

GArray *pt_choose_columns(PtTable *table, guint history_rows, char *const *ahead,
                          const PtColumnOptions *options, GError **error) {
  int n_columns = table->header->n_columns;
  g_autofree Profile *profiles = g_new0(Profile, n_columns);
  g_autofree PtRole *roles = g_new0(PtRole, n_columns);
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(PtColumn));
  for (int i = 0; i < n_columns; i++)
    profiles[i] = profile_column(table, i, history_rows);
  Choice choice = {table, profiles, roles, chosen};
  if (!assign_roles(&choice, ahead, options, error) ||
      !mark_counters(&choice, options->counters, error))
    return NULL;
  g_array_sort(chosen, by_role);
  if (chosen->len == 0 || g_array_index(chosen, PtColumn, 0).role != PT_ROLE_TARGET)
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "%s has no values to forecast: no column of measurements holds a number",
                        table->header->source);
  for (guint i = 0; i < chosen->len; i++)
    if (!settle_type(&choice, &g_array_index(chosen, PtColumn, i), history_rows, error))
      return NULL;
  return g_steal_pointer(&chosen);
}
