#include "plugins/series/batcher.h"

gboolean pt_batcher_take(PtBatcher *batcher, PtWindow *window) {
  const PtLimits *limits = &batcher->limits;
  if (!batcher->windows)
    batcher->windows = pt_windows_new();
  g_ptr_array_add(batcher->windows, window);
  batcher->rows += window->n_rows;
  batcher->tokens += pt_limits_tokens(limits, window);
  return batcher->rows >= limits->rows || batcher->tokens >= limits->tokens;
}

gboolean pt_batcher_add(PtBatcher *batcher, PtWindow *window) {
  return !pt_batcher_take(batcher, window) || pt_batcher_flush(batcher);
}

gboolean pt_batcher_flush(PtBatcher *batcher) {
  if (!batcher->windows)
    return TRUE;
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, batcher->windows);
  pt_batcher_clear(batcher);
  return pt_stage_push(batcher->stage, batch);
}

void pt_batcher_clear(PtBatcher *batcher) {
  g_clear_pointer(&batcher->windows, g_ptr_array_unref);
  batcher->rows = batcher->tokens = 0;
}
