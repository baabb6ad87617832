/* The most that a CPU's kernels can multiply. */
#pragma once

#include "opencl/matrix.h"

/* Operations a second at `precision`, with nothing read from memory, a multiply-add counting two.
 * It takes about a tenth of a second. It is 0 if the kernel fails, or for kernels shaped for a GPU.
 */
double pt_peak_rate(PtDevice *device, PtPrecision precision);
