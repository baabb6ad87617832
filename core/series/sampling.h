/* Drawing training windows from a corpus: a frequency, a dataset, a series and an origin. */
#pragma once

#include "core/series/corpus.h"
#include "core/series/ticket.h"

typedef struct {
  int batch_size, batch_values, max_covariates;
  double validation_share; /* of each series, at its end */
  double test_share;       /* after that, and never drawn from */
  int distinct;            /* training windows, or 0 for no limit */
  int seed;                /* decides which windows those are */
} PtSampling;

/* Windows with outcomes. They do not depend on what is in memory, or on earlier draws. */
GPtrArray *pt_draw_batch(PtCorpus *corpus, const PtSampling *sampling, const PtTicket *ticket,
                         GError **error);
