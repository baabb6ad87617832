#include "opencl/peak.h"

#define TURNS 1000000
#define ATTEMPTS 20

double pt_peak_rate(PtDevice *device, PtPrecision precision) {
  const PtTarget *target = device->target;
  gsize threads = device->info->compute_units;
  double best = 0;
  for (int i = 0; target->team == 1 && i < ATTEMPTS; i++) {
    g_autoptr(PtBuffer) counts = pt_buffer_new(device, threads * sizeof(cl_int2));
    gint64 started = g_get_monotonic_time();
    PT_LAUNCH(pt_precision_kernel("peak.cl", "spin", precision), threads, 1, counts, PT_INT(TURNS));
    g_autoptr(GBytes) bytes = pt_buffer_read(counts, NULL);
    double seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
    int each_turn = bytes ? *(const cl_int *)g_bytes_get_data(bytes, NULL) : 0;
    best = MAX(best, 2.0 * each_turn * TURNS * (double)threads / seconds);
  }
  return best;
}
