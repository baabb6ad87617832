#include "core/live/arrival.h"

static void arrival_clear(gpointer data) {
  PtArrival *arrival = data;
  g_ref_string_release(arrival->id);
  g_ref_string_release(arrival->target);
}

GArray *pt_arrivals_new(void) {
  GArray *arrivals = g_array_new(FALSE, FALSE, sizeof(PtArrival));
  g_array_set_clear_func(arrivals, arrival_clear);
  return arrivals;
}
