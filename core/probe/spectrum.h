/* The magnitude of the Fourier transform along time, averaged over columns and over segments. */
#pragma once

#include "core/probe/doubles.h"

#define PT_LONGEST_SEGMENT 4096

typedef struct PtSpectrum PtSpectrum;

/* Its segments are the next length from `length` that transforms quickly, up to the longest. */
PtSpectrum *pt_spectrum_new(int length);
void pt_spectrum_free(PtSpectrum *self);

/* Adds `count` rows in time order, cut into segments. Each is centred, and padded with zeros. */
void pt_spectrum_add(PtSpectrum *self, const PtDoubles *states, int first, int count);

/* [frequencies, 2]: a period in rows, from the longest down to 2, and the amplitude there. */
PtDoubles *pt_spectrum_read(const PtSpectrum *self);

/* Finds up to `most` rows of that which stand out from their neighbours, the clearest first, and
 * returns how many. */
int pt_spectrum_find_peaks(const PtDoubles *spectrum, int *peaks, int most);
