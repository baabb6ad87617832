#include "core/series/options.h"

PtReadOptions pt_read_options_copy(const PtReadOptions *options) {
  PtReadOptions copy = *options;
  copy.time = g_strdup(options->time);
  copy.ids = g_strdup(options->ids);
  copy.encoding = g_strdup(options->encoding);
  return copy;
}

void pt_read_options_clear(PtReadOptions *options) {
  g_clear_pointer(&options->time, g_free);
  g_clear_pointer(&options->ids, g_free);
  g_clear_pointer(&options->encoding, g_free);
}
