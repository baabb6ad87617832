/* Chronos-3's aggregation head: quantiles of a horizon's mean, peak and trough.
 *
 * Each starts as that total of a level's own steps, as if their errors all moved together. Three
 * queries then read the future tokens, and say how far to correct it. */
#pragma once

#include "core/model/chronos.h"

typedef struct PtTotalsHead PtTotalsHead;

/* It is always frozen, and borrows `model`. */
PtTotalsHead *pt_totals_load(const PtChronos *model, PtLoader *loader, int n_layers);
void pt_totals_free(PtTotalsHead *self);

/* What read_total() gives, from the results of pt_chronos_finish() and read_out(). */
PtTensor *pt_totals_read(const PtTotalsHead *self, const PtTokens *tokens, const PtTensor *finished,
                         const PtTensor *quantiles, PtTotal total);
