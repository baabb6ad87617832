#include "core/series/ids.h"

#include "core/series/numbers.h"

#include <math.h>

gboolean pt_ids_number_rows(const PtTable *table) {
  guint rows = table->stamps->len;
  if (!table->header->ids_guessed || rows < 3 || table->labels->len < rows)
    return FALSE;
  g_autofree gboolean *seen = g_new0(gboolean, table->labels->len);
  for (guint row = 0; row < rows; row++)
    if (seen[pt_table_stamp(table, row)->series]++)
      return FALSE;
  return TRUE;
}

void pt_forget_ids(PtTable *table) {
  guint none = pt_table_intern(table, "");
  for (guint row = 0; row < table->stamps->len; row++)
    pt_table_stamp(table, row)->series = none;
}

guint pt_drop_wordy_series(PtTable *table) {
  enum { WORDS = 1, NUMBERS = 2 };
  if (table->header->n_columns != 1)
    return 0;
  g_autofree guint8 *kinds = g_new0(guint8, table->labels->len);
  guint all = 0, count = 0;
  for (guint row = 0; row < table->stamps->len; row++) {
    double cell = *pt_table_row(table, row);
    gint64 label = pt_cell_label(cell);
    /* A number that could not be read must get its error. */
    guint8 kind = label < 0                                       ? isnan(cell) ? 0 : NUMBERS
                  : pt_number_fault(pt_table_label(table, label)) ? NUMBERS
                                                                  : WORDS;
    all |= kinds[pt_table_stamp(table, row)->series] |= kind;
  }
  if (all != (WORDS | NUMBERS))
    return 0;
  for (guint s = 0; s < table->labels->len; s++)
    count += kinds[s] == WORDS;
  g_autofree guint8 *dropped = g_new0(guint8, table->stamps->len);
  for (guint row = 0; row < table->stamps->len; row++)
    dropped[row] = kinds[pt_table_stamp(table, row)->series] == WORDS;
  pt_table_drop_rows(table, dropped);
  return count;
}
