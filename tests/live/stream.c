#include "tests/live/stream.h"

#include <math.h>

PtLiveOptions usual_options(void) {
  return (PtLiveOptions){{.fold = {PT_AGGREGATE_AUTO, PT_GAPS_AUTO},
                          .horizon.steps = 4,
                          .context.steps = CONTEXT,
                          .max_context = 1000,
                          .reach = 64},
                         .annotations.max_events = 64,
                         .stride.steps = 1,
                         .max_series = 1000,
                         .memory = 1 << 30};
}

static gboolean keep(gpointer stream, PtWindow *window, G_GNUC_UNUSED GError **error) {
  g_ptr_array_add(((Stream *)stream)->windows, window);
  return TRUE;
}

Stream *stream_new(const PtLiveOptions *options) {
  Stream *stream = g_new0(Stream, 1);
  stream->live = pt_live_new(options, keep, stream);
  stream->windows = pt_windows_new();
  return stream;
}

void stream_free(Stream *stream) {
  g_clear_pointer(&stream->state, pt_state_free);
  pt_live_free(stream->live);
  g_ptr_array_unref(stream->windows);
  g_free(stream);
}

Stream *stream_restore(const PtLiveOptions *options, const char *freq, GError **error) {
  g_autoptr(Stream) stream = stream_new(options);
  stream->state = pt_state_open("state", stream->live, (const char *[]){"freq", freq, NULL}, error);
  return stream->state && pt_live_begin(stream->live, error) ? g_steal_pointer(&stream) : NULL;
}

PtTable *table_new(void) {
  g_autoptr(PtHeader) header = g_atomic_rc_box_new0(PtHeader);
  *header = (PtHeader){g_strdup("the test"), pt_split_list("y,z"), 2, g_strdup("time"),
                       pt_split_list("id")};
  return pt_table_new(header);
}

void table_add(PtTable *table, const char *id, double time, double y, double z) {
  PtStamp stamp = {{START + llround(time * PT_SECOND), 0, PT_NOTATION_UTC},
                   pt_table_intern(table, id)};
  g_array_append_val(table->stamps, stamp);
  g_array_append_vals(table->cells, ((double[]){y, z}), 2);
}

void table_add_event(PtTable *table, const char *id, const char *text) {
  PtRemark remark = {table->stamps->len, 1, g_strdup(id)};
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    remark.fields[i] = g_strdup(i == PT_EVENT_TEXT ? text : "");
  g_array_append_val(table->events, remark);
}

gboolean stream_feed(Stream *stream, PtTable *table, GError **error) {
  g_autoptr(PtTable) taken = table;
  gint64 heard = START + llround(stream->now * PT_SECOND);
  if (!pt_live_feed(stream->live, taken, stream->live->intake.options.realtime ? heard : 0, error))
    return FALSE;
  if (stream->state)
    pt_state_prepare(stream->state, NULL);
  return !stream->state || pt_state_write(stream->state, error);
}

void stream_add(Stream *stream, const char *id, double time, double y) {
  PtTable *table = table_new();
  table_add(table, id, time, y, NAN);
  g_assert_true(stream_feed(stream, table, NULL));
}

double wave(gint64 time) {
  return (double)(pt_floor_remainder(time, 1009) * 37 % 101);
}

void stream_run(Stream *stream, const char *id, gint64 from, gint64 to) {
  for (gint64 time = from; time < to; time++) {
    stream->now++;
    stream_add(stream, id, (double)time, wave(time));
    for (PtWindow *window; (window = pt_live_take(stream->live));)
      g_ptr_array_add(stream->windows, window);
  }
}

const PtWindow *last_window(const Stream *stream) {
  g_assert_cmpuint(stream->windows->len, >, 0);
  return stream->windows->pdata[stream->windows->len - 1];
}

gint64 origin_of(const PtWindow *window) {
  return pt_floor_divide(pt_window_time(window, 0).time - START, PT_SECOND);
}

guint64 count_of(const Stream *stream, PtCount count) {
  return stream->live->intake.counts[count];
}
