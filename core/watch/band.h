/* The little that is kept of a forecast until its outcomes arrive. */
#pragma once

#include "core/live/pack.h"
#include "core/series/forecast.h"

/* Places among a forecast's levels. */
typedef struct {
  int low, high;    /* of the band: the levels nearest to 0.1 and 0.9 */
  int below, above; /* the nearest to the median, which may both be it */
} PtBandLevels;

/* FALSE unless there is a level on each side of the median. */
gboolean pt_band_levels_find(const PtForecast *forecast, PtBandLevels *levels);

double pt_band_median(const PtForecast *forecast, PtBandLevels levels, int row, int step);

typedef struct {
  double median, low, high;
  double naive; /* seasonal naive's forecast */
} PtBandStep;

typedef struct {
  double outside;               /* the share of outcomes that should miss it */
  double low_score, high_score; /* how far its edges lie from the median, in normal deviations */
  double resolution;            /* differences smaller than this mean nothing */
  gboolean informed;            /* it had enough history to judge samples by */
  int horizon;
  PtBandStep steps[];
} PtBand;

PT_DECLARE_SHARED(PtBand, pt_band)

PtBand *pt_band_new(const PtForecast *forecast, const PtForecast *naive, PtBandLevels levels,
                    int row);

/* How far `value` lies from the median of a step counted from 0, as if each side were normal. */
double pt_band_deviations(const PtBand *band, int step, double value);

void pt_pack_band(GByteArray *bytes, const PtBand *band);

/* Never NULL, even if `unpack` has failed. */
PtBand *pt_unpack_band(PtUnpack *unpack);
