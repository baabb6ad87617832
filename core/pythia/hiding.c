#include "core/pythia/hiding.h"

PtWindow *pt_window_mask(const PtWindow *window, int block, int suffix) {
  int horizon = block + suffix, length = window->length - horizon;
  for (int row = 0; row < window->n_targets; row++)
    if (!pt_has_values(pt_window_history(window, row), window->length, 0, length) ||
        !pt_has_values(pt_window_history(window, row), window->length, length, block))
      return NULL;
  PtWindow *masked = pt_window_reshape(window, length, horizon);
  masked->origin -= horizon;
  masked->gap = block;
  pt_window_add_outcome(masked);
  for (int row = 0; row < window->n_rows; row++) {
    const double *values = pt_window_history(window, row);
    memcpy(pt_window_history(masked, row), values, length * sizeof(double));
    for (int step = 0; step < horizon; step++)
      (row < window->n_targets && step < block ? pt_window_outcome : pt_window_future)(
          masked, row)[step] = values[length + step];
  }
  for (guint i = 0; i < masked->events->len; i++) {
    PtEvent *event = &g_array_index(masked->events, PtEvent, i);
    event->known += horizon;
    event->start += horizon;
    event->end += horizon;
  }
  return masked;
}

PtWindow *pt_window_targets_only(const PtWindow *window) {
  PtWindow *targets = pt_window_copy(window);
  targets->n_rows = window->n_targets;
  targets->whole = pt_window_ref(window);
  return targets;
}
