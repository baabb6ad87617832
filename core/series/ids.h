/* Ids that turn out not to name series worth forecasting. */
#pragma once

#include "core/series/table.h"

/* Whether ids that were found by their column's name differ on every row. */
gboolean pt_ids_number_rows(const PtTable *table);

/* Makes one series of all the rows. */
void pt_forget_ids(PtTable *table);

/* In a table with one column, drops the series that hold words and no number, as the thermostat's
 * mode in an export of a whole home does, if any other has numbers. Returns how many. */
guint pt_drop_wordy_series(PtTable *table);
