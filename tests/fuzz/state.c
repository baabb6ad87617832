/* A state folder's reader. The input is a file or, so that no checksum is in the way, the contents
 * of a block. What is restored must then take more samples, give windows and be written again. */
#include "core/live/state.h"

#include "core/live/arrival.h"
#include "core/live/framing.h"
#include "core/live/image.h"
#include "tests/fuzz/fuzz.h"

#define MOST_WINDOWS 20

static gboolean discard(gpointer count, PtWindow *window, G_GNUC_UNUSED GError **error) {
  pt_window_unref(window);
  return ++*(int *)count < MOST_WINDOWS;
}

static void go_on(PtLive *live, const PtSensor *sensor) {
  g_autoptr(PtTable) table = pt_sensor_table(sensor, "fuzz", pt_split_list("y"), "");
  PtStamp stamp = {sensor->grid.anchor, pt_table_intern(table, sensor->id)};
  for (int i = 0; i < 3; i++) {
    stamp.time.time = sensor->clock + i * PT_SECOND;
    g_array_append_val(table->stamps, stamp);
    g_array_append_val(table->cells, (double){i});
  }
  pt_live_feed(live, table, live->intake.options.realtime, NULL);
}

static void assert_readable(const PtSensor *sensor, const PtLiveOptions *options) {
  g_autoptr(GByteArray) image = g_byte_array_new();
  pt_pack_sensor(image, sensor);
  g_autoptr(PtSensor) copy = pt_unpack_sensor(&(PtUnpack){image->data, image->len}, options);
  g_assert_nonnull(copy);
}

static void use(PtLive *live) {
  g_autoptr(GPtrArray) sensors = pt_roster_list(&live->roster);
  live->intake.arrivals = pt_arrivals_new();
  pt_live_begin(live, NULL);
  for (guint i = 0; i < sensors->len; i++) {
    go_on(live, sensors->pdata[i]);
    assert_readable(sensors->pdata[i], &live->intake.options);
  }
  for (PtWindow *window; (window = pt_live_take(live));)
    pt_window_unref(window);
  pt_live_finish(live, NULL);
}

void pt_fuzz(const guint8 *data, gsize size) {
  PtLiveOptions options = {{.columns.counters = "auto",
                            .zone = pt_zone_find("Europe/Berlin", NULL),
                            .fold = {size % 3 ? PT_AGGREGATE_AUTO : PT_AGGREGATE_SUM, PT_GAPS_AUTO},
                            .context.steps = 12,
                            .max_context = 100,
                            .reach = 64},
                           .annotations.max_events = 4,
                           .stride.steps = 1,
                           .realtime = size % 2 == 1,
                           .max_series = G_MAXUINT,
                           .memory = G_MAXSIZE};
  int windows = 0;
  g_autoptr(PtLive) live = pt_live_new(&options, discard, &windows);
  g_autoptr(GBytes) file = g_bytes_new_static(data, size);
  PtState state = {live, .settings = (char *[]){"shard", "0/1", NULL}, .receipts.size = 8};
  PtUnpack block = pt_unpack_bytes(file);
  if (size > 0 && data[0] == 'P'
          ? pt_blocks_read(file, "fuzz", pt_state_read_block, &state, &(gsize){0}, NULL)
          : pt_state_read_block(&state, &block, NULL) && !block.failed)
    use(live);
  g_free(state.identity);
  pt_queue_clear(&state.receipts);
}
