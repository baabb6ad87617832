#include "core/series/table.h"

#include <math.h>

#define LABEL_TAG 0x7ffc0000u
#define UNAVAILABLE_TAG 0x7ffd0000u
#define NAMES_LISTED 12

/* GLib takes quadratic time to compose a text. */
#define LONGEST_COMPOSED 4096

/* A table's arrays count in 32 bits. */
#define MAX_CELLS 2000000000

const char *const pt_event_columns[] = {"text", "timestamp", "start", "end", "value", NULL};

typedef union {
  double cell;
  guint64 bits;
} Cell;

double pt_cell_from_label(guint label) {
  return (Cell){.bits = (guint64)LABEL_TAG << 32 | label}.cell;
}

gint64 pt_cell_label(double cell) {
  guint64 bits = (Cell){cell}.bits;
  return bits >> 32 == LABEL_TAG ? (gint64)(guint32)bits : -1;
}

double pt_cell_unavailable(void) {
  return (Cell){.bits = (guint64)UNAVAILABLE_TAG << 32}.cell;
}

gboolean pt_cell_is_unavailable(double cell) {
  return (Cell){cell}.bits >> 32 == UNAVAILABLE_TAG;
}

static void header_clear(PtHeader *header) {
  pt_read_options_clear(&header->reading);
  g_free(header->source);
  g_strfreev(header->columns);
  g_free(header->time_column);
  g_strfreev(header->id_columns);
  g_free(header->usual_target);
}

PT_DEFINE_SHARED(PtHeader, pt_header, header_clear)

static void remark_clear(gpointer data) {
  PtRemark *remark = data;
  g_free(remark->id);
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    g_free(remark->fields[i]);
}

static void table_clear(PtTable *table) {
  g_array_unref(table->events);
  pt_header_unref(table->header);
  g_array_unref(table->stamps);
  g_array_unref(table->cells);
  g_hash_table_unref(table->codes);
  g_ptr_array_unref(table->labels);
  g_free(table->time_fault);
}

PT_DEFINE_SHARED(PtTable, pt_table, table_clear)

PtTable *pt_table_new(const PtHeader *header) {
  PtTable *table = g_atomic_rc_box_new0(PtTable);
  table->header = pt_header_ref(header);
  table->stamps = g_array_new(FALSE, FALSE, sizeof(PtStamp));
  table->cells = g_array_new(FALSE, FALSE, sizeof(double));
  table->labels = g_ptr_array_new_with_free_func(g_free);
  table->codes = g_hash_table_new(g_str_hash, g_str_equal);
  table->events = g_array_new(FALSE, FALSE, sizeof(PtRemark));
  g_array_set_clear_func(table->events, remark_clear);
  return table;
}

guint pt_table_intern(PtTable *table, const char *text) {
  guint code = GPOINTER_TO_UINT(g_hash_table_lookup(table->codes, text));
  if (!code) {
    char *copy = g_strdup(text);
    g_ptr_array_add(table->labels, copy);
    code = table->labels->len;
    g_hash_table_insert(table->codes, copy, GUINT_TO_POINTER(code));
  }
  return code - 1;
}

guint pt_table_intern_composed(PtTable *table, const char *text) {
  guint code = GPOINTER_TO_UINT(g_hash_table_lookup(table->codes, text));
  g_autofree char *composed = code ? NULL : pt_compose(text);
  return code ? code - 1 : pt_table_intern(table, composed);
}

void pt_table_widen(PtTable *table, const PtHeader *header) {
  gsize narrow = table->header->n_columns, wide = header->n_columns;
  double *cells = (double *)g_array_set_size(table->cells, table->stamps->len * wide)->data;
  for (gsize row = wide > narrow ? table->stamps->len : 0; row-- > 0;)
    for (gsize i = wide; i-- > 0;)
      cells[row * wide + i] = i < narrow ? cells[row * narrow + i] : NAN;
  PtHeader *old = table->header;
  table->header = pt_header_ref(header);
  pt_header_unref(old);
}

/* `labels` remembers 1 + the new position of each of those of `from`. */
static guint adopt_label(PtTable *table, const PtTable *from, gint64 label, guint *labels) {
  if (!labels[label])
    labels[label] = 1 + pt_table_intern(table, pt_table_label(from, label));
  return labels[label] - 1;
}

void pt_table_append(PtTable *table, const PtTable *more) {
  g_autofree guint *labels = g_new0(guint, more->labels->len);
  if (more->header->n_columns > table->header->n_columns)
    pt_table_widen(table, more->header);
  guint start = table->stamps->len, count = more->stamps->len;
  pt_table_resize(table, start + count);
  for (guint row = 0; row < count; row++) {
    PtStamp *stamp = pt_table_stamp(table, start + row);
    *stamp = *pt_table_stamp(more, row);
    stamp->series = adopt_label(table, more, stamp->series, labels);
    for (int i = 0; i < table->header->n_columns; i++) {
      double cell = i < more->header->n_columns ? pt_table_row(more, row)[i] : NAN;
      if (pt_cell_label(cell) >= 0)
        cell = pt_cell_from_label(adopt_label(table, more, pt_cell_label(cell), labels));
      pt_table_row(table, start + row)[i] = cell;
    }
  }
  if (!table->time_fault)
    table->time_fault = g_strdup(more->time_fault);
  table->infinities += more->infinities;
}

void pt_table_drop_rows(PtTable *table, const guint8 *dropped) {
  guint kept = 0;
  for (guint row = 0; row < table->stamps->len; row++) {
    if (dropped[row])
      continue;
    *pt_table_stamp(table, kept) = *pt_table_stamp(table, row);
    for (int i = 0; i < table->header->n_columns; i++)
      pt_table_row(table, kept)[i] = pt_table_row(table, row)[i];
    kept++;
  }
  pt_table_resize(table, kept);
}

double *pt_table_add_row(PtTable *table, PtStamp stamp) {
  g_array_append_val(table->stamps, stamp);
  g_array_set_size(table->cells, table->cells->len + table->header->n_columns);
  return table->cells->len ? pt_table_row(table, table->stamps->len - 1) : NULL;
}

void pt_table_resize(PtTable *table, guint rows) {
  g_array_set_size(table->stamps, rows);
  g_array_set_size(table->cells, rows * table->header->n_columns);
}

gboolean pt_table_check_room(const PtTable *table, guint rows, GError **error) {
  return ((guint64)table->stamps->len + rows) * (table->header->n_columns + 1) <= MAX_CELLS ||
         pt_fail(error, PT_ERROR_INPUT, "%s has more than %d values", table->header->source,
                 MAX_CELLS);
}

char *pt_compose(const char *text) {
  gboolean needed =
      !g_str_is_ascii(text) && strlen(text) <= LONGEST_COMPOSED && g_utf8_validate(text, -1, NULL);
  return needed ? g_utf8_normalize(text, -1, G_NORMALIZE_NFC) : g_strdup(text);
}

static char *fold(const char *name) {
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  return pt_compose(folded);
}

static gboolean match_loosely(const char *a, const char *b) {
  if (g_str_is_ascii(b) || g_str_is_ascii(a))
    return g_ascii_strcasecmp(a, b) == 0;
  g_autofree char *left = fold(a), *right = fold(b);
  return g_str_equal(left, right);
}

int pt_find_name(char *const *names, const char *name) {
  int loose = -1;
  for (int i = 0; names[i]; i++) {
    if (g_str_equal(names[i], name))
      return i;
    if (loose < 0 && match_loosely(names[i], name))
      loose = i;
  }
  return loose;
}

int pt_find_any_name(char *const *names, const char *const *wanted) {
  int found = -1;
  for (; *wanted && found < 0; wanted++)
    found = pt_find_name(names, *wanted);
  return found;
}

int pt_require_name(char *const *names, const char *name, const char *source, GError **error) {
  int found = pt_find_name(names, name);
  if (found >= 0)
    return found;
  g_autoptr(GString) list = g_string_new(NULL);
  for (int i = 0; i <= NAMES_LISTED && names[i]; i++)
    g_string_append_printf(list, "%s%s", i ? ", " : "", i < NAMES_LISTED ? names[i] : "...");
  g_set_error(error, PT_ERROR, PT_ERROR_INPUT, "%s has no column \"%s\" to use; choose from %s",
              source, name, list->str);
  return -1;
}
