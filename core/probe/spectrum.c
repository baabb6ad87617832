#include "core/probe/spectrum.h"

#include "core/order.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_FACTOR 7

/* A peak is this many times the median of the frequencies within so many places. */
#define PEAK_HEIGHT 1.5
#define PEAK_SURROUND 5

struct PtSpectrum {
  int length;
  double complex *roots; /* of unity, clockwise */
  double *magnitudes;    /* [length / 2], summed; the first has a period of `length` */
  double values;         /* how many were transformed */
};

static gboolean has_small_factors(int length) {
  for (int factor = 2; factor <= LARGEST_FACTOR; factor++)
    while (length % factor == 0)
      length /= factor;
  return length == 1;
}

PtSpectrum *pt_spectrum_new(int length) {
  length = CLAMP(length, 2, PT_LONGEST_SEGMENT);
  while (!has_small_factors(length))
    length++;
  PtSpectrum *self = g_new(PtSpectrum, 1);
  *self = (PtSpectrum){length, g_new(double complex, length), g_new0(double, length / 2)};
  for (int i = 0; i < length; i++)
    self->roots[i] = cexp(-2 * G_PI * I * i / length);
  return self;
}

void pt_spectrum_free(PtSpectrum *self) {
  g_free(self->roots);
  g_free(self->magnitudes);
  g_free(self);
}

/* One pass of Stockham's fast transform. `from` interleaves `stride` sequences, and each becomes
 * `factor` shorter ones. */
static void split(const PtSpectrum *self, double complex *to, const double complex *from,
                  int stride, int factor) {
  int part = self->length / factor;
  for (int first = 0; first < part; first += stride)
    for (int turn = 0; turn < factor; turn++)
      for (int i = 0; i < stride; i++, to++) {
        *to = 0;
        for (int at = first; at < self->length; at += part)
          *to += from[at + i] * self->roots[turn * at % self->length];
      }
}

/* Returns whichever of its two buffers holds the result. */
static const double complex *transform(const PtSpectrum *self, double complex *values,
                                       double complex *room) {
  for (int stride = 1, factor = 2; stride < self->length; stride *= factor) {
    while (self->length / stride % factor)
      factor++;
    split(self, room, values, stride, factor);
    double complex *spent = values;
    values = room;
    room = spent;
  }
  return values;
}

static void add_segment(PtSpectrum *self, const PtDoubles *states, int first, int count) {
  g_autofree double complex *in = g_new0(double complex, self->length);
  g_autofree double complex *room = g_new0(double complex, self->length);
  for (int column = 0; column < states->columns; column++) {
    double mean = 0;
    for (int i = 0; i < count; i++)
      mean += (pt_doubles_row(states, first + i)[column] - mean) / (i + 1);
    for (int i = 0; i < self->length; i++)
      in[i] = i < count ? pt_doubles_row(states, first + i)[column] - mean : 0;
    const double complex *out = transform(self, in, room);
    for (int i = 0; i < self->length / 2; i++)
      self->magnitudes[i] += cabs(out[i + 1]);
    self->values += count;
  }
}

void pt_spectrum_add(PtSpectrum *self, const PtDoubles *states, int first, int count) {
  for (int done = 0; done + 1 < count; done += self->length)
    add_segment(self, states, first + done, MIN(count - done, self->length));
}

PtDoubles *pt_spectrum_read(const PtSpectrum *self) {
  PtDoubles *spectrum = pt_doubles_new(self->values > 0 ? self->length / 2 : 0, 2);
  for (int i = 0; i < spectrum->rows; i++) {
    pt_doubles_row(spectrum, i)[0] = self->length / (i + 1.0);
    pt_doubles_row(spectrum, i)[1] = 2 * self->magnitudes[i] / self->values;
  }
  return spectrum;
}

/* How far a row rises above its surroundings, or 0 if it is no peak. They reach equally far to both
 * sides among the longest periods, where a trend makes the spectrum steep. */
static double prominence(const PtDoubles *spectrum, int row) {
  double around[2 * PEAK_SURROUND + 1], own = pt_doubles_row(spectrum, row)[1];
  int reach = MIN(row, PEAK_SURROUND), count = 0;
  for (int i = row - reach; i <= MIN(row + reach, spectrum->rows - 1); i++)
    around[count++] = pt_doubles_row(spectrum, i)[1];
  qsort(around, count, sizeof *around, pt_compare_doubles);
  double median = around[(count - 1) / 2];
  return own == around[count - 1] && own > PEAK_HEIGHT * median ? own - median : 0;
}

int pt_spectrum_find_peaks(const PtDoubles *spectrum, int *peaks, int most) {
  g_autofree double *heights = g_new0(double, spectrum->rows + 1);
  for (int row = 0; row < spectrum->rows; row++)
    heights[row] = prominence(spectrum, row);
  for (int found = 0; found < most; found++) {
    peaks[found] = 0;
    for (int row = 0; row < spectrum->rows; row++)
      peaks[found] = heights[row] > heights[peaks[found]] ? row : peaks[found];
    if (heights[peaks[found]] == 0)
      return found;
    heights[peaks[found]] = 0;
  }
  return most;
}
